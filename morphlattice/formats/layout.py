"""A file's layout, from the `columns` parameter, its header, or the contents of its cells.

A file is a list, with one paradigm cell per row, or a table, with a lemma per row and a tag per column.
"""

import re
from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from morphlattice.formats.column_detection import (
    MAX_TITLE_ROWS,
    Roles,
    find_category_columns,
    find_header,
    find_roles,
    get_rows_below,
    infer_missing_roles,
    iterate_header_candidates,
    join_header_rows,
    make_columns_error,
    make_missing_role_error,
    parse_columns,
)
from morphlattice.formats.columns import (
    ABBREVIATION_NAMES,
    COUNT_NAMES,
    LEXICAL_NAMES,
    MIN_LEMMA_COUNT,
    REMARK_NAMES,
    TagPredicate,
    contains_tag,
    find_filled_columns,
    find_form_columns,
    find_named_columns,
    get_value_pairs,
    get_values,
    has_stem_glosses,
    is_known_tag,
    is_numeric_column,
    score_tag,
    score_tags,
)
from morphlattice.formats.headerless import count_title_rows, find_headerless_roles
from morphlattice.formats.rows import Row, is_blank
from morphlattice.formats.table_cells import has_fractions
from morphlattice.formats.text_files import locate_errors
from morphlattice.fst.alphabet.tags import drop_invisible, make_tag_key
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_COLUMNS, MAX_TAG_LENGTH

SAMPLE_ROW_COUNT = 500
_COMMENT = re.compile(r"\ufeff?#+ +\S")


@dataclass(frozen=True)
class Layout:
    """The zero-based column of each role. A list has a `tag` column; a table has `tags`, by column."""

    lemma: int
    form: int | None = None
    tag: int | None = None
    lexical: tuple[int, ...] = ()
    tags: dict[int, str] = field(default_factory=dict)
    header: Row | None = None
    is_inferred: bool = False
    """Whether the roles come from the cells alone, with no header and no `columns`."""
    extra_tag_columns: tuple[int, ...] = ()
    """The columns whose values are appended to a list's tag, such as person and number."""
    has_stem_glosses: bool = False
    """Whether the tags also gloss the stem, as in `house-PL`."""
    ignored_headings: tuple[str, ...] = ()
    """The headings of a table's columns that are ignored because their words do not resemble the lemmas."""
    count: int | None = None
    has_fractional_counts: bool = False


def detect_layout(
    batches: Iterator[list[Row]], name: str, columns: str | None = None, is_tag: TagPredicate | None = None
) -> tuple[Layout, Iterator[list[Row]]]:
    """Return the layout of the first batch that has data, and the batches of rows below the header."""
    for batch in batches:
        first_rows = [row for row in batch if not is_blank(row[1])]
        if sample := _make_sample(first_rows, name):
            break
    else:
        return Layout(0, 1, 2), iter(())
    sample = join_header_rows(sample)
    layout: Layout | None
    if columns is not None:
        layout = _parse_layout(columns, sample, name)
    else:
        layout = _detect_header_layout(sample, name, is_tag)
    if layout and layout.header:
        data_rows, first_line = get_rows_below(sample, layout.header), layout.header[0] + 1
        if layout.tags:
            _check_table(layout, layout.header, data_rows, name)
    else:
        data_rows = sample[count_title_rows(sample, name, is_tag) :]
        first_line = data_rows[0][0]
    if layout is None:
        roles = find_headerless_roles(data_rows, name, is_tag)
        layout = replace(_make_list_layout(roles, tuple(roles["features"]), None), is_inferred=True)
    elif layout.tag is not None:
        layout = _complete_list(layout, data_rows)
    return layout, chain([[row for row in first_rows if row[0] >= first_line]], batches)


def is_comment(cells: list[str]) -> bool:
    """Return whether a row starts with `#` and a space. `#word` is a word."""
    return bool(cells) and _COMMENT.match(cells[0]) is not None


def _make_sample(rows: list[Row], name: str) -> list[Row]:
    """Return the first rows with trimmed cells, without comments other than a commented-out header."""
    sample: list[Row] = []
    for line_number, raw_cells in rows[:SAMPLE_ROW_COUNT]:
        if len(raw_cells) > MAX_COLUMNS:
            message = f"{len(raw_cells)} columns are past the limit of {MAX_COLUMNS}"
            raise LimitError(f"{name}:{line_number}: {message}")
        cells = [drop_invisible(cell).strip()[: MAX_TAG_LENGTH + 1] for cell in raw_cells]
        if not is_comment(cells) or (
            not sample and len(cells) > 1 and find_named_columns(cells[:1], "lemma tag")
        ):
            sample.append((line_number, cells))
    return sample


