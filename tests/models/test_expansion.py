"""Expanding lemmas to whole paradigms."""

from itertools import cycle

import pytest
from cli_helpers import STEMS, SUFFIXES, assert_cli_error, generate_toy_rows, run_command, write_rows

import morphlattice
from morphlattice import expand_lemmas

ROWS = [
    *generate_toy_rows(STEMS[:20]),
    (STEMS[0], STEMS[0] + "ne", "N;PL"),
    *((stem, stem + "ta", "V;PST") for stem in STEMS[20:40]),
]


@pytest.fixture(scope="module")
def model():
    return morphlattice.build(ROWS)


def test_attested_variants_are_listed_whatever_min_probability_is(model):
    (forms,) = expand_lemmas(model, [STEMS[0]], min_probability=0.9)
    assert sorted(row[:3] for row in forms) == sorted(row for row in ROWS if row[0] == STEMS[0])


def test_each_likely_part_of_speech_has_its_probability(model):
    ambiguous, noun = expand_lemmas(model, ["zuzu", ("zuzu", "N")])
    assert {row.tag for row in ambiguous} == {*SUFFIXES, "V;PST"}
    assert sum({row.tag[0]: row.pos_probability for row in ambiguous}.values()) == pytest.approx(1)
    assert {(row.tag, row.pos_probability) for row in noun} == {(tag, 1) for tag in SUFFIXES}
    assert list(expand_lemmas(model, ["zuzu"], min_probability=0.9)) == [[]]


def test_input_is_consumed_lazily(model, monkeypatch):
    monkeypatch.setattr("morphlattice.models.expansion._BATCH_CELL_COUNT", 10)
    assert next(expand_lemmas(model, cycle(STEMS)))[0].lemma == STEMS[0]


def test_exceptions_replace_attested_forms(tmp_path):
    write_rows(tmp_path / "rows.tsv", ROWS)
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(f"data: rows.tsv\nexceptions:\n  N;PL:\n    {STEMS[0]}: [papa, pipi]\n")
    (forms,) = expand_lemmas(morphlattice.build(recipe), [STEMS[0]])
    assert [row.form for row in forms if row.tag == "N;PL"] == ["papa", "pipi"]


def test_command_escapes_solr_syntax_and_locates_errors(model, tmp_path):
    model.save(path := tmp_path / "toy.model")
    result = run_command("expand", path, "--format", "solr", stdin="pa,la\tV\n")
    assert result.stdout == "pa\\,la, pa\\,lata\n"
    words = write_rows(tmp_path / "words.txt", [("pala",), ("pala", "ADJ")])
    assert_cli_error(run_command("expand", path, words), "words.txt:2", "ADJ")
