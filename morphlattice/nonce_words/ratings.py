"""The files of a wug experiment: items with speakers' ratings, or with a model's scores."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isfinite, nan
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from morphlattice.formats.columns import TagPredicate, find_filled_columns, format_headings, is_numeric_column
from morphlattice.formats.layout import Layout, is_comment
from morphlattice.formats.rows import Row, is_blank
from morphlattice.formats.sheets import get_source_name, read_rows
from morphlattice.formats.triples import Query, check_text
from morphlattice.fst.alphabet.ipa_tokenizer import normalize_segment
from morphlattice.fst.alphabet.tags import drop_invisible, make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, SkippedDataWarning
from morphlattice.nonce_words.item_columns import detect_item_layout, sample_has_tags

_RATING_NAMES = (
    "rating",
    "past_rating",
    "mean_rating",
    "judgement",
    "judgment",
    "acceptability",
    "mean",
    "response",
)
_SCORE_NAMES = ("plausibility", "score")
_PRODUCTION_NAMES = ("production", "production_rate")
_PARTICIPANT_NAMES = ("pid", "participant", "subject", "speaker", "rater", "subj", "ppt", "worker")
_CONDITION_NAMES = ("condition", "type", "regularity")
GROUPINGS = ("form_type", "similar_to")
MAX_GROUPS = 12

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "-")
_UPPER_CASE_NUMBER = re.compile(r"[-+0-9.,]+E[-+]?[0-9]+|#?N/?A|NAN")
_RATER = re.compile(f"(p|s|r|rating|{'|'.join(_PARTICIPANT_NAMES)})[0-9]+")
_SAMPLE_ROW_COUNT = 500

ItemKey = tuple[str, str, str]


class Item(NamedTuple):
    """A rated form. `groups` has its value in the file's `GROUPINGS` and in a requested column."""

    key: ItemKey
    rating: float
    production: float
    groups: dict[str, str]
    location: str


