"""Models saved in each released format still open, whole. Never rebuild the files in tests/models.

They were trained on model-written data: the example grammars and the toy languages of the tests.
"""

import pickle

import pytest
from cli_helpers import ROOT

import morphlattice

MODEL_DIRECTORY = ROOT / "tests/models"


def test_format_1_opens_with_its_rows_and_rules():
    model = morphlattice.load(MODEL_DIRECTORY / "german.format1")
    assert len(model.rows) == 160
    assert model.inflect_batch((row.lemma, row.tag) for row in model.rows) == [row.form for row in model.rows]
    assert model.inflect("kleben", "V.PTCP;PST") == "geklebt"
    assert model.inflect("auskochen", "V;IND;PST;3;SG") == "kochte aus"


def test_format_1_lemmatizer_opens_with_its_weights_and_listed_forms():
    lemmatizer = morphlattice.load_lemmatizer(MODEL_DIRECTORY / "lemmatizer.format1")
    words = ["He", "zubnari", "the", "zubnari", "with", "Zubna", ".", "He", "saw", "the", "saw", ".", "went"]
    assert " ".join(lemmatizer.lemmatize(words)) == "he zubnar the zubna with Zubna . he see the saw . go"


def test_format_1_lemmatizer_does_not_output_address_of_split_word():
    """The file has the lemma `Zorbel@example.org` for `Zorbel`, the first part of a `goeswith` word."""
    lemmatizer = morphlattice.load_lemmatizer(MODEL_DIRECTORY / "lemmatizer.format1")
    assert lemmatizer.lemmatize(["with", "Zorbel"]) == ["with", "Zorbel"]


def test_format_1_regenderer_opens_with_its_sentences_and_word_pairs():
    regenderer = morphlattice.load_regenderer(MODEL_DIRECTORY / "regender.format1")
    assert regenderer.regender("<F>El jardinero</F> y <M>la escritora</M>") == "La jardinera y el escritor"
    assert regenderer.regender("el antiguo pintor <F> cansado llegó") == "la antigua pintora cansada llegó"
    assert regenderer.regender("<F>el padrino</F>") == "la madrina"


@pytest.mark.parametrize("rerank", [False, True])
def test_format_1_recipe_model_opens_with_its_rules_exceptions_and_bans(rerank):
    model = morphlattice.load(MODEL_DIRECTORY / "reranked_recipe.format1", rerank=rerank)
    assert len(model.rows) == 88
    assert model.inflect("kolna", "NOUN;Number=Plur") == "kolnari"
    assert model.inflect("kolna", "VBD") == "kolnadu"
    assert model.inflect("kolni", "N;GEN;SG") == "kolnin"
    assert model.inflect("pomo", "VBD") == "wen"
    assert "kolnuri" not in [candidate.form for candidate in model.nbest("kolnu", "NOUN;Number=Plur", 10)]


@pytest.mark.parametrize("copy_method", ["none", "save", "pickle"])
def test_format_1_reranker_finds_its_features_in_every_tag_scheme(copy_method, tmp_path):
    """The network is barely trained. Its scores are those of the release that saved it."""
    model = morphlattice.load(MODEL_DIRECTORY / "reranked_recipe.format1", neural_only=True)
    if copy_method == "save":
        model.save(tmp_path / "copy.model")
        model = morphlattice.load(tmp_path / "copy.model", neural_only=True)
    elif copy_method == "pickle":
        model = pickle.loads(pickle.dumps(model))
    expected = {"NOUN;Number=Plur": -0.4379, "VBD": -0.7820, "<v><pres>": -0.3918, "N;GEN;SG": -0.3818}
    scores = {tag: model.nbest("kolna", tag, 1)[0].score for tag in expected}
    assert scores == pytest.approx(expected, abs=1e-3)


def test_format_1_variant_with_most_duplicate_rows_stays_first(tmp_path):
    """The file's rows for *dream* are *dreamt*, *dreamed* and *dreamed*, in that order."""
    model = morphlattice.load(MODEL_DIRECTORY / "duplicates.format1")
    model.save(tmp_path / "copy.model")
    for loaded in model, morphlattice.load(tmp_path / "copy.model"):
        assert [candidate.form for candidate in loaded.nbest("dream", "V;PST", 2)] == ["dreamed", "dreamt"]
        assert len(loaded.rows) == 5


def test_migrated_model_predicts_as_one_built_from_its_rows():
    model = morphlattice.load(MODEL_DIRECTORY / "german.format1")
    pairs = [(f"ver{row.lemma}", row.tag) for row in model.rows[::8]]
    assert model.nbest_batch(pairs) == morphlattice.build(model.rows).nbest_batch(pairs)