def _parse_layout(columns: str, sample: list[Row], name: str) -> Layout:
    """Return the layout that `columns` specifies. If it names headings, the header supplies other roles."""
    explicit, header = parse_columns(columns, sample, name)
    lexical = tuple(explicit.pop("features", ()))
    if not (header and "=" in columns):
        if not {"lemma", "tag"} <= explicit.keys():
            raise make_columns_error(columns)
        return _make_list_layout(explicit, lexical, header)
    if {"lemma", "form", "tag"} <= explicit.keys():
        return _make_list_layout(explicit, lexical, header)
    rows, assigned = get_rows_below(sample, header), {*lexical, *chain(*explicit.values())}
    headings = ["" if column in assigned else cell for column, cell in enumerate(header[1])]
    if not lexical and not {"lemma", "tag"} <= explicit.keys():
        lexical = _find_lexical_columns(headings, find_named_columns(headings, "feature"))
    roles = {role: [column] for role, column in find_roles(headings, explicit).items()} | explicit
    if "lemma" not in roles:
        raise make_missing_role_error(name, header, "lemma")
    (lemma_column,) = roles["lemma"]
    if "tag" not in explicit:
        roles = _add_category_columns(infer_missing_roles(roles, headings, rows), headings, rows)
    if "tag" in explicit or "tag" in roles and "form" in roles:
        return _make_list_layout(roles, lexical, header)
    if "form" in explicit:
        tags = {column: header[1][column] for column in explicit["form"]}
        return Layout(lemma_column, lexical=lexical, tags=tags, header=header)
    if table := _detect_table(header, rows, lemma_column, lexical, explicit.get("-", [])):
        return table
    if "tag" not in roles:
        raise make_missing_role_error(name, header, "tag")
    return _make_list_layout(roles, lexical, header)


def _find_lexical_columns(headings: list[str], excluded: Collection[int]) -> tuple[int, ...]:
    return tuple(sorted(set(find_named_columns(headings, LEXICAL_NAMES)) - set(excluded)))


def _make_list_layout(roles: Roles, lexical: tuple[int, ...], header: Row | None) -> Layout:
    tag_column, *extra_tag_columns = roles["tag"]
    assigned = {*lexical, *chain(*roles.values())}
    named_counts = (
        [c for c in find_named_columns(header[1], COUNT_NAMES) if c not in assigned] if header else []
    )
    return Layout(
        roles["lemma"][0],
        next(iter(roles.get("form", [])), None),
        tag_column,
        lexical,
        header=header,
        extra_tag_columns=tuple(extra_tag_columns),
        count=next(iter(roles.get("count", named_counts)), None),
    )


def _complete_list(layout: Layout, rows: list[Row]) -> Layout:
    """Return `layout` with the notation of its tags and counts. Counts such as `high` are remarks."""
    if layout.header and layout.tag is not None:
        layout = replace(layout, has_stem_glosses=has_stem_glosses(rows, layout.lemma, layout.tag))
    if layout.count is None:
        return layout
    counts = get_values(rows, layout.count)
    if counts and not any(character.isdigit() for count in counts for character in count):
        return replace(layout, count=None)
    return replace(layout, has_fractional_counts=has_fractions(counts))


def _add_category_columns(
    roles: Roles, headings: list[str], rows: list[Row], is_tag: TagPredicate | None = None
) -> Roles:
    """Return `roles` with the columns such as `person` that add information to the tag column.

    A column is redundant if the tag determines its value. Queries are too few to show that, so for them it is
    redundant if `is_tag` accepts their tags without it.
    """
    if "tag" not in roles:
        return roles
    tag_column, assigned = roles["tag"][0], set(chain(*roles.values()))
    tags = get_values(rows, tag_column)
    has_partial_tags = is_tag is not None and not any(is_known_tag(tag, is_tag) for tag in set(tags))
    columns = []
    for column in find_category_columns(headings, rows):
        pairs = {
            (cells[tag_column], "".join(cells[column : column + 1]))
            for _, cells in rows
            if cells[tag_column:]
        }
        if column not in assigned and (has_partial_tags or len(pairs) > len(dict(pairs))):
            columns.append(column)
    return roles | {"tag": roles["tag"] + columns}


def _detect_header_layout(sample: list[Row], name: str, is_tag: TagPredicate | None) -> Layout | None:
    """Return the layout under the first row that is a list's or a table's header, or None."""
    for row, _, rows in iterate_header_candidates(sample):
        line_number, cells = row
        named_roles, has_tag = find_roles(cells), contains_tag(cells)
        lexical = _find_lexical_columns(cells, named_roles.values())
        # A gloss column has the tags in a list, and the translations in a table.
        has_gloss = named_roles.get("tag") in find_named_columns(cells, "gloss")
        list_roles = named_roles.keys() - {"lemma"} - ({"tag"} if has_gloss else set())
        roles = {role: [column] for role, column in named_roles.items()}
        if "lemma" in roles and not has_tag and (len(roles) > 1 or not find_header(rows)):
            roles = infer_missing_roles(roles, cells, rows)
        if (has_tag or not list_roles and "form" not in roles) and (
            table := _detect_table(row, rows, named_roles.get("lemma"), lexical)
        ):
            return table
        if "lemma" in roles and "tag" in roles and ("form" in roles or not has_tag):
            for role, column in named_roles.items():
                if [cell.casefold() for cell in cells].count(cells[column].casefold()) > 1:
                    raise DataError(
                        f"{name}:{line_number}: two columns are headed {role}; "
                        'choose by position, as in columns="lemma,form,-,tag"'
                    )
            return _make_list_layout(_add_category_columns(roles, cells, rows, is_tag), lexical, row)
        if "form" in named_roles and len(named_roles) > 1 and not has_tag:
            raise make_missing_role_error(name, row, "tag" if "lemma" in named_roles else "lemma")
        if has_tag and len(find_filled_columns(cells)) > 1:
            break  # This row is data, and no header follows data.
    return None


