"""Segmentation, glosses and the grammar sketch, through the Python API and the commands."""

import random
import unicodedata

import pytest
from cli_helpers import ROOT, STEMS, assert_cli_error, parse_tsv, run_command

from morphlattice import DataError, analyze, build, read_triples, segment_form, segment_rows, sketch_grammar


def read_example_rows(language):
    return read_triples(ROOT / "grammars" / f"{language}.tsv")


@pytest.fixture(scope="module")
def models():
    return {
        language: build(read_example_rows(language))
        for language in ("english", "german", "turkish", "arabic")
    }


@pytest.mark.parametrize(
    ("language", "lemma", "form", "tag", "morphs", "gloss"),
    [
        ("turkish", "gemi", "gemilerden", "N;ABL;PL", "gemi-ler-den", "gemi-PL-ABL"),
        ("turkish", "kitap", "kitapta", "N;LOC;SG", "kitap-ta", "kitap-LOC[SG]"),
        ("turkish", "Wales", "Walesler", "N;PL", "Wales-ler", "Wales-PL"),
        ("english", "go", "went", "V;PST", "went", "go.PST"),
        ("english", "sing", "sang", "V;PST", "sang", "sing.PST"),
        ("english", "think", "thought", "V;PST", "thought", "think.PST"),
        ("english", "set", "set", "V;PST", "set", "set[PST]"),
        ("english", "try", "tries", "V;PRS;3;SG", "tri-es", "try-PRS.3SG"),
        ("english", "stop", "stopped", "V;PST", "stopp-ed", "stop-PST"),
        ("english", "walk off", "walked off", "V;PST", "walk-ed off", "walk-PST off"),
        ("german", "machen", "gemacht", "V;V.PTCP;PST", "ge-mach-t", "PST.PTCP-machen-PST.PTCP"),
        ("german", "anmachen", "macht an", "V;IND;PRS;3;SG", "mach-t an", "machen-IND.PRS.3SG an"),
        ("arabic", "kataba", "kutiba", "V;PASS;PFV;3;SG;MASC", "kutiba", "kataba.MASC.PASS.PFV.3SG"),
    ],
)
def test_segment_form_returns_morphs_and_gloss(models, language, lemma, form, tag, morphs, gloss):
    assert segment_form(models[language], lemma, form, tag)[3:] == (morphs, gloss)


@pytest.mark.parametrize("language", ["english", "german", "turkish", "arabic"])
def test_morphs_spell_the_form_and_align_with_the_gloss(models, language):
    for result in segment_rows(models[language], read_example_rows(language)):
        assert result.morphs.replace("-", "") == result.form.replace("-", "")
        assert result.morphs.count("-") == result.gloss.count("-")


def test_segment_form_keeps_decomposed_spelling(models):
    form, morphs = (unicodedata.normalize("NFD", text) for text in ("gözlerde", "göz-ler-de"))
    assert segment_form(models["turkish"], "göz", form, "N;LOC;PL").morphs == morphs


def test_segment_form_predicts_an_empty_form(models):
    assert segment_form(models["turkish"], "gemi", "", "N;PL")[1:4] == ("gemiler", "N;PL", "gemi-ler")
    with pytest.raises(DataError, match="DU"):
        segment_form(models["turkish"], "gemi", "", "N;DU")


def test_gloss_tags_keep_fused_features_and_slot_order():
    subjects, tenses = {"1SG": "ni", "3PL": "ba", "2SG": "ku"}, {"": "", "FUT": "ba", "PROG": "ze"}
    rows = [
        (stem, subject + tense + stem + ending, ";".join(filter(None, (person, aspect, features))))
        for stem in STEMS[:6]
        for person, subject in subjects.items()
        for aspect, tense in tenses.items()
        for features, ending in (("", ""), ("NEG;PST", "ru"))
    ]
    result = segment_form(build(rows), "tomo", "babatomoru", "3PL;FUT;NEG;PST")
    assert result[3:] == ("ba-ba-tomo-ru", "3PL-FUT-tomo-NEG.PST")


def test_separate_word_is_glossed_separately():
    endings = {"V;PST": "di", "V;FUT": "ka", "V;PST;INTR": "di mu", "V;FUT;INTR": "ka mu"}
    model = build([(stem, stem + ending, tag) for stem in STEMS[::5] for tag, ending in endings.items()])
    assert segment_form(model, "tomo", "tomoka mu", "V;FUT;INTR")[3:] == ("tomo-ka mu", "tomo-FUT INTR")


def test_transcription_is_cut_between_segments():
    rows = [(" ".join(stem), " ".join(stem + "ri"), "N;PL") for stem in STEMS[::3]]
    assert segment_form(build(rows), "t o m o", "t o m o r i", "N;PL").morphs == "t o m o-r i"


def test_sketch_states_harmony_once(models):
    sketch = sketch_grammar(models["turkish"])
    morphs = {morph.gloss: (morph.slot, [a.text for a in morph.allomorphs]) for morph in sketch.morphs}
    assert morphs == {"PL": (1, ["-lAr"]), "LOC": (2, ["-DA"]), "ABL": (2, ["-DAn"]), "SG": (None, ["∅"])}
    assert [rule.text[:5] for rule in sketch.sound_rules] == ["A → e", "D → t"]


def test_sketch_lists_citation_endings_contexts_and_sandhi(models):
    german, english = sketch_grammar(models["german"]), sketch_grammar(models["english"])
    assert "-en" in german.citation_endings["V"]
    assert "-et / {d,m,n,t}_" in str(german)
    assert "y → i / _-e" in [rule.text for rule in english.sound_rules]
    assert any(morph.slot == 0 and "oo → ee" in map(str, morph.allomorphs) for morph in english.morphs)


def test_sketch_does_not_depend_on_row_order(models):
    rows = read_example_rows("german")
    random.Random(1).shuffle(rows)
    assert sketch_grammar(build(rows + rows[:50])) == sketch_grammar(models["german"])


def test_model_without_rows_has_an_empty_sketch_and_segments():
    model = build(ROOT / "grammars" / "written.yaml")
    assert sketch_grammar(model).morphs == []
    assert segment_form(model, "walk", "walked", "V;PST").morphs == "walk-ed"


def test_analyze_reverses_sound_rules_of_other_tags():
    stems = [stem + ending for stem in STEMS[::4] for ending in "lpn"]
    rows = [(stem, stem[:-1] + stem[-1].replace("p", "b") + "u", "N;ACC") for stem in stems]
    model = build(rows + [(stem, stem + "umuz", "N;PSS1P") for stem in stems if stem[-1] != "p"][:6])
    assert analyze(model, "kitabumuz")[0][:2] == ("kitap", "N;PSS1P")
    assert analyze(model, "Melin'umuz")[0][:2] == ("Melin", "N;PSS1P")


def test_commands_print_morphs_and_gloss(models, tmp_path):
    models["turkish"].save(path := tmp_path / "turkish.model")
    for stdin in "gemi\tgemilerde\tN;LOC;PL\n", "gemi\tN;LOC;PL\n":
        result = run_command("segment", path, stdin=stdin)
        assert parse_tsv(result.stdout) == [("gemi", "gemilerde", "N;LOC;PL", "gemi-ler-de", "gemi-PL-LOC")]
    result = run_command("analyze", path, "--gloss", "--nbest", 1, stdin="evlerde\nxq\n")
    assert [row[4:] for row in parse_tsv(result.stdout)] == [("ev-ler-de", "ev-PL-LOC"), ("", "")]
    assert_cli_error(run_command("segment", path, stdin="ev\tevler\tN;(PL\n"), ":1:")
