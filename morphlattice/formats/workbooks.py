"""Reading and creating Excel workbooks with openpyxl."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from morphlattice.formats.rows import Row, check_unpacked_size
from morphlattice.fst.errors import DataError, MorphlatticeError, SkippedDataWarning
from morphlattice.fst.limits import MAX_COLUMNS

type CellRange = tuple[int, int, int, int]
"""The first column, first row, last column and last row, counted from 1."""

_BATCH_SIZE = 1_000
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


@contextmanager
def translate_workbook_errors(path: Path) -> Iterator[None]:
    """Raise `DataError` for any error from a damaged workbook, and suppress openpyxl's style warnings."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except MorphlatticeError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except Exception as error:
        raise DataError(f"{path}: not a readable .xlsx workbook ({error})") from None


def open_workbook(file: Path | io.BytesIO, name: Path) -> Any:
    """Return a read-only workbook in which each formula has its cached value."""
    with translate_workbook_errors(name):
        with zipfile.ZipFile(file) as archive:
            check_unpacked_size(name, sum(member.file_size for member in archive.infolist()))
        return openpyxl.load_workbook(file, read_only=True, data_only=True)


def find_data_sheets(workbook: Any) -> list[Any]:
    """Return the visible sheets that have a value. Only the first is read."""
    visible_sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible_sheets:
        sheet.reset_dimensions()  # Some programs record a wrong size, which would truncate the rows.
    return [sheet for sheet in visible_sheets if any(map(any, sheet.iter_rows(values_only=True)))]


def get_member_name(sheet: Any) -> str:
    """Return the name of a read-only sheet's XML file in the workbook's archive."""
    return str(sheet._worksheet_path)


def find_merged_ranges(sheet_xml: bytes) -> list[CellRange]:
    """Return a sheet's merged ranges, which openpyxl does not load in read-only mode."""
    return [range_boundaries(reference.decode()) for reference in _MERGED_RANGE.findall(sheet_xml)]


def read_workbook_rows(path: Path) -> Iterator[list[Row]]:
    """Yield batches of rows from the first data sheet, and warn of any others."""
    with closing(open_workbook(path, path)) as workbook:
        with translate_workbook_errors(path), zipfile.ZipFile(path) as archive:
            if not (sheets := find_data_sheets(workbook)):
                return
            merged_ranges = find_merged_ranges(archive.read(get_member_name(sheets[0])))
        if len(sheets) > 1:
            other_titles = ", ".join(repr(sheet.title) for sheet in sheets[1:])
            message = f"{path}: read only the sheet {sheets[0].title!r}, not {other_titles}"
            warnings.warn(message, SkippedDataWarning, stacklevel=2)
        cell_rows = (list(map(_format_value, values)) for values in sheets[0].iter_rows(values_only=True))
        rows = _expand_merged_cells(enumerate(cell_rows, 1), merged_ranges)
        while True:
            with translate_workbook_errors(path):
                batch = list(islice(rows, _BATCH_SIZE))
            if not batch:
                return
            yield batch


def _expand_merged_cells(rows: Iterator[Row], merged_ranges: list[CellRange]) -> Iterator[Row]:
    """Yield `rows` with each merged value in every cell of its range, except for a row-wide title."""
    ranges_by_row = defaultdict(list)
    for merged_range in merged_ranges:
        ranges_by_row[merged_range[1]].append(merged_range)
    active_ranges: list[tuple[int, int, int, str]] = []
    for line_number, cells in rows:
        active_ranges = [active for active in active_ranges if active[2] >= line_number]
        is_title = not active_ranges and sum(map(bool, cells)) == 1
        for first_column, _, last_column, last_row in ranges_by_row.get(line_number, ()):
            if text := "".join(cells[first_column - 1 : first_column]):
                end = first_column if is_title else min(last_column, max(first_column, MAX_COLUMNS))
                active_ranges.append((first_column - 1, end, last_row, text))
        for start, end, _, text in active_ranges:
            cells += [""] * (end - len(cells))
            cells[start:end] = [text] * (end - start)
        yield line_number, cells


def _format_value(value: object) -> str:
    """Return a cell's value as text, with escapes such as `_x000D_` decoded."""
    if isinstance(value, str):
        return re.sub("\r\n?", "\n", unescape(value)) if "_x" in value or "\r" in value else value
    if isinstance(value, bool):  # Excel converts the words "true" and "false" to Booleans.
        return str(value).lower()
    return "" if value is None else str(value)


def check_cell_text(text: str, source: Path, line_number: int) -> None:
    """Raise `DataError` if `text` has a control character that XML does not allow."""
    if ILLEGAL_CHARACTERS_RE.search(text):
        raise DataError(f"{source}:{line_number}: a workbook cannot hold the control character in {text!r}")


def create_workbook(rows: list[Row], source: Path) -> bytes:
    """Return a workbook with each row at its line number. Every cell is text, even if it starts with `=`."""
    workbook = openpyxl.Workbook()
    for line_number, cells in rows:
        for column, text in enumerate(cells, 1):
            if text:
                check_cell_text(text, source, line_number)
                cell = workbook.active.cell(line_number, column, text)
                cell.data_type = "s"
                if text.startswith(("=", "+", "-", "@")):
                    cell.quotePrefix = True  # The cell stays text when it is edited.
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()
