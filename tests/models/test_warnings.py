"""Warnings about queries and data that a model accepts but is unlikely to answer correctly."""

import pytest
from cli_helpers import run_command

from morphlattice import UnknownFeatureWarning, build

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROWS = [
    ("cat", "cats", "N;PL"),
    ("dog", "dogs", "N;PL"),
    ("walk", "walks", "V;3;SG"),
    ("walk", "walk", "V;1;PL"),
]


def test_feature_of_another_part_of_speech_warns_once():
    model = build(ROWS)
    with pytest.warns(UnknownFeatureWarning, match="no training tag has both N and SG") as warnings:
        model.inflect_batch([("cat", "N;SG"), ("dog", "N;SG")])
    assert len(warnings) == 1


def test_new_combination_within_part_of_speech_does_not_warn():
    assert build(ROWS).inflect("walk", "V;3;PL").startswith("walk")


def test_orthographic_lemma_warns_in_segment_model():
    stems = ["w ɔ k", "t ʃ ɛ k", "l ʊ k", "p ɪ k", "k ɪ s", "w ɪ ʃ", "s t ɛ p", "h ɛ l p"]
    model = build([(stem, f"{stem} t", "V;PST") for stem in stems])
    assert model.inflect("p ɛ k", "V;PST") == "p ɛ k t"
    with pytest.warns(UserWarning, match="segment .*'c'.*in check.*such as 'w ɔ k'"):
        model.inflect("check", "V;PST")


def test_identifier_lemmas_warn():
    rows = [(f"lex{i}", form, "N;PL") for i, form in enumerate(["cats", "dogs", "hens", "owls", "rats"])]
    with pytest.warns(UserWarning, match="lex0.*seem to be identifiers"):
        build(rows)


def test_unknown_feature_warning_names_guess_option(tmp_path):
    build(ROWS).save(tmp_path / "model")
    result = run_command("inflect", tmp_path / "model", stdin="walk\tV;FUT\n")
    assert (result.returncode, result.stdout) == (0, "walk\t\tV;FUT\n")
    assert "FUT" in result.stderr and "--guess" in result.stderr
