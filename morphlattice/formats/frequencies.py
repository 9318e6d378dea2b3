"""Word frequency lists, and the syntax of a count."""

import math
import re
from collections import defaultdict
from pathlib import Path

from morphlattice.formats.columns import COUNT_NAMES, find_named_columns
from morphlattice.formats.rows import Row
from morphlattice.formats.sheets import is_workbook, read_lines, read_rows
from morphlattice.formats.table_cells import has_fractions, parse_count
from morphlattice.formats.text_files import locate_errors
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.errors import DataError

_NUMBER = re.compile(r"[-+]?[0-9][0-9.,' ]*(?:[eE][-+]?[0-9]+)?")
_SPACE_SEPARATED = re.compile(r"(.*[^\s,;]) +([0-9][0-9.,eE+-]*)|([0-9][0-9.]*) +(.+)")
_WORD_NAMES = "form wordform word token"


def read_frequencies(path: str | Path, *, encoding: str | None = None) -> dict[str, float]:
    """Return the word counts of a frequency list, keyed by `normalize_word`. Repeated words are summed.

    A row has a word and its count in either order; more columns need a header. In a list without counts, each
    line counts once, and an earlier word outranks a later word that is as frequent.
    """
    rows = _read_list_rows(path, encoding)
    header_index = next((i for i, (_, cells) in enumerate(rows[:30]) if _is_header(cells)), None)
    counts: defaultdict[str, float] = defaultdict(float)
    if header_index is not None:
        header, rows = rows[header_index][1], rows[header_index + 1 :]
        count_column = find_named_columns(header, COUNT_NAMES)[0]
        word_columns = find_named_columns(header, _WORD_NAMES) or [1 - count_column] * (len(header) == 2)
        if not word_columns:
            raise DataError(f"{path}: the header has no column find_named_columns word or form")
        word_column = word_columns[0]
    elif all(len(cells) == 1 for _, cells in rows) and rows:
        for rank, (_, (word,)) in enumerate(rows, 2):
            counts[normalize_word(word)] = counts.get(normalize_word(word), 1 / rank) + 1
        return dict(counts)
    else:
        pairs = [cells for _, cells in rows[:500] if len(cells) == 2]
        count_column = max((1, 0), key=lambda c: sum(bool(_NUMBER.fullmatch(cells[c])) for cells in pairs))
        word_column, header = 1 - count_column, ["", ""]
    fractional = has_fractions(cells[count_column] for _, cells in rows if cells[count_column:])
    for line_number, cells in rows:
        with locate_errors(path, line_number):
            if not max(word_column, count_column) < len(cells) <= len(header):
                raise DataError(f"expected a word and its count, or a header that names them: {cells!r:.80}")
            counts[normalize_word(cells[word_column])] += parse_count(
                cells[count_column], fractional=fractional
            )
    if not counts or not math.isfinite(sum(counts.values())):
        raise DataError(f"{path}: has no words with finite counts")
    return dict(counts)


def _is_header(cells: list[str]) -> bool:
    return (
        len(cells) > 1
        and bool(find_named_columns(cells, COUNT_NAMES))
        and not any(map(_NUMBER.fullmatch, cells))
    )


def _read_list_rows(path: str | Path, encoding: str | None) -> list[Row]:
    """Return the non-blank rows below any leading comments. Spaces may separate a word from its count."""
    rows: list[Row] = []
    if not is_workbook(path):
        lines = [line.strip() for batch in read_lines(path, encoding) for line in batch]
        matches = [None if "\t" in line else _SPACE_SEPARATED.fullmatch(line) for line in lines]
        if 2 * sum(map(bool, matches)) > sum(map(bool, lines)):
            for line_number, (line, match) in enumerate(zip(lines, matches), 1):
                rows.append((line_number, list(filter(None, match.groups())) if match else line.split()))
    rows = rows or [row for batch in read_rows(path, encoding) for row in batch]
    stripped_rows: list[Row] = []
    for line_number, raw_cells in rows:
        cells = [cell.strip() for cell in raw_cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells and (stripped_rows or not cells[0].startswith("#") or _NUMBER.fullmatch(cells[-1])):
            stripped_rows.append((line_number, cells))
    return stripped_rows
