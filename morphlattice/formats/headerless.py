"""The title rows and column roles of a list that has no recognised header."""

import re
import warnings
from collections import Counter
from os.path import commonprefix
from statistics import median_high

from morphlattice.formats.column_detection import MAX_TITLE_ROWS, NON_TAG_NAMES, Roles
from morphlattice.formats.columns import (
    CATEGORY_NAMES,
    ROLE_NAMES,
    TagPredicate,
    find_filled_columns,
    find_named_columns,
    format_headings,
    get_values,
    is_known_tag,
    score_tag,
    score_tags,
)
from morphlattice.formats.rows import Row
from morphlattice.fst.errors import DataError, SkippedDataWarning

_GENDER = re.compile(r"[MFNC]|MASC(ULINE)?|FEM(ININE)?|NEUT(ER)?|ANIM(ATE)?|INAN(IMATE)?|BANTU\d+", re.I)
_HEADING_NAMES = f"{NON_TAG_NAMES} {CATEGORY_NAMES} {ROLE_NAMES['form']} {ROLE_NAMES['tag']}"


def count_title_rows(sample: list[Row], name: str, is_tag: TagPredicate | None) -> int:
    """Return the number of leading rows that are narrower than the data and have no tag, and warn of them.

    A row of lower-case words is not a title: it is more likely an incomplete data row.
    """
    data_width = median_high(len(find_filled_columns(cells)) for _, cells in sample[-MAX_TITLE_ROWS:])
    data_width = max(data_width, min(3, len(find_filled_columns(sample[-1][1]))))
    title_count = 0
    for _, cells in sample[:MAX_TITLE_ROWS]:
        values = list(filter(None, cells))
        if (
            len(values) >= data_width
            or all(value.isalpha() and value.islower() for value in values)
            or any(score_tag(value) or is_known_tag(value, is_tag) for value in values[1:])
            or re.search(r"[A-Z0-9];[A-Z0-9]", values[0])
        ):
            break
        title_count += 1
    if titles := [row for row in sample[:title_count] if not row[1][0].startswith("#")]:
        line_number, cells = titles[0]
        message = f"{name}:{line_number}: skipped {len(titles)} title row(s), from {format_headings(cells)!r}"
        warnings.warn(message, SkippedDataWarning, stacklevel=2)
    return title_count


def find_headerless_roles(sample: list[Row], name: str, is_tag: TagPredicate | None) -> Roles:
    """Return the roles of a list whose lemma comes first and whose tag comes second or third."""
    lemma = min(find_filled_columns(cells)[0] for _, cells in sample)
    second, third = lemma + 1, lemma + 2
    width = max(third, *(find_filled_columns(cells)[-1] for _, cells in sample)) + 1
    values = [get_values(sample, column) for column in range(width)]
    scores = [score_tags(column_values, is_tag) for column_values in values]
    location, first_cells = f"{name}:{sample[0][0]}", sample[0][1]
    heading_count = len(set(find_named_columns(first_cells, _HEADING_NAMES)))
    if (
        heading_count > 1
        and not any(score_tag(cell) > 1 or is_known_tag(cell, is_tag) for cell in first_cells)
        and not any(
            cell in get_values(sample[1:], column)
            for column, cell in enumerate(first_cells)
            if column > lemma
        )
    ):
        problem = f"the roles of the header's columns are unclear ({format_headings(first_cells)})"
        raise _make_ambiguity_error(location, problem, "lemma=HEADING,form=HEADING,tag=HEADING")
    if any(values[second:]) and max(scores) >= 1.5 and max(scores[second], scores[third]) < 0.5:
        problem = f"the tags seem to be in column {scores.index(max(scores)) + 1}"
        raise _make_ambiguity_error(location, problem, "tag,lemma,form", "-,lemma,form,tag")
    if not values[second] or not values[third]:
        tag = third if values[third] else second
    elif abs(scores[second] - scores[third]) >= 0.5:
        tag = max(second, third, key=scores.__getitem__)
    else:  # Tags recur, and forms seldom do.
        type_token_ratios = {c: len(set(values[c])) / len(values[c]) for c in (second, third)}
        tag = min(type_token_ratios, key=type_token_ratios.__getitem__)
        if 1.5 * type_token_ratios[tag] > max(type_token_ratios.values()):
            problem = "cannot tell which column has the tags"
            raise _make_ambiguity_error(location, problem, "lemma,form,tag", "lemma,tag,form")
    form = second + third - tag
    words = [first_cells[column] for column in (lemma, form) if column < len(first_cells)]
    if _may_be_header(values[tag], words) and not is_known_tag(values[tag][0], is_tag):
        problem = f"{values[tag][0]!r} may be a header or a tag"
        by_heading = f"lemma=HEADING,form=HEADING,tag={values[tag][0]}"
        raise _make_ambiguity_error(location, problem, by_heading, "lemma,form,tag")
    lexical = []
    for column in range(tag + 1, width):
        if values[column] and all(map(_GENDER.fullmatch, values[column])):
            lexical.append(column)
        elif column > third and (scores[column] >= 1 or _splits_cells(sample, [lemma, tag], form, column)):
            problem = f"column {column + 1} may hold more features or something else"
            raise _make_ambiguity_error(location, problem, "lemma,form,tag,features", "lemma,form,tag,-")
    return {"lemma": [lemma], "form": [] if form in lexical else [form], "tag": [tag], "features": lexical}


def _may_be_header(tags: list[str], first_words: list[str]) -> bool:
    """Return whether the first tag is unique and unlike the other tags, as a heading would be."""
    if len(tags) < 3 or tags[0] in tags[1:] or score_tag(tags[0]) > 1:
        return False
    other_counts = Counter(tags[1:])
    min_score = min(map(score_tag, other_counts))
    if len(first_words) == 2 and len(commonprefix(first_words)) > 1:
        return len(tags) > 3 and tags[0].istitle() and not score_tag(tags[0]) and min_score > 0
    if score_tag(tags[0]) and len(first_words) < 2:
        return False
    other_tags_recur = len(tags) > 5 and min(other_counts.values()) > 2
    return min_score > score_tag(tags[0]) or (other_tags_recur and not score_tag(tags[0]))


def _splits_cells(sample: list[Row], key_columns: list[int], form_column: int, column: int) -> bool:
    """Return whether most (lemma, tag) pairs have several forms, which a few values of `column` separate."""
    rows = [cells for _, cells in sample if len(cells) > column]
    forms = {(*(cells[c] for c in key_columns), cells[form_column]) for cells in rows}
    is_categorical = 1 < len({cells[column] for cells in rows}) <= len(rows) // 3
    return is_categorical and len(forms) > 1.5 * len({form[:-1] for form in forms})


def _make_ambiguity_error(location: str, problem: str, *examples: str) -> DataError:
    alternatives = " or ".join(f'columns="{example}"' for example in examples)
    return DataError(f"{location}: {problem}; specify the columns, as in {alternatives}")
