"""Reading a list of lemmas, one per line, each with an optional part of speech."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from morphlattice.formats.forms import read_list_rows
from morphlattice.formats.rows import is_blank
from morphlattice.formats.sheets import get_source_name
from morphlattice.formats.text_files import locate_errors
from morphlattice.formats.triples import check_text
from morphlattice.fst.errors import DataError


class ListedLemma(NamedTuple):
    lemma: str
    pos: str | None = None
    location: str = ""
    """`file:line`, for error messages."""


def stream_lemmas(path: str | Path | None, *, encoding: str | None = None) -> Iterator[list[ListedLemma]]:
    """Yield batches of the lemmas in `path`. None is standard input."""
    name = get_source_name(path)
    for rows in read_list_rows(path, encoding, "strict"):
        batch = []
        for line_number, cells in rows:
            if is_blank(cells):
                continue
            lemma, pos, *extra_cells = *(cell.strip() for cell in cells), ""
            with locate_errors(name, line_number):
                if is_blank([lemma]) or any(extra_cells):
                    raise DataError("expected a lemma, and optionally a part of speech in a second column")
                check_text(lemma, tag=pos)
            batch.append(ListedLemma(lemma, pos or None, f"{name}:{line_number}"))
        yield batch
