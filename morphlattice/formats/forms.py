"""Reading a list of word forms, one per line."""

from collections.abc import Iterator
from pathlib import Path

from morphlattice.formats.rows import Row, is_blank
from morphlattice.formats.sheets import get_source_name, is_workbook, read_lines, read_rows
from morphlattice.formats.triples import Query, check_text
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError

_BATCH_SIZE = 500


def read_forms(
    path: str | Path | None, *, encoding: str | None = None, keep_going: bool = False
) -> Iterator[list[Query]]:
    """Yield batches of queries as `read_queries` does, for rows with only a form, which may have spaces."""
    if not keep_going and path is not None and Path(path).is_file():
        for _ in _stream_forms(path, encoding, keep_going):
            pass
    yield from _stream_forms(path, encoding, keep_going)


def _stream_forms(path: str | Path | None, encoding: str | None, keep_going: bool) -> Iterator[list[Query]]:
    for rows in read_list_rows(path, encoding, "surrogateescape" if keep_going else "strict"):
        queries = []
        for line_number, cells in rows:
            if not (words := [cell.strip() for cell in cells if not is_blank([cell])]):
                continue
            form, location, message = words[0], f"{get_source_name(path)}:{line_number}", None
            try:
                if len(words) > 1:
                    raise DataError(f"{len(words)} columns, expected one form a line")
                check_text(form=form)
            except DataError as error:
                message = f"{location}: {error}"
                if not keep_going:
                    raise type(error)(message) from None
            queries.append(
                Query("", form, "", Triple("", " ".join(form.splitlines()), ""), location, message)
            )
        for start in range(0, len(queries), _BATCH_SIZE):
            yield queries[start : start + _BATCH_SIZE]


def read_list_rows(path: str | Path | None, encoding: str | None, errors: str) -> Iterator[list[Row]]:
    """Yield batches of the rows of a word list, in whose plain text only a tab separates cells."""
    if is_workbook(path) or ".csv" in Path(get_source_name(path).lower()).suffixes[-2:]:
        yield from read_rows(path, encoding, errors)
        return
    first_line = 1
    for lines in read_lines(path, encoding, errors):
        yield list(enumerate((line.split("\t") for line in lines), first_line))
        first_line += len(lines)
