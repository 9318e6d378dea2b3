"""Finding a file's header, and the roles that its headings or the `columns` parameter give to columns.

`layout` applies this to lists and paradigm tables, and `nonce_words.item_columns` to wug experiments.
"""

from collections.abc import Callable, Container, Iterator
from itertools import chain, zip_longest

from morphlattice.formats.columns import (
    CATEGORY_NAMES,
    LEXICAL_NAMES,
    MIN_LEMMA_COUNT,
    REMARK_NAMES,
    ROLE_NAMES,
    contains_tag,
    find_filled_columns,
    find_form_columns,
    find_named_columns,
    format_headings,
    get_value_pairs,
    get_values,
    has_stem_glosses,
    is_numeric_column,
    score_tag,
    score_tags,
)
from morphlattice.formats.rows import Row
from morphlattice.fst.errors import DataError

type Roles = dict[str, list[int]]
"""The column indices of each role."""

MAX_TITLE_ROWS = 30
NON_TAG_NAMES = f"{ROLE_NAMES['lemma']} {REMARK_NAMES} {LEXICAL_NAMES}"


def iterate_header_candidates(sample: list[Row]) -> Iterator[tuple[Row, list[Row], list[Row]]]:
    """Yield each row that is early enough to be the header, with the rows above it and the rows below it."""
    for index, row in enumerate(sample[:MAX_TITLE_ROWS]):
        yield row, sample[:index], sample[index + 1 :]


def names_several_roles(row: Row, *_: list[Row]) -> bool:
    """Return whether `row` has the headings of at least two roles, and no tag."""
    return len(find_roles(row[1])) > 1 and not contains_tag(row[1])


def find_header(
    sample: list[Row], is_header: Callable[[Row, list[Row], list[Row]], bool] = names_several_roles
) -> Row | None:
    """Return the widest candidate that `is_header(row, above, below)` accepts. Narrower ones are titles."""
    headers = (candidate[0] for candidate in iterate_header_candidates(sample) if is_header(*candidate))
    return max(headers, key=lambda row: len(find_filled_columns(row[1])), default=None)


def get_rows_below(sample: list[Row], header: Row) -> list[Row]:
    """Return the rows that follow `header`."""
    return [row for row in sample if row[0] > header[0]]


def join_header_rows(sample: list[Row]) -> list[Row]:
    """Return `sample` with a table's multi-row header, such as tenses above persons, as one row."""
    if contains_tag(sample[-1][1]):
        return sample
    for index in reversed(range(min(MAX_TITLE_ROWS, len(sample) - 2))):
        if _is_subheader(sample[index][1], sample[index + 1][1], sample[-1][1]):
            sample = [*sample[:index], _join_two_rows(sample[index], sample[index + 1]), *sample[index + 2 :]]
    return sample