def _detect_table(
    header: Row,
    rows: list[Row],
    lemma_column: int | None,
    lexical: tuple[int, ...],
    skipped: Collection[int] = (),
) -> Layout | None:
    """Return a table's layout if `header` has tags where `rows` have words, and otherwise None."""
    cells, filled_columns = header[1], find_filled_columns(header[1])
    remarks = set(find_named_columns(cells, REMARK_NAMES))
    excluded = {lemma_column, *lexical, *skipped, *remarks}
    excluded |= {c for c in filled_columns if score_tag(cells[c]) < 2 and is_numeric_column(rows, c)}
    tags = {column: cells[column] for column in filled_columns if column not in excluded}
    if lemma_column is None and (lemma_column := _find_table_lemma(cells, rows, tags, excluded)) is None:
        return None
    tags.pop(lemma_column, None)
    if abbreviations := [c for c in find_named_columns(cells, ABBREVIATION_NAMES) if c not in skipped]:
        tags |= {column: cells[column] for column in find_form_columns(rows, lemma_column, abbreviations)}
    if not tags or not rows:
        return None
    if any(
        score_tags(get_values(rows, c)) > 1
        for c in [lemma_column, *tags, *find_named_columns(cells, "gloss")]
    ):
        return None
    if not contains_tag(cells):  # A heading such as `past` could also be a title or a data cell.
        for _, lower in rows[:MAX_TITLE_ROWS]:
            if len(find_roles(lower)) > 1 or contains_tag(
                [c for i, c in enumerate(lower) if i not in excluded]
            ):
                return None
        if any(tag in get_values(rows, column) for column, tag in tags.items()):
            return None
    ignored = _find_dissimilar_columns(rows, lemma_column, tags)
    return Layout(
        lemma_column,
        lexical=lexical,
        tags={column: tags[column] for column in sorted(tags) if column not in ignored},
        header=header,
        ignored_headings=tuple(tags[column] for column in ignored),
    )


def _find_table_lemma(
    cells: list[str], rows: list[Row], tags: dict[int, str], excluded: Container[int | None]
) -> int | None:
    """Return the column before the tags, or else the first column that other columns resemble."""
    first_tag_column = min((column for column, tag in tags.items() if score_tag(tag)), default=0)
    column = next((c for c in range(first_tag_column) if c not in excluded and get_values(rows, c)), None)
    if column is not None and sum(score_tag(tag) > 1 for c, tag in tags.items() if c != column) >= 2:
        return column
    if contains_tag(cells) and len(tags) < 2 or not any(map(score_tag, tags.values())):
        return None
    if any(score_tags(get_values(rows, c)) >= 0.5 for c in tags):
        return None
    return next((c for c in list(tags)[:3] if find_form_columns(rows, c, tags)), None)


def _find_dissimilar_columns(rows: list[Row], lemma_column: int, tags: dict[int, str]) -> list[int]:
    """Return the columns whose words do not resemble the lemmas, provided that other columns' words do."""
    candidates = [
        column
        for column, tag in tags.items()
        if not score_tag(tag) and len(dict(get_value_pairs(rows, lemma_column, column))) >= MIN_LEMMA_COUNT
    ]
    form_columns = find_form_columns(rows, lemma_column, tags) if candidates else []
    return [column for column in candidates if form_columns and column not in form_columns]


def _check_table(layout: Layout, header: Row, rows: list[Row], name: str) -> None:
    """Raise `DataError` if two columns have the same tag, or a column of forms has no heading."""
    line_number, headings = header
    columns_by_key: dict[str, int] = {}
    for column, tag in layout.tags.items():
        with locate_errors(name, line_number):
            if (first := columns_by_key.setdefault(make_tag_key(tag), column)) != column:
                raise DataError(
                    f"columns {first + 1} ({headings[first]}) and {column + 1} ({tag}) are the same tag; "
                    "rename one, and nest features that belong together, as in SBJ(1,SG);OBJ(3,PL)"
                )
    width = max((len(cells) for _, cells in rows), default=0)
    unheaded = [column for column in range(width) if not any(headings[column : column + 1])]
    if unheaded and (columns := find_form_columns(rows, layout.lemma, unheaded)):
        raise DataError(
            f"{name}:{line_number}: column {columns[0] + 1} has forms but no heading; give it a tag"
        )
