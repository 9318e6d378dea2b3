"""Conversion of data frames, dictionaries and tuples to validated rows."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from itertools import chain
from typing import Any

from morphlattice.formats.columns import COUNT_NAMES, LEXICAL_NAMES, ROLE_NAMES, find_named_columns
from morphlattice.formats.rows import is_blank
from morphlattice.formats.table_cells import format_lexical_features
from morphlattice.fst.alphabet.tags import strip_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError

type RowSource = Iterable[Any]
"""A pandas or Polars data frame, a dictionary of columns, or an iterable of dictionaries or tuples."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_TRIPLE_FIELDS = ("lemma", "form", "tag")


def coerce_triples(rows: RowSource, *, allow_empty_form: bool = False) -> list[Triple]:
    """Return `rows` as trimmed triples. Raise `DataError` with the number of the first invalid row."""
    return coerce_counted_triples(rows, allow_empty_form=allow_empty_form)[0]


def coerce_counted_triples(
    rows: RowSource, errors: dict[str, DataError] | None = None, *, allow_empty_form: bool = False
) -> tuple[list[Triple], list[float] | None]:
    """Return the triples, and their counts if the rows have a count or frequency field.

    If `errors` is not None, an invalid row is recorded in it and skipped.
    """
    triples, counts, has_counts = [], [], False
    for number, (values, raw_count) in enumerate(_select_fields(rows, _TRIPLE_FIELDS), 1):
        try:
            if allow_empty_form and isinstance(values, list | tuple) and any(map(_is_absent, values[1:2])):
                values = [values[0], "", *values[2:]]
            lemma, form, tag = _trim_values(values, number, _TRIPLE_FIELDS)
            if not (lemma.isalpha() and form.isalpha()) and (
                is_blank([lemma]) or (is_blank([form]) and not allow_empty_form)
            ):
                raise DataError(f"row {number} has an empty lemma or form: {values!r:.80}")
            counts.append(0 if raw_count is None else _coerce_count(raw_count, number))
        except DataError as error:
            if errors is None:
                raise
            errors[str(number)] = error
            continue
        triples.append(Triple(lemma, form, tag))
        has_counts |= raw_count is not None
    return triples, counts if has_counts else None


def coerce_pairs(rows: RowSource, fields: tuple[str, str] = ("lemma", "tag")) -> list[tuple[str, str]]:
    """Return the two trimmed `fields` of each row. Raise `DataError` for a value that is not a string."""
    pairs = []
    for number, (values, _) in enumerate(_select_fields(rows, fields), 1):
        first, second = _trim_values(values, number, fields)
        pairs.append((first, second))
    return pairs


def _trim_values(values: Any, number: int, fields: Sequence[str]) -> list[str]:
    try:
        texts = [] if isinstance(values, str | Set) else [strip_word(str.__str__(value)) for value in values]
    except TypeError:
        texts = []
    if len(texts) != len(fields):
        raise DataError(f"row {number} is not {len(fields)} strings ({', '.join(fields)}): {values!r:.80}")
    if not (text := "".join(texts)).isprintable() and _SURROGATE.search(text):
        raise DataError(f"row {number} holds bytes that are not text: {values!r:.80}")
    return texts


def _coerce_count(value: Any, number: int) -> float:
    if _is_missing(value):
        return 0
    try:
        if 0 <= (count := float(value)) < math.inf:
            return count
    except TypeError, ValueError:
        pass
    raise DataError(f"row {number} has the count {value!r:.40}, expected a non-negative number")


def _is_absent(value: Any) -> bool:
    return not isinstance(value, str) and _is_missing(value)


def _is_missing(value: Any) -> bool:
    """Return whether `value` is None, an empty string, NaN or pandas' NA."""
    return value is None or str(value) in ("", "nan", "<NA>")


def _select_fields(rows: RowSource, fields: tuple[str, ...]) -> Iterator[tuple[Any, Any]]:
    """Yield each row's values for `fields`, and its count or None."""
    for number, row in enumerate(_iterate_records(rows), 1):
        if type(row) is tuple or type(row) is Triple:
            yield row, None
            continue
        record = row._asdict() if hasattr(row, "_asdict") else row
        if not isinstance(record, Mapping):
            yield row, None
            continue
        keys, lexical_keys, count_key = _match_keys(tuple(record), fields)
        if not keys:
            if record is row and not all(isinstance(key, int) for key in record):
                names = ", ".join(map(str, record))
                raise DataError(f"row {number} has the fields {names:.80}, expected {', '.join(fields)}")
            yield tuple(record.values()), None
            continue
        values = [record[key] for key in keys]
        lexical_values = [str(record[key]) for key in lexical_keys if not _is_missing(record[key])]
        if lexical_values and fields[-1] == "tag" and isinstance(values[-1], str):
            values[-1] = f"{values[-1].rstrip('; ')};{format_lexical_features(lexical_values)}"
        yield values, record.get(count_key) if count_key else None


def _iterate_records(rows: Any) -> Iterator[Any]:
    """Return an iterator over rows, in which the rows of a column-oriented source are dictionaries."""
    if hasattr(rows, "columns") and not isinstance(rows, Mapping):
        if len(set(rows.columns)) != len(rows.columns):
            raise DataError("the data frame has duplicate column names")
        rows = {name: rows[name] for name in rows.columns}
    if isinstance(rows, str | bytes) or not isinstance(rows, Iterable):
        raise DataError(f"expected an iterable of rows or a data frame, not {rows!r:.80}")
    if not isinstance(rows, Mapping):
        return iter(rows)
    if any(isinstance(column, str | Mapping) or not hasattr(column, "__len__") for column in rows.values()):
        raise DataError(f"expected a list of rows or a dictionary of columns, not {rows!r:.80}")
    if len(set(map(len, rows.values()))) > 1:
        raise DataError("the columns have different lengths")
    return (dict(zip(rows, values)) for values in zip(*rows.values()))


@lru_cache(maxsize=64)
def _match_keys(keys: tuple[Any, ...], fields: tuple[str, ...]) -> tuple[list[Any], list[Any], Any]:
    """Return the keys of `fields` (none if one is missing), the lexical features' keys, and the count's."""
    headings = list(map(str, keys))
    indices: list[int] = []
    for field in fields:
        matches = [index for index in find_named_columns(headings, ROLE_NAMES[field]) if index not in indices]
        if not matches:
            return [], [], None
        indices.append(matches[0])
    lexical_keys = [keys[i] for i in sorted(set(find_named_columns(headings, LEXICAL_NAMES)) - set(indices))]
    count_key = next(chain((keys[index] for index in find_named_columns(headings, COUNT_NAMES)), [None]))
    return [keys[index] for index in indices], lexical_keys, count_key