def _is_subheader(upper: list[str], lower: list[str], data_row: list[str]) -> bool:
    """Return whether the headings in `lower` subdivide those in `upper`."""
    named_columns = find_named_columns(upper, ROLE_NAMES["lemma"])[:1] or find_named_columns(lower, "lemma")
    column = next(iter(named_columns or find_filled_columns(data_row)), 0)
    upper_corner, lower_corner = ("".join(cells[column : column + 1]) for cells in (upper, lower))
    groups = (upper + [""] * len(lower))[column + 1 : len(lower)]
    values = [cell for cell in lower[column + 1 :] if cell]
    if upper == lower or not values or not any(groups) or len(find_roles(lower)) > 1:
        return False
    if upper_corner and not (named_columns and lower_corner in ("", upper_corner)):
        return False
    has_repeats = len(set(values)) < len(values) and len(set(filter(None, groups))) < len(groups)
    if not has_repeats:  # `upper` may be a title.
        return all(map(score_tag, filter(None, groups))) and score_tags(values) >= 1
    return score_tags(values) >= 1 or (has_repeats and 2 <= len(set(values)) <= len(values) // 2)


def _join_two_rows(upper: Row, lower: Row) -> Row:
    """Return one header for two rows. An upper heading spans the columns up to the next upper heading."""
    headings, group = [], ""
    for upper_heading, lower_heading in zip_longest(upper[1], lower[1], fillvalue=""):
        group = upper_heading or group
        if not lower_heading or lower_heading == upper_heading:
            headings.append(upper_heading)
            group = ""
        elif not group or (
            not lower_heading.isupper() and find_named_columns([lower_heading], NON_TAG_NAMES)
        ):
            headings.append(lower_heading)
        else:
            headings.append(f"{group};{lower_heading}")
    return lower[0], headings


def parse_columns(columns: str, sample: list[Row], name: str) -> tuple[Roles, Row | None]:
    """Return the roles that the `columns` parameter assigns, by position or by heading, and the header."""
    entries = [[part.strip() for part in entry.split("=", 1)] for entry in columns.split(",")]
    role_names = [entry[0].lower() for entry in entries]
    if (
        not set(role_names) <= {*ROLE_NAMES, "features", "count", "-", ""}
        or max(map(role_names.count, ("lemma", "form", "count"))) > 1
        or len({len(entry) for entry in entries}) > 1
    ):
        raise make_columns_error(columns)
    if len(entries[0]) == 1:
        indices, header = list(range(len(entries))), find_header(sample)
    else:
        requested = [entry[1].casefold() for entry in entries]
        header = next((row for row in sample if set(requested) <= set(map(str.casefold, row[1]))), None)
        if header is None:
            widest = find_header(sample, lambda *_: True) or (0, [])
            raise DataError(
                f'{name}: no row has the headings in columns="{columns}"; it has {format_headings(widest[1])}'
            )
        indices = [list(map(str.casefold, header[1])).index(heading) for heading in requested]
    roles: Roles = {}
    for role, index in zip(role_names, indices):
        roles.setdefault(role, []).append(index)
    return roles, header


def make_columns_error(columns: str) -> DataError:
    """Return the error for an invalid value of `columns`."""
    return DataError(
        f'columns="{columns}": list the lemma and the tag, with form, features, count or - for other '
        "columns, as in lemma,tag,form or, by heading, lemma=Verb,form=Past,tag=Gloss"
    )


def make_missing_role_error(name: str, header: Row, role: str) -> DataError:
    """Return the error for a header in which no column has `role`."""
    return DataError(
        f"{name}:{header[0]}: the header names no {role} column; "
        f'pass columns="{role}=HEADING" with one of: {format_headings(header[1])}'
    )


def find_roles(cells: list[str], assigned_roles: Container[str] = ()) -> dict[str, int]:
    """Return the column of each role that has a known heading in `cells`, except `assigned_roles`."""
    roles: dict[str, int] = {}
    for role, names in ROLE_NAMES.items():
        candidates = [column for column in find_named_columns(cells, names) if column not in roles.values()]
        if role == "lemma" and not find_named_columns(cells, "target"):
            # Except as the first column, `source` is a bibliographic reference.
            sources, identifiers = find_named_columns(cells, "source"), find_named_columns(cells, "id no")
            first_column = min(set(find_filled_columns(cells)) - set(identifiers), default=0)
            candidates = [column for column in candidates if column not in sources or column <= first_column]
        if candidates and role not in assigned_roles:
            roles[role] = candidates[0]
    return roles


def infer_missing_roles(roles: Roles, cells: list[str], rows: list[Row]) -> Roles:
    """Return `roles` with a list's tag and form columns added, if their cells allow only one choice."""
    (lemma_column,), tag_columns = roles["lemma"], roles.get("tag", [])
    assigned = {*chain(*roles.values()), *find_named_columns(cells, f"{REMARK_NAMES} {LEXICAL_NAMES}")}
    candidates = [
        c for c in find_filled_columns(cells) if c not in assigned and cells[c] not in get_values(rows, c)
    ]
    gloss_columns = set(tag_columns[:1]).intersection(find_named_columns(cells, "gloss"))
    if gloss_columns and _has_translations(rows, lemma_column, tag_columns[0]):
        if len(dict(get_value_pairs(rows, lemma_column, tag_columns[0]))) >= MIN_LEMMA_COUNT:
            roles = {role: indices for role, indices in roles.items() if role != "tag"}
        tag_columns = []
    tag_columns = tag_columns or _find_tag_columns(cells, rows, lemma_column, candidates, "form" in roles)
    if not tag_columns:
        return roles
    candidates = [column for column in candidates if column not in tag_columns]
    form_columns = roles.get("form") or find_form_columns(rows, lemma_column, candidates)
    if len(form_columns) > 1:
        return roles
    return roles | {"tag": tag_columns} | ({"form": form_columns} if form_columns else {})


def find_category_columns(cells: list[str], rows: list[Row]) -> list[int]:
    """Return the non-empty columns headed person, tense and so on. A numeric `number` is a row number."""
    row_numbers = [
        column for column in find_named_columns(cells, "number") if is_numeric_column(rows, column)
    ]
    columns = find_named_columns(cells, CATEGORY_NAMES)
    return sorted(column for column in columns if column not in row_numbers and get_values(rows, column))


def _score_tag_column(rows: list[Row], lemma_column: int, column: int) -> float:
    return 3 if has_stem_glosses(rows, lemma_column, column) else score_tags(get_values(rows, column))


def _has_translations(rows: list[Row], lemma_column: int, column: int) -> bool:
    """Return whether the values of `column` are specific to lemmas, as translations are and tags are not."""
    pairs = set(get_value_pairs(rows, lemma_column, column))
    is_specific = len({gloss for _, gloss in pairs}) > 0.8 * len(pairs)
    return is_specific and _score_tag_column(rows, lemma_column, column) < 0.5


def _find_tag_columns(
    cells: list[str], rows: list[Row], lemma_column: int, candidates: list[int], is_list: bool
) -> list[int]:
    """Return the category columns and at most one column of tags, if together they distinguish the rows."""
    categories = [column for column in find_category_columns(cells, rows) if column in candidates]
    scores = {c: _score_tag_column(rows, lemma_column, c) for c in candidates if c not in categories}
    others = [c for c in scores if scores[c] >= 1.5] or [
        c for c in scores if is_list and scores[c] >= 0.5 and not "".join(get_values(rows, c)).isupper()
    ]
    tag_columns = sorted(categories + others)
    keys = [tuple(row[c] for c in [lemma_column, *tag_columns] if c < len(row)) for _, row in rows]
    return tag_columns if len(others) <= 1 and len(set(keys)) > 0.6 * len(keys) else []