@dataclass(frozen=True)
class _Sheet:
    name: str
    layout: Layout
    rows: list[Row]

    @classmethod
    def from_file(
        cls,
        path: str | Path | None,
        encoding: str | None,
        columns: str | None = None,
        ignore_tags: bool = False,
    ) -> _Sheet:
        """Return the rows below the header. Tags are optional, and not detected with `ignore_tags`."""
        name, rows = get_source_name(path), _read_filled_rows(path, encoding)
        layout = detect_item_layout(_make_sample(rows), name, columns, ignore_tags=ignore_tags)
        start, header = layout.header or (0, None)
        return cls(name, layout, [row for row in rows if row[0] > start and row[1] != header])

    @property
    def header(self) -> list[str]:
        return self.layout.header[1] if self.layout.header else []

    def find_column(self, names: Sequence[str]) -> int | None:
        headings = list(map(_normalize_heading, self.header))
        return next(
            (headings.index(name) for name in map(_normalize_heading, names) if name in headings), None
        )

    def find_value_column(self, requested_heading: str | None, names: Sequence[str], parameter: str) -> int:
        """Return the column with the requested heading, one of `names`, or else the only candidate."""
        if self.rows and self.header and self.layout.form is None:
            raise DataError(
                f"{self.name}: no column holds the forms; "
                f"head one of these `form`: {format_headings(self.header)}"
            )
        if not self.rows or self.layout.form is None:
            raise DataError(f"{self.name}: expected rows of lemma, form, tag and {names[0]}")
        words = {self.layout.lemma, self.layout.form, self.layout.tag} - {None}
        if (column := self.find_column([requested_heading] if requested_heading else names)) is not None:
            return column
        if requested_heading:
            raise DataError(f'{self.name}: no column has the heading in {parameter}="{requested_heading}"')
        if not self.header:
            return max(self.layout.lemma, self.layout.form, self.layout.tag or 0) + 1
        others = [c for c in find_filled_columns(self.header) if c not in words]
        numeric = [c for c in others if is_numeric_column(self.rows, c)] or others
        partial_matches = [c for c in numeric if names[0] in _normalize_heading(self.header[c])]
        if len(matches := partial_matches or others) != 1:
            raise DataError(
                f"{self.name}: no column is headed {names[0]}; "
                f'pass {parameter}="HEADING" with one of: '
                f"{format_headings([self.header[c] for c in numeric] or self.header)}"
            )
        return matches[0]

    def parse_ratings(self, requested_heading: str | None) -> list[float]:
        """Return the rating column, or the mean of per-participant columns (P1, P2 and so on)."""
        raters = [
            column
            for column, heading in enumerate(self.header)
            if _RATER.fullmatch(_normalize_heading(heading))
        ]
        if (
            requested_heading
            or len(raters) < 2
            or self.layout.form is None
            or self.find_column(_RATING_NAMES) is not None
        ):
            return self.parse_numbers(self.find_value_column(requested_heading, _RATING_NAMES, "rating"))
        return [_average_finite(row) for row in zip(*map(self.parse_numbers, raters))]

    def parse_groups(self, requested_heading: str | None) -> dict[str, list[str]]:
        """Return each grouping's values. A condition column with one value per item is `form_type`."""
        column_indices = {name: self.find_column([name]) for name in GROUPINGS}
        if (
            column_indices[GROUPINGS[0]] is None
            and (column := self.find_column(_CONDITION_NAMES)) is not None
        ):
            keys, values = list(self.iterate_keys()), self.get_texts(column)
            is_item_property = len(set(zip(keys, values))) == len(set(keys))
            if (
                is_item_property
                and len(set(values)) <= MAX_GROUPS
                and not is_numeric_column(self.rows, column)
            ):
                column_indices[GROUPINGS[0]] = column
        if requested_heading is not None:
            if (column := self.find_column([requested_heading])) is None:
                headings = f"one of: {format_headings(self.header)}" if self.header else "a header row"
                raise DataError(
                    f'{self.name}: no column has the heading in group="{requested_heading}"; '
                    f"expected {headings}"
                )
            # A column that is also one of the `GROUPINGS` is reported once.
            column_indices = {name: index for name, index in column_indices.items() if index != column}
            column_indices[requested_heading] = column
        return {name: self.get_texts(index) for name, index in column_indices.items() if index is not None}

    def get_texts(self, column: int | None) -> list[str]:
        return [cells[column] if column is not None and column < len(cells) else "" for _, cells in self.rows]

    def parse_numbers(self, column: int | None) -> list[float]:
        """Return numbers with a decimal point or comma. A percentage is a fraction, and a blank is NaN."""
        texts, values = [text.replace("−", "-") for text in self.get_texts(column)], []
        has_decimal_points = any("." in text for text in texts)
        width = len(self.layout.header[1]) if self.layout.header else (column or 0) + 1
        next_cells = self.get_texts(None if column is None else width)
        for (line_number, _), text, next_cell in zip(self.rows, texts, next_cells):
            digits = text.removesuffix("%").strip()
            if next_cell.isdigit() and digits.lstrip("-").isdigit():
                message = (
                    f"{text},{next_cell} may be one number cut at its comma; quote it, or head every column"
                )
            elif has_decimal_points and _GROUPED.fullmatch(digits):
                message = f"{text} has a comma where other rows have a point; use one decimal mark"
            elif text.casefold() in _MISSING:
                values.append(nan)
                continue
            elif _NUMBER.fullmatch(digits) and isfinite(value := float(digits.replace(",", "."))):
                values.append(value / 100 if text.endswith("%") else value)
                continue
            else:
                message = f"{text[:40]!r} is not a finite number"
            raise DataError(f"{self.name}:{line_number}: {message}")
        return values

    def iterate_keys(self) -> Iterator[ItemKey]:
        """Yield each row's key, with spaces removed and glyphs normalised: the task's files vary in both."""
        columns = map(self.get_texts, (self.layout.lemma, self.layout.form, self.layout.tag))
        for (line_number, _), lemma, form, tag in zip(self.rows, *columns):
            try:
                if not (lemma and form):
                    raise DataError("the lemma or the form is empty")
                lemma, form = ("".join(normalize_segment(word).split()) for word in (lemma, form))
                yield lemma, form, "" if self.layout.tag is None else make_tag_key(tag)
            except DataError as error:
                raise type(error)(f"{self.name}:{line_number}: {error}") from None


def normalize_group_name(text: str) -> str:
    """Return a group's name without differences of case, spacing or a final period."""
    return " ".join(text.casefold().split()).rstrip(".")


def _normalize_heading(text: str) -> str:
    return re.sub(r"[\s_.-]+", "", text.casefold()).removesuffix("s")


def _average_finite(values: Iterable[float]) -> float:
    return fmean(list(filter(isfinite, values)) or [nan])


