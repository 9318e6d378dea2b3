"""Summarizing a model file."""

import pytest
from cli_helpers import STEMS, generate_toy_rows

import morphlattice


def test_accuracy_does_not_use_a_cells_own_form(tmp_path):
    rows = [*generate_toy_rows(STEMS[:19]), (STEMS[30], "zuzu", "N;PL")]
    morphlattice.build(rows).save(path := tmp_path / "toy.model")
    summary = morphlattice.summarize_model(path)
    assert [summary[name] for name in ("kind", "row_count", "tag_count")] == ["inflection", 58, 3]
    assert summary["held_out_accuracy"] == round(57 / 58, 3)


def test_other_file_is_rejected(tmp_path):
    (path := tmp_path / "notes.txt").write_text("notes")
    with pytest.raises(morphlattice.ModelError, match="not a morphlattice model"):
        morphlattice.summarize_model(path)
