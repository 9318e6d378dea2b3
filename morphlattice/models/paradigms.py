"""A lemma's paradigm, and its layout as a grid with a column for each number."""

from collections.abc import Iterable
from typing import NamedTuple

from morphlattice.fst.alphabet.tags import parse_tag

_NUMBERS = ("SG", "DU", "PL")


class Cell(NamedTuple):
    tag: str
    form: str
    confidence: float
    """The form's probability."""
    attested: bool


class Table(list[Cell]):
    """A lemma's cells. A notebook shows them as a table."""

    def __init__(self, lemma: str, cells: Iterable[Cell]) -> None:
        super().__init__(cells)
        self.lemma = lemma

    def _repr_html_(self) -> str:
        from morphlattice.formats.html_templates import create_template_environment  # Jinja is slow to import

        return create_template_environment().get_template("paradigm.html").render(grid=build_grid(self))


class Grid(NamedTuple):
    lemma: str
    columns: list[str]
    rows: dict[str, dict[str, Cell]]
    """By the rest of the tag, then by column. A cell under "" spans the columns."""


def build_grid(table: Table) -> Grid:
    """Return a grid in which cells that differ only in number share a row. Others keep their whole tag."""
    groups: dict[tuple, dict[str, Cell]] = {}
    for cell in table:
        features = parse_tag(cell.tag)
        numbers = [feature for feature in features if str(feature) in _NUMBERS]
        rest = tuple(feature for feature in features if feature not in numbers)
        row_key, column = (rest, str(numbers[0])) if len(numbers) == 1 else ((cell.tag,), "")
        groups.setdefault(row_key, {})[column] = cell
    paired_columns = {column for cells in groups.values() if len(cells) > 1 for column in cells}
    rows: dict[str, dict[str, Cell]] = {}
    for cells in groups.values():
        column, cell = next(iter(cells.items()))
        label = ";".join(part for part in cell.tag.split(";") if part.strip().upper() != column)
        if cells.keys() <= paired_columns and label != cell.tag and label not in rows:
            rows[label] = cells
        else:
            rows |= {cell.tag + " " * (cell.tag in rows): {"": cell} for cell in cells.values()}
    used_columns = {column for cells in rows.values() for column in cells}
    return Grid(table.lemma, [number for number in _NUMBERS if number in used_columns], rows)
