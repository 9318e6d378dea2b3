"""The paradigm cells in a file's rows, given its layout."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from morphlattice.formats.columns import remove_stem_gloss, score_tag
from morphlattice.formats.layout import Layout, is_comment
from morphlattice.formats.rows import Row, is_blank
from morphlattice.formats.table_cells import format_lexical_features
from morphlattice.fst.alphabet.tags import drop_invisible, strip_word


class ParadigmCell(NamedTuple):
    """A lemma, a tag and the untrimmed, unparsed `text` of their form cell, which is in `column`."""

    line_number: int
    row: list[str]
    column: int | None
    lemma: str
    text: str
    tag: str


def iterate_cells(rows: Iterable[Row], layout: Layout) -> Iterator[ParadigmCell]:
    """Yield one cell per row of a list, or per tag column of a table. Skip comments and repeated headers."""
    lemma_column, form_column, tag_column = layout.lemma, layout.form, layout.tag
    roles = lemma_column, form_column, tag_column, *layout.extra_tag_columns, *layout.tags
    used_columns = [column for column in roles if column is not None]
    width = max(*used_columns, *layout.lexical, 0) + 1
    header = layout.header[1] if layout.header else None
    for line_number, row in rows:
        cells = row if len(row) >= width else row + [""] * (width - len(row))
        lemma = cells[lemma_column]
        if not cells[0].isalpha() and (
            is_comment(cells) or (not layout.tags and cells[0].startswith("#") and is_blank(cells[1:]))
        ):
            continue
        if not lemma.isalpha() and is_blank([cells[column] for column in used_columns] if header else cells):
            continue  # Below a header, a row may have only a row number or a note.
        may_be_header = header and lemma.strip(" \ufeff") in header[lemma_column : lemma_column + 1]
        if may_be_header and [drop_invisible(cell).strip() for cell in row] == header:
            continue  # Concatenated files repeat their header.
        lexical = ""
        if layout.lexical:
            lexical = format_lexical_features(drop_invisible(cells[c]).strip() for c in layout.lexical)
        if tag_column is None:
            for column, heading in layout.tags.items():
                yield ParadigmCell(
                    line_number, row, column, lemma, cells[column], _join_tag(heading, lexical)
                )
            continue
        tag = remove_stem_gloss(cells[tag_column]) if layout.has_stem_glosses else cells[tag_column]
        if layout.extra_tag_columns:
            tag = ";".join(
                filter(None, map(strip_word, [tag, *(cells[c] for c in layout.extra_tag_columns)]))
            )
        text = "" if form_column is None else cells[form_column]
        if lexical or '"' in tag:
            tag = _join_tag(tag, lexical)
        # `tuple.__new__` takes half the time of the generated constructor.
        yield tuple.__new__(ParadigmCell, (line_number, row, form_column, lemma, text, tag))


def _join_tag(tag: str, lexical: str) -> str:
    """Return `tag` with the lexical features appended."""
    if '"' in tag:  # Excel quotes a tag that contains a comma, even in TSV.
        tag = tag.strip().strip('"')
    return f"{tag.strip().rstrip(';')};{lexical}" if lexical and tag.strip() else tag


def are_swapped(form: str, tag: str) -> bool:
    """Return whether a row has its tag in the form column."""
    return score_tag(tag) < 2 and score_tag(form) >= (3 if tag else 2)
