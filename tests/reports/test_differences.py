"""Comparing two models."""

import pytest
from cli_helpers import STEMS, generate_toy_rows, write_rows

import morphlattice
from morphlattice import Difference, diff_models

ROWS = generate_toy_rows(STEMS[:20])


@pytest.fixture(scope="module")
def model():
    return morphlattice.build(ROWS)


def test_equal_models_have_no_differences(model):
    assert diff_models(model, model) == []


def test_changed_training_row_is_listed(model):
    lemma, form, tag = ROWS[0]
    differences = diff_models(model, morphlattice.build([(lemma, lemma + "ne", tag), *ROWS[1:]]))
    assert differences == [
        Difference(kind, lemma, tag, form, lemma + "ne") for kind in ("attested", "predicted")
    ]


def test_rule_is_listed_with_the_cells_that_it_fixes_and_breaks(model, tmp_path):
    write_rows(tmp_path / "rows.tsv", ROWS)
    (recipe := tmp_path / "recipe.yaml").write_text("data: rows.tsv\nrules:\n  N;PL:\n    - -ne\n")
    reference = [("mila", "milane", "N;PL"), ("mola", "molari", "N;PL")]
    assert diff_models(model, morphlattice.build(recipe), reference=reference) == [
        Difference("rule", "", "N;PL", "", "-ne"),
        Difference("predicted", "mila", "N;PL", "milari", "milane", "fixed"),
        Difference("predicted", "mola", "N;PL", "molari", "molane", "broken"),
    ]
