"""A `checked` column in audited data."""

import pytest
from cli_helpers import STEMS, generate_toy_rows, write_rows

import morphlattice


@pytest.mark.parametrize(("mark", "expected_forms"), [("yes", []), ("no", ["palair"]), ("", ["palair"])])
def test_only_a_marked_row_is_omitted_from_audit(tmp_path, mark, expected_forms):
    header, typo = ("lemma", "form", "tag", "checked"), ("pala", "palair", "N;PL", mark)
    path = write_rows(tmp_path / "rows.tsv", [header, typo, *generate_toy_rows(STEMS[1:20])])
    assert [suspect.form for suspect in morphlattice.audit(path)] == expected_forms
