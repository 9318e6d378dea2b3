"""Lattices as FSTs: their forms, their symbol table, and the width of the search."""

import pickle

import pynini
import pytest
from cli_helpers import run_command

import morphlattice

pytestmark = pytest.mark.filterwarnings("ignore:no training tag has both")


@pytest.fixture(scope="module")
def english():
    return morphlattice.build("example:english")


def read_scores(lattice):
    return {form: -float(weight) for _, form, weight in lattice.paths("utf8", "utf8").items()}


@pytest.mark.parametrize("lemmas", [("wug", "blick"), ("wug", "Жук"), ("Жук", "λόγος")])
def test_two_lattices_combine_whatever_their_letters(english, lemmas):
    first, second = (english.lattice(lemma, "N;PL") for lemma in lemmas)
    first_forms, second_forms = read_scores(first).keys(), read_scores(second).keys()
    union = pynini.union(first, second)
    assert read_scores(union).keys() == first_forms | second_forms
    assert read_scores(first + second).keys() == {a + b for a in first_forms for b in second_forms}
    assert read_scores(pynini.intersect(union, second)).keys() == second_forms


def test_written_lattice_names_unseen_letters(english):
    lattice = english.lattice("жук", "N;PL")
    assert "\tж\tж" in lattice.att() and "ж\t1078\n" in lattice.symbol_table()
    assert pynini.Fst.read_from_string(lattice.to_bytes("fst")).input_symbols().find("ж") == 1078


@pytest.mark.parametrize("lemma", ["spling", "жук"])
def test_lattice_pickles_with_its_query(english, lemma):
    lattice = english.lattice(lemma, "V;PST")
    restored = pickle.loads(pickle.dumps(lattice))
    assert (restored.att(), restored.dot()) == (lattice.att(), lattice.dot())


def test_lattice_has_forms_past_the_nbest_list_and_score_agrees(english):
    pairs = [
        (lemma, tag) for lemma in ("spling", "streeping", "blindle") for tag in ("V;PST;3", "N;PST", "V;PL")
    ]
    pair = max(pairs, key=lambda pair: len(english.lattice(*pair).forms))
    scores, listed = read_scores(english.lattice(*pair)), dict(english.nbest(*pair, 1000))
    assert scores.keys() > listed.keys()
    assert {form: scores[form] for form in listed} == pytest.approx(listed, abs=1e-3)
    triples = [(pair[0], form, pair[1]) for form in scores]
    assert english.score_batch(triples) == pytest.approx(list(scores.values()), abs=1e-3)


def test_wider_beam_gives_more_forms_and_the_same_best(english, tmp_path):
    default, wide = english.nbest("wug", "N;PL", 1000), english.nbest("wug", "N;PL", 1000, beam=25)
    assert len(wide) > len(default) and wide[0].form == default[0].form
    assert english.lattice("wug", "N;PL", beam=25).forms == wide
    english.save(tmp_path / "model")
    result = run_command("inflect", tmp_path / "model", "--nbest", 1000, "--beam", 25, stdin="wug\tN;PL\n")
    assert len(result.stdout.splitlines()) == len(wide)