def _read_filled_rows(
    path: str | Path | None, encoding: str | None, max_row_count: int | None = None
) -> list[Row]:
    rows = (
        row
        for batch in read_rows(path, encoding)
        for row in batch
        if not is_blank(row[1]) and not is_comment(row[1])
    )
    return [
        (line_number, [drop_invisible(c).strip() for c in cells])
        for line_number, cells in islice(rows, max_row_count)
    ]


def _make_sample(rows: list[Row]) -> list[Row]:
    """Return the first rows with 0 for values such as 1E-07 and NA, which would be detected as tags."""
    return [
        (n, ["0" if _UPPER_CASE_NUMBER.fullmatch(c) else c for c in cells])
        for n, cells in rows[:_SAMPLE_ROW_COUNT]
    ]


def has_tags(path: str | Path, is_tag: TagPredicate, columns: str | None, encoding: str | None) -> bool:
    """Return whether a file of items gives their tags, in a column or as headings."""
    sample = _make_sample(_read_filled_rows(path, encoding, _SAMPLE_ROW_COUNT))
    return not sample or sample_has_tags(sample, get_source_name(path), columns, is_tag)


def read_untagged(
    path: str | Path | None, tag: str, encoding: str | None = None, columns: str | None = None
) -> list[Query]:
    """Return queries for `tag`, from lemmas with or without forms."""
    sheet, queries = _Sheet.from_file(path, encoding, columns, ignore_tags=True), []
    for (line_number, _), *words in zip(
        sheet.rows, sheet.get_texts(sheet.layout.lemma), sheet.get_texts(sheet.layout.form)
    ):
        where, message, row = f"{sheet.name}:{line_number}", None, Triple(words[0], words[1], tag)
        try:
            check_text(lemma=row.lemma, form=row.form)
        except DataError as error:
            message = f"{where}: {error}"
        queries.append(Query(*row, Triple(*(" ".join(cell.split()) for cell in row)), where, message))
    return queries


def read_ratings(
    path: str | Path,
    column: str | None = None,
    encoding: str | None = None,
    columns: str | None = None,
    group: str | None = None,
) -> list[Item]:
    """Return the rated items. Participants' ratings are averaged, per value of the column `group`."""
    sheet = _Sheet.from_file(path, encoding, columns)
    ratings, productions, groups = (
        sheet.parse_ratings(column),
        sheet.parse_numbers(sheet.find_column(_PRODUCTION_NAMES)),
        sheet.parse_groups(group),
    )
    items = [
        Item(
            key,
            ratings[i],
            productions[i],
            {name: normalize_group_name(groups[name][i]) for name in groups},
            f"{sheet.name}:{row[0]}",
        )
        for i, (row, key) in enumerate(zip(sheet.rows, sheet.iterate_keys()))
    ]
    if not (rated := [item for item in items if isfinite(item.rating)]):
        raise DataError(f"{sheet.name}: no row has a rating")
    if unrated := [item.location for item in items if not isfinite(item.rating)]:
        warnings.warn(
            f"{unrated[0]}: left out {len(unrated)} with no rating, starting here", SkippedDataWarning, 2
        )
    items_by_key: dict[tuple[ItemKey, str | None], list[Item]] = defaultdict(list)
    for item in rated:
        items_by_key[item.key, item.groups.get(group or "")].append(item)
    participant = sheet.find_column([*_PARTICIPANT_NAMES, *(f"{name} id" for name in _PARTICIPANT_NAMES)])
    if participant is None and 2 * len(items_by_key) > len(rated):
        return rated
    return [
        rows[0]._replace(
            rating=fmean(row.rating for row in rows),
            production=_average_finite(row.production for row in rows),
        )
        for rows in items_by_key.values()
    ]


def read_scores(
    path: str | Path, column: str | None = None, encoding: str | None = None
) -> dict[ItemKey, list[float]]:
    """Return each item's score, once for each row that has the item."""
    sheet, scores = _Sheet.from_file(path, encoding), defaultdict[ItemKey, list[float]](list)
    values = sheet.parse_numbers(sheet.find_value_column(column, _SCORE_NAMES, "score"))
    for (line_number, _), key, value in zip(sheet.rows, sheet.iterate_keys(), values):
        if not isfinite(value):
            raise DataError(f"{sheet.name}:{line_number}: the score is missing")
        if scores[key] and scores[key][0] != value:
            raise DataError(f"{sheet.name}:{line_number}: an earlier row gives {key[1]!r} another score")
        scores[key].append(value)
    return dict(scores)
