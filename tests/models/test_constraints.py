"""Word lists and acceptors as constraints on the search."""

import unicodedata

import pynini
import pytest
from cli_helpers import STEMS, assert_cli_error, generate_toy_rows, parse_tsv, run_command

import morphlattice
from morphlattice import DataError


@pytest.fixture(scope="module")
def english():
    return morphlattice.build("example:english")


def build_acceptor(*words, token_type="utf8"):
    return pynini.union(*(pynini.accep(pynini.escape(word), token_type=token_type) for word in words))


def test_lexicon_selects_a_listed_form_and_falls_back_on_the_free_answer(english):
    second = english.nbest("spling", "V;PST")[1].form
    assert english.inflect("spling", "V;PST", lexicon=[second, "cat"]) == second
    for words in ([], ["cat"]):
        assert english.nbest("spling", "V;PST", lexicon=words) == english.nbest("spling", "V;PST")


def test_lexicon_does_not_replace_an_attested_form_but_constraint_does(english):
    assert english.inflect("go", "V;PST", lexicon=["goed"]) == "went"
    assert english.inflect("go", "V;PST", constraint=build_acceptor("goed")) == "goed"


def test_constraint_finds_a_form_outside_the_free_beam(english):
    free_forms = dict(english.nbest("splink", "V;PST", 1000))
    wide_forms = [form for form, _ in english.nbest("splink", "V;PST", 1000, beam=40)]
    pruned_form = next(form for form in wide_forms if form not in free_forms)
    assert english.inflect("splink", "V;PST", constraint=build_acceptor(pruned_form)) == pruned_form


def test_cyclic_constraint_filters_every_candidate(english):
    letters = build_acceptor(*"abcdefghijklmnopqrstuvwxyz").closure()
    forms = [form for form, _ in english.nbest("spling", "V;PST", 50, constraint=letters + "t")]
    assert forms and all(form.endswith("t") for form in forms)


@pytest.mark.parametrize("token_type", ["utf8", "byte"])
def test_constraint_matches_unseen_letters_and_capitals(english, token_type):
    acceptor = build_acceptor("Жlung", "Splung", token_type=token_type)
    forms = english.inflect_batch(
        [("Жling", "V;PST"), ("Spling", "V;PST")], constraint=acceptor, token_type=token_type
    )
    assert forms == ["Жlung", "Splung"]


def test_lexicon_matches_any_unicode_form():
    german = morphlattice.build("example:german")
    tag = next(row.tag for row in german.rows if "PL" in row.tag and row.tag.startswith("N"))
    form = next(form for form, _ in german.nbest("Knolt", tag, 50, beam=20)[1:] if "ö" in form)
    assert german.inflect("Knolt", tag, lexicon=[unicodedata.normalize("NFD", form)]) == form


def test_constraint_matches_reduplicated_form():
    model = morphlattice.build([(stem, f"{stem}-{stem}", "N;PL") for stem in STEMS[::5]])
    assert model.inflect("sulo", "N;PL", constraint=build_acceptor("sulo-sulo")) == "sulo-sulo"


def test_unsatisfied_constraint_gives_no_form(english):
    assert english.inflect_batch([("wug", "N;PL")], constraint=build_acceptor("cat")) == [""]
    with pytest.raises(DataError, match="accepts no form of 'wug'"):
        english.inflect("wug", "N;PL", constraint=build_acceptor("cat"))


@pytest.mark.parametrize(
    "arguments",
    [
        {"constraint": pynini.cross("a", "b")},
        {"constraint": "wugs"},
        {"lexicon": [1]},
        {"beam": float("nan")},
    ],
)
def test_invalid_search_argument_is_named(english, arguments):
    with pytest.raises(DataError, match=next(iter(arguments))):
        english.inflect("wug", "N;PL", **arguments)


def test_lexicon_applies_to_a_model_of_rules_alone(tmp_path):
    (tmp_path / "rules.yaml").write_text("rules:\n  N;PL: -wen\n")
    model = morphlattice.build(tmp_path / "rules.yaml")
    assert model.inflect_batch([("sulo", "N;PL"), ("ka", "N;PL")], lexicon=["kawen"]) == ["sulowen", "kawen"]


def test_inflect_command_reads_a_word_list(tmp_path):
    rows = [*generate_toy_rows(STEMS[:20]), *((stem, f"{stem}n", "N;PL") for stem in STEMS[20:24])]
    morphlattice.build(rows).save(tmp_path / "model")
    (tmp_path / "words.txt").write_text("sulon\nsulodu\n")
    command = ["inflect", tmp_path / "model", "--lexicon"]
    result = run_command(*command, tmp_path / "words.txt", stdin="sulo\tN;PL\nkalo\tN;PL\n")
    assert [form for _, form, _ in parse_tsv(result.stdout)] == ["sulon", "kalori"]
    assert_cli_error(run_command(*command, tmp_path / "missing.txt", stdin="sulo\tN;PL\n"), "missing.txt")
