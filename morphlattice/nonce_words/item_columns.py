"""The lemma and form columns of a wug experiment's sheet, which seldom has tags."""

from contextlib import suppress

from morphlattice.formats.column_detection import (
    find_header,
    get_rows_below,
    make_missing_role_error,
    parse_columns,
)
from morphlattice.formats.columns import (
    REMARK_NAMES,
    ROLE_NAMES,
    TagPredicate,
    find_filled_columns,
    find_form_columns,
    find_named_columns,
    format_headings,
    get_values,
    is_numeric_column,
    score_tag,
    score_tags,
)
from morphlattice.formats.layout import Layout, detect_layout
from morphlattice.formats.rows import Row
from morphlattice.fst.errors import DataError

_LEMMA_NAMES = f"{ROLE_NAMES['lemma']} wug nonce nonceword nonceverb nonword pseudoword present singular"


def detect_item_layout(sample: list[Row], name: str, columns: str | None, *, ignore_tags: bool) -> Layout:
    """Return the layout that `columns` specifies, an ordinary list's layout, or one without a tag column."""
    header = find_header(sample, _is_item_header)
    if columns and sample:
        roles, named_header = parse_columns(columns, sample, name)
        indices, header = {role: indices[0] for role, indices in roles.items()}, named_header or header
        layout = (
            _assign_item_roles(header, sample, name, indices) if header else Layout(0, indices.get("form"))
        )
        tag_column = None if ignore_tags else indices.get("tag", layout.tag)
        return Layout(indices.get("lemma", layout.lemma), layout.form, tag_column, header=header)
    if not ignore_tags:
        may_lack_tags = bool(header) or _has_rated_pairs(sample)
        try:
            layout = detect_layout(iter([sample]), name)[0]
        except DataError:
            if not may_lack_tags:
                raise
        else:
            if layout.tag is not None and (layout.header or not may_lack_tags):
                return layout
    if not header:
        return Layout(0, 1)
    layout = _assign_item_roles(header, sample, name, {})
    return Layout(layout.lemma, layout.form, header=header)


def sample_has_tags(sample: list[Row], name: str, columns: str | None, is_tag: TagPredicate) -> bool:
    """Return whether a list has a column of tags, or a table has headings that are tags."""
    with suppress(DataError):
        layout = detect_layout(iter([sample]), name, columns, is_tag)[0]
        if layout.tag is not None and not layout.is_inferred:
            return True
        if layout.tags:
            return any(score_tags([tag], is_tag) > 1 for tag in layout.tags.values())
    width = max(len(cells) for _, cells in sample)
    return any(score_tags(get_values(sample, column), is_tag) > 1 for column in range(1, width))


def _has_rated_pairs(sample: list[Row]) -> bool:
    """Return whether the rows are lemma, form and number."""
    return all(find_filled_columns(cells)[-1] <= 2 for _, cells in sample) and is_numeric_column(sample, 2)


def _is_item_header(row: Row, above: list[Row], below: list[Row]) -> bool:
    """Return whether `row` is a header. `wug` and `stem` can also be items, so they need more evidence."""
    cells, columns = row[1], find_filled_columns(row[1])
    if find_named_columns(cells, "lemma"):
        return True
    if any(len(find_filled_columns(title)) >= len(columns) for _, title in above) or any(
        is_numeric_column([row], column) or cells[column] in get_values(below, column) for column in columns
    ):
        return False
    if any(is_numeric_column(below, column) for column in columns):
        return True
    return any(
        (cells[column].istitle() and "".join(get_values(below, column)).islower())
        or find_named_columns(cells, "form")
        or any(score_tag(cell) == 1 for cell in cells)
        for column in find_named_columns(cells, _LEMMA_NAMES)
    )


def _assign_item_roles(header: Row, sample: list[Row], name: str, explicit: dict[str, int]) -> Layout:
    """Return the layout below `header`, in which the `explicit` roles take precedence over headings."""
    (line_number, cells), rows = header, get_rows_below(sample, header)
    candidates = [
        c for c in find_filled_columns(cells) if c not in explicit.values() and not is_numeric_column(rows, c)
    ]
    named_lemmas = [column for column in find_named_columns(cells, _LEMMA_NAMES) if column in candidates]
    candidates = [column for column in candidates if column not in find_named_columns(cells, REMARK_NAMES)]
    lemma_columns = [explicit["lemma"]] if "lemma" in explicit else named_lemmas
    lemma_columns = lemma_columns or [c for c in candidates if find_form_columns(rows, c, candidates)]
    if not lemma_columns:
        raise make_missing_role_error(name, header, "lemma")
    lemma_column = lemma_columns[0]
    named_forms = [
        c for c in find_named_columns(cells, ROLE_NAMES["form"]) if c in candidates and c != lemma_column
    ]
    if "form" in explicit:
        form_columns = [explicit["form"]]
    else:
        form_columns = named_forms[:1] or find_form_columns(rows, lemma_column, candidates)
    if len(form_columns) > 1:
        raise DataError(
            f"{name}:{line_number}: several columns may hold the forms; "
            f'pass columns="form=HEADING" with one of: {format_headings([cells[c] for c in form_columns])}'
        )
    tag_column = next(iter(find_named_columns(cells, "tag")), None)
    return Layout(lemma_column, next(iter(form_columns), None), tag_column, header=header)
