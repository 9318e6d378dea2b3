"""Accuracy of the example grammars on 30 model-written words each that they do not contain."""

from pathlib import Path

import pytest

import morphlattice

HELD_OUT_DIRECTORY = Path(__file__).parent / "held_out"
MIN_ACCURACY = {"english": 0.95, "german": 0.9, "turkish": 0.97, "tagalog": 0.97, "arabic": 0.95}


@pytest.mark.parametrize("language", MIN_ACCURACY)
def test_example_inflects_held_out_words(language):
    model = morphlattice.build(f"example:{language}")
    rows = morphlattice.read_triples(HELD_OUT_DIRECTORY / f"{language}.tsv")
    assert len({row.lemma for row in rows} - {row.lemma for row in model.rows}) == 30
    errors = [(row, form) for row in rows if (form := model.inflect(row.lemma, row.tag)) != row.form]
    assert 1 - len(errors) / len(rows) >= MIN_ACCURACY[language], errors


def test_english_example_inflects_everyday_words():
    model = morphlattice.build("example:english")
    expected = {
        ("day", "N;PL"): "days",
        ("McDonald", "N;PL"): "McDonalds",
        ("woman", "N;PL"): "women",
        ("wug", "N;SG"): "wug",
        ("mean", "V;PST"): "meant",
        ("have", "V;PRS;3;SG"): "has",
        ("take", "V;V.PTCP;PST"): "taken",
    }
    assert {cell: model.inflect(*cell) for cell in expected} == expected
