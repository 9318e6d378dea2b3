"""Checks of a whole training file for misreads that no single row shows."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

from morphlattice.formats.column_detection import NON_TAG_NAMES, find_category_columns
from morphlattice.formats.columns import (
    MEANING_NAMES,
    MIN_LEMMA_COUNT,
    find_filled_columns,
    find_form_columns,
    find_named_columns,
    format_headings,
    get_values,
)
from morphlattice.formats.layout import SAMPLE_ROW_COUNT, Layout
from morphlattice.formats.paradigm_cells import ParadigmCell, iterate_cells
from morphlattice.formats.rows import Row
from morphlattice.formats.table_cells import find_annotated_forms, is_unfilled, parse_forms
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, SkippedDataWarning

_PERSON = re.compile(r"(?<![A-Z0-9])[0-4](?![0-9])")
_NUMBER = re.compile(r"(?<![A-Z])(?:SG|DU|PL)(?![A-Z])")


def check_dataset(
    triples: Sequence[Triple], rows: list[Row], layout: Layout, name: str, columns: str | None
) -> None:
    """Raise `DataError` if the lemmas are identifiers or distinct cells are merged.

    A role that `columns` assigns is not questioned. `rows` may be empty if the layout has no unused column.
    """
    explicit_roles = re.findall(r"(?:^|,)\s*(\w+)", (columns or "").lower())
    check_lemmas(triples, name, is_explicit="lemma" in explicit_roles)
    _check_agreement_order(triples, name)
    if "tag" not in explicit_roles:
        _check_unused_columns(rows, layout, name, is_form_explicit="form" in explicit_roles)


def check_lemmas(triples: Sequence[Triple], name: str | None, *, is_explicit: bool) -> None:
    """Raise if the lemmas are identifiers, unless `is_explicit`. Warn if they share no letter with forms.

    `name` is the file's name, or None for Python rows.
    """
    forms = {lemma: form for lemma, form, _ in triples[:: len(triples) // SAMPLE_ROW_COUNT + 1]}
    identifier_count = sum(
        bool(re.search("[0-9]", a)) and not re.search("[0-9]", b) for a, b in forms.items()
    )
    disjoint_count = sum(set(lemma.lower()).isdisjoint(form.lower()) for lemma, form in forms.items())
    are_identifiers = len(forms) > 2 and identifier_count > 0.8 * len(forms)
    message = f"the lemmas, such as {triples[0].lemma!r} for {triples[0].form!r}, seem to be identifiers; "
    if name is None:
        message += "pass citation forms as lemmas"
    else:
        message = f'{name}: {message}name the column of citation forms, as in columns="lemma=HEADING"'
    if are_identifiers and not is_explicit:
        raise DataError(message)
    if are_identifiers or (len(forms) >= MIN_LEMMA_COUNT and disjoint_count > 0.8 * len(forms)):
        warnings.warn(message, stacklevel=2)


def _check_agreement_order(triples: Sequence[Triple], name: str) -> None:
    """Raise if a lemma has different forms for tags such as `1sg.3pl` and `3pl.1sg`, which have one key."""
    orders: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for tag in set(map(itemgetter(2), triples)):
        orders[make_tag_key(tag)][tag] = (*_PERSON.findall(tag.upper()), *_NUMBER.findall(tag.upper()))
    tag_orders = {t: o for tags in orders.values() if len(set(tags.values())) > 1 for t, o in tags.items()}
    first_rows: dict[tuple[str, str], Triple] = {}
    for row in (row for row in triples if row.tag in tag_orders) if tag_orders else ():
        first = first_rows.setdefault((row.lemma, make_tag_key(row.tag)), row)
        if first.form != row.form and tag_orders[first.tag] != tag_orders[row.tag]:
            raise DataError(
                f"{name}: {first.tag} ({first.form}) and {row.tag} ({row.form}) are the same tag, since the "
                "order of features does not count; nest them, as in SBJ(1,SG);OBJ(3,PL)"
            )


def find_unused_columns(layout: Layout) -> list[int]:
    """Return the headed columns that have no role in `layout`."""
    used = {layout.lemma, layout.form, layout.tag, layout.count, *layout.extra_tag_columns, *layout.lexical}
    headings = layout.header[1] if layout.header else []
    return [column for column in find_filled_columns(headings) if column not in used | layout.tags.keys()]


def _check_unused_columns(rows: list[Row], layout: Layout, name: str, *, is_form_explicit: bool) -> None:
    """Raise if an unused column of a list distinguishes paradigm cells. Warn if one contains forms."""
    header_line, headings = layout.header or (0, [])
    remarks, categories = find_named_columns(headings, NON_TAG_NAMES), find_category_columns(headings, rows)
    columns = [column for column in find_unused_columns(layout) if column not in remarks]
    if layout.tag is None or not columns:
        return
    if not is_form_explicit and (
        form_columns := find_form_columns(rows[:SAMPLE_ROW_COUNT], layout.lemma, columns)
    ):
        ignored = format_headings([headings[column] for column in form_columns])
        message = f'{name}: ignored the forms under {ignored}; choose a column with columns="form=HEADING"'
        warnings.warn(message, SkippedDataWarning, stacklevel=2)
    columns = [c for c in columns if c in categories or 1 < len(set(get_values(rows, c))) <= len(rows) // 3]
    if not columns:
        return
    cells = [cell for cell in iterate_cells(rows, layout) if not is_unfilled(cell.text)]
    cell_count = len({(cell.lemma, cell.tag) for cell in cells})
    if len({(cell.lemma, cell.tag, cell.text) for cell in cells}) == cell_count:
        return
    for column in columns:
        split_count = len({(cell.lemma, cell.tag, *cell.row[column : column + 1]) for cell in cells})
        if split_count > cell_count * (1 if column in categories else 1.3):
            tag, heading = headings[layout.tag], headings[column]
            raise DataError(
                f"{name}:{header_line}: rows with one lemma and tag differ under {heading!r}; pass "
                f'columns="tag={tag},tag={heading}" to add it to the tag, or columns="tag={tag}" to ignore it'
            )


def group_homonyms(cells: Sequence[ParadigmCell], layout: Layout) -> list[list[list[ParadigmCell]]]:
    """Return the cells of each lexeme, for each lemma that has several lexemes.

    A lexeme is a row in a table, and a meaning in a list. Lexical features already distinguish lexemes.
    """
    headings = layout.header[1] if layout.header else []
    meaning_columns = [
        c for c in find_named_columns(headings, MEANING_NAMES) if c in find_unused_columns(layout)
    ]
    lexemes: defaultdict[tuple[str, ...], defaultdict[object, list[ParadigmCell]]]
    lexemes = defaultdict(lambda: defaultdict(list))
    for cell in cells if layout.tags or meaning_columns else ():
        lemma_key = cell.lemma.strip(), *_get_cells(cell.row, layout.lexical)
        lexemes[lemma_key][cell.line_number if layout.tags else _get_cells(cell.row, meaning_columns)].append(
            cell
        )
    groups = (list(by_lexeme.values()) for by_lexeme in lexemes.values() if len(by_lexeme) > 1)
    return [
        group
        for group in groups
        if _have_conflicting_forms(group)
        or (layout.tags and _have_different_meanings(group, meaning_columns))
    ]


def _get_cells(row: list[str], columns: Sequence[int]) -> tuple[str, ...]:
    return tuple("".join(row[column : column + 1]).strip().casefold() for column in columns)


def _have_different_meanings(lexemes: list[list[ParadigmCell]], meaning_columns: list[int]) -> bool:
    return len(set(filter(any, (_get_cells(cells[0].row, meaning_columns) for cells in lexemes)))) > 1


def _have_conflicting_forms(lexemes: list[list[ParadigmCell]]) -> bool:
    forms_by_tag: dict[str, frozenset[str]] = {}
    for cells in lexemes:
        lexeme_forms: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        for cell in cells:
            lexeme_forms[cell.tag] |= frozenset(parse_forms(cell.text, cell.lemma, in_table=True))
        if any(forms and forms_by_tag.setdefault(tag, forms) != forms for tag, forms in lexeme_forms.items()):
            return True
    return False


def check_homonyms(rows: list[Row], layout: Layout, name: str) -> None:
    """Raise if merging a table's homonyms would give one of them the other's form. Otherwise warn of them."""
    if not layout.tags or len(set(lemmas := get_values(rows, layout.lemma))) == len(lemmas):
        return
    groups = group_homonyms(list(iterate_cells(rows, layout)), layout)
    advice = "distinguish homonyms in a column headed class, or put variants in one cell"
    for lexemes in filter(_have_conflicting_forms, groups):
        if len({tuple(is_unfilled(cell.text) for cell in cells) for cells in lexemes}) > 1:
            raise DataError(
                f"{_describe_homonyms(lexemes, name)}, and one would fill the other's gap; {advice}"
            )
    if conflicts := list(filter(_have_conflicting_forms, groups)):
        message = f"{_describe_homonyms(conflicts[0], name)}; lemmas whose rows are read as variants"
        warnings.warn(f"{message}: {len(conflicts)}; {advice}", stacklevel=2)


def _describe_homonyms(lexemes: list[list[ParadigmCell]], name: str) -> str:
    first, second = lexemes[0][0], lexemes[1][0]
    location = f"{name}:{second.line_number}"
    return f"{location}: {first.lemma.strip()!r} has different forms on line {first.line_number}"


def warn_of_ignored_text(triples: Sequence[Triple], layout: Layout, name: str) -> None:
    """Warn of a table's ignored columns, and of annotations that are read as part of a form."""
    if layout.ignored_headings:
        message = (
            f"{name}: left out the columns {format_headings(list(layout.ignored_headings))}, whose words are "
            "unlike their lemmas; head a column in capitals to keep it"
        )
        warnings.warn(message, SkippedDataWarning, stacklevel=2)
    if layout.header and (forms := find_annotated_forms(triples)):
        message = (
            f"{name}: forms that differ from their lemmas by a mark or a capital are taken as typed: "
            f"{len(forms)}, such as {', '.join(map(repr, forms[:5]))}"
        )
        warnings.warn(message, stacklevel=2)
