"""The row type and the checks that the text and workbook readers share."""

from pathlib import Path

from morphlattice.fst.alphabet.tags import drop_invisible
from morphlattice.fst.errors import LimitError
from morphlattice.fst.limits import MAX_UNPACKED_BYTES

Row = tuple[int, list[str]]
"""A line number and the unmodified cells on that line."""


def is_blank(cells: list[str]) -> bool:
    """Return whether `cells` contain only whitespace and invisible characters."""
    return not drop_invisible("".join(cells)).strip()


def check_unpacked_size(path: str | Path, size: int) -> None:
    """Raise `LimitError` if the decompressed `size` in bytes exceeds `MAX_UNPACKED_BYTES`."""
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(f"{path}: unpacks past the limit of {MAX_UNPACKED_BYTES >> 20} MiB; give plain text")
