"""The rows that a `checked` column marks as verified."""

from pathlib import Path

from morphlattice.formats.columns import find_named_columns
from morphlattice.formats.layout import detect_layout
from morphlattice.formats.sheets import get_source_name, read_rows
from morphlattice.formats.treebanks import is_treebank
from morphlattice.formats.triples import parse_rows
from morphlattice.fst.alphabet.triples import Triple

_UNCHECKED_VALUES = {"", "no", "n", "false", "0", "-", "?"}


def read_checked_rows(path: str | Path, columns: str | None, encoding: str | None) -> list[Triple]:
    """Return the triples of the rows whose `checked` cell is neither empty nor negative."""
    if not Path(path).is_file() or is_treebank(path):
        return []
    name = get_source_name(path)
    layout, batches = detect_layout(read_rows(path, encoding, "strict"), name, columns)
    if not (checked_columns := layout.header and find_named_columns(layout.header[1], "checked")):
        return []
    column = checked_columns[0]
    rows = [
        (line_number, cells)
        for batch in batches
        for line_number, cells in batch
        if "".join(cells[column : column + 1]).strip().casefold() not in _UNCHECKED_VALUES
    ]
    return parse_rows(rows, layout, name) if rows else []
