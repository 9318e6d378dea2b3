"""A report with leave-one-out errors."""

import pytest
from cli_helpers import STEMS, generate_toy_rows

import morphlattice


@pytest.mark.filterwarnings("ignore:the report has no drawings")
def test_irregular_training_row_is_the_only_error(tmp_path):
    rows = [*generate_toy_rows(STEMS[:19]), ("mila", "zuzu", "N;PL")]
    model, path = morphlattice.build(rows), tmp_path / "report.html"
    morphlattice.write_report(model, path, cross_validate=True)
    assert f'id="overall">{57 / 58:.1%}' in path.read_text(encoding="utf-8")
    with pytest.raises(morphlattice.DataError, match="no reference"):
        morphlattice.write_report(model, path, cross_validate=True, ref=rows)
