"""Training data and queries, from a list, a paradigm table, a treebank or Python objects."""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, repeat
from operator import itemgetter
from pathlib import Path
from sys import intern
from typing import NamedTuple

from morphlattice.formats import dataset_checks
from morphlattice.formats.columns import TagPredicate, format_headings
from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.layout import Layout, detect_layout
from morphlattice.formats.paradigm_cells import ParadigmCell, are_swapped, iterate_cells
from morphlattice.formats.python_rows import RowSource, coerce_counted_triples
from morphlattice.formats.rows import Row, is_blank
from morphlattice.formats.sheets import get_source_name, read_rows
from morphlattice.formats.table_cells import (
    CELL_SYNTAX,
    is_error_value,
    is_gap_marker,
    is_unfilled,
    parse_count,
    parse_forms,
)
from morphlattice.formats.treebanks import count_treebank_triples, is_treebank
from morphlattice.fst.alphabet.tags import drop_invisible, parse_tag, strip_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, LimitError, SkippedDataWarning
from morphlattice.fst.limits import MAX_WORD_LENGTH

_QUERY_BATCH_SIZE = 2_000
_CONTROLS_TO_SPACES = str.maketrans("\t\r\n", "   ")
_AUXILIARY_FILE = re.compile(r"^(?:\.|readme|licen[cs]e|citation)|\.(?:md|derivations|segmentations)\b", re.I)


class Query(NamedTuple):
    """A row to answer. `form` may be empty, `typed` is the text to echo, and `cells` is the whole row."""

    lemma: str
    form: str
    tag: str
    raw_row: Triple
    location: str
    error: str | None = None
    cells: Sequence[str] = ()


@dataclass(frozen=True)
class Dataset:
    """The training data of one source."""

    rows: list[Triple]
    counts: list[float] | None = None
    """The frequency of each row, or None if the source has no frequencies."""
    gaps: list[tuple[str, str]] = field(default_factory=list)
    """The (lemma, tag) pairs that the source marks as having no form."""
    skipped_row_count: int = 0
    """The number of invalid rows that `keep_going` skipped."""


def normalize_word(word: str) -> str:
    """Return `word` in NFC without invisible characters. The key is for matching, never for output."""
    return word if word.isascii() else unicodedata.normalize("NFC", drop_invisible(word)).strip()


def read_triples(
    path: str | Path, *, columns: str | None = None, encoding: str | None = None, literal: bool = False
) -> list[Triple]:
    """Return the rows of `read_dataset`."""
    return read_dataset(path, columns=columns, encoding=encoding, literal=literal).rows


@pause_garbage_collector()
def read_dataset(
    source: str | Path | RowSource,
    *,
    columns: str | None = None,
    encoding: str | None = None,
    keep_going: bool = False,
    literal: bool = False,
) -> Dataset:
    """Return the rows, counts and gaps of a file, a directory of files, a data frame, or Python rows.

    With `keep_going`, invalid rows are skipped and reported in one warning. With `literal`, each non-empty
    form cell of a list is one form, as the shared tasks' scorers assume.
    """
    errors: dict[str, DataError] | None = {} if keep_going else None
    if not isinstance(source, str | Path):
        dataset = Dataset(*coerce_counted_triples(source, errors))
        if dataset.rows:
            dataset_checks.check_lemmas(dataset.rows, None, is_explicit=True)
    else:
        paths = _list_data_files(Path(source)) if Path(source).is_dir() else [source]
        dataset = _concatenate_datasets([_read_file(p, columns, encoding, errors, literal) for p in paths])
    if not errors:
        return dataset
    message = (
        f"skipped {len(errors)} invalid row{'s' * (len(errors) > 1)}, from {next(iter(errors.values()))}"
    )
    warnings.warn(message, SkippedDataWarning, stacklevel=3)
    return Dataset(dataset.rows, dataset.counts, dataset.gaps, len(errors))


def _list_data_files(directory: Path) -> list[Path]:
    paths = [
        path
        for path in sorted(directory.iterdir())
        if path.is_file() and not _AUXILIARY_FILE.search(path.name)
    ]
    if not paths:
        raise DataError(f"{directory}: the directory has no data files")
    if splits := [path.name for path in paths if re.search(r"[.-](?:dev|test|tst|gold)\b", path.name)]:
        raise DataError(f"{directory}: the directory has held-out data ({splits[0]}); name the files to read")
    return paths


def _concatenate_datasets(datasets: list[Dataset]) -> Dataset:
    if len(datasets) == 1:
        return datasets[0]
    counts = [count for dataset in datasets for count in dataset.counts or [0] * len(dataset.rows)]
    return Dataset(
        [row for dataset in datasets for row in dataset.rows],
        counts if any(dataset.counts for dataset in datasets) else None,
        [gap for dataset in datasets for gap in dataset.gaps],
    )


def _read_file(
    path: str | Path,
    columns: str | None,
    encoding: str | None,
    errors: dict[str, DataError] | None,
    literal: bool,
) -> Dataset:
    """Return one file's dataset. If `errors` is not None, invalid rows are recorded in it by location."""
    if is_treebank(path):
        token_counts = count_treebank_triples(path, encoding, errors)
        return Dataset(list(token_counts), list(token_counts.values()))
    name = get_source_name(path)
    raw_batches = read_rows(path, encoding, "strict" if errors is None else "surrogateescape")
    layout, batches = detect_layout(raw_batches, name, columns)
    if layout.form is None and not layout.tags:
        choices = f" with one of: {format_headings(layout.header[1])}" if layout.header else ""
        raise DataError(f'{name}: no column holds the forms; pass columns="form=HEADING"{choices}')
    parser = _CellParser(layout, name, errors, literal)
    raw_rows: list[Row] = []
    for batch in batches:
        parser.parse_rows(batch)
        if layout.tags or dataset_checks.find_unused_columns(layout):
            raw_rows += batch
    if not parser.triples:
        raise next(iter((errors or {}).values()), DataError(f"{name}: no row has a lemma, a form and a tag"))
    if not literal:
        dataset_checks.check_dataset(parser.triples, raw_rows, layout, name, columns)
        dataset_checks.check_homonyms(raw_rows, layout, name)
    if empty_lines := parser.empty_lines:
        noun = ("empty cell" if layout.tags else "row") + "s" * (len(empty_lines) > 1)
        message = f"{name}:{empty_lines[0]}: left out {len(empty_lines)} {noun} with no form, starting here"
        warnings.warn(message, SkippedDataWarning, stacklevel=4)
    dataset_checks.warn_of_ignored_text(parser.triples, layout, name)
    return Dataset(parser.triples, None if layout.count is None else parser.counts, parser.gaps)


def parse_rows(rows: list[Row], layout: Layout, name: str) -> list[Triple]:
    """Return the triples in `rows`. Raise `DataError` with `name` and the line of the first invalid cell."""
    parser = _CellParser(layout, name, errors=None, literal=False)
    parser.parse_rows(rows)
    return parser.triples


@dataclass
class _CellParser:
    """Accumulates the triples, counts, gaps and empty cells of one file."""

    layout: Layout
    name: str
    errors: dict[str, DataError] | None
    literal: bool
    triples: list[Triple] = field(default_factory=list)
    counts: list[float] = field(default_factory=list)
    gaps: list[tuple[str, str]] = field(default_factory=list)
    empty_lines: list[int] = field(default_factory=list)

    def parse_rows(self, rows: list[Row]) -> None:
        """Add the cells of `rows`, a column at a time if possible."""
        if triples := _parse_plain_rows(rows, self.layout):
            try:
                if (column := self.layout.count) is not None:
                    fractional = self.layout.has_fractional_counts
                    self.counts += [parse_count(cells[column], fractional=fractional) for _, cells in rows]
            except DataError, IndexError:
                pass  # The loop below reports the line.
            else:
                self.triples += triples
                return
        for cell in iterate_cells(rows, self.layout):
            try:
                self._parse_cell(cell)
            except DataError as error:
                location = f"{self.name}:{cell.line_number}"
                if self.errors is None:
                    raise type(error)(f"{location}: {error}") from None
                self.errors.setdefault(location, type(error)(f"{location}: {error}"))

    def _parse_cell(self, cell: ParadigmCell) -> None:
        layout, lemma, tag = self.layout, strip_word(cell.lemma), cell.tag.strip()
        if self.literal and not layout.tags:
            forms = [] if is_unfilled(cell.text) else [strip_word(cell.text)]
        else:
            forms = parse_forms(cell.text, lemma, in_table=bool(layout.tags))
        for form in forms or [""]:
            _check_cell(lemma, form, tag, cell.row, layout, need_form=not layout.tags)
        if forms:
            if layout.count is not None:
                count_text = "".join(cell.row[layout.count : layout.count + 1])
                self.counts += [parse_count(count_text, fractional=layout.has_fractional_counts)] * len(forms)
            for form in forms:
                self.triples.append(tuple.__new__(Triple, (lemma, form, tag)))
        elif is_gap_marker(cell.text, lemma):
            self.gaps.append((lemma, tag))
        else:
            self.empty_lines.append(cell.line_number)


def _parse_plain_rows(rows: list[Row], layout: Layout) -> list[Triple] | None:
    """Return a list's triples, read a column at a time, or None if any row needs individual parsing."""
    grid = [cells for _, cells in rows]
    if layout.form is None or layout.tag is None or layout.lexical or len(set(map(len, grid))) != 1:
        return None
    if layout.extra_tag_columns or layout.has_stem_glosses:
        return None
    indices = layout.lemma, layout.form, layout.tag
    header = layout.header[1] if layout.header else grid[0]
    if not max(indices) < len(grid[0]) <= len(header):
        return None
    if layout.lemma and "#" in "".join(map(itemgetter(0), grid)):
        return None
    lemmas, forms = (list(map(itemgetter(index), grid)) for index in indices[:2])
    tags = list(map(str.strip, map(itemgetter(layout.tag), grid)))
    words = lemmas + forms
    raw_special_words = list(filterfalse(str.isalpha, words))
    special_words = list(map(str.strip, raw_special_words))
    if not all(special_words) or max(map(len, words)) > MAX_WORD_LENGTH:
        return None
    if special_words != raw_special_words:
        lemmas, forms = list(map(str.strip, lemmas)), list(map(str.strip, forms))
    if CELL_SYNTAX.search("\0".join(["", *special_words, ""])) or any(
        is_blank([word]) or strip_word(word) != word or has_surrogate(word)
        for word in filterfalse(str.isprintable, special_words)
    ):
        return None
    forms_by_tag = dict(zip(tags, forms))
    tag_text = "".join(forms_by_tag)
    if '"' in tag_text or "#" in tag_text or "Err:" in tag_text or not tag_text.isprintable():
        return None
    if layout.header and header[layout.tag] in forms_by_tag:
        return None
    try:
        if any(parse_tag(tag) and are_swapped(form, tag) for tag, form in forms_by_tag.items()):
            return None
    except DataError:
        return None
    return list(map(tuple.__new__, repeat(Triple), zip(lemmas, forms, map(intern, tags))))


def parse_reference_forms(query: Query) -> list[str]:
    """Return the variants in a query's form cell as `read_dataset` reads them; none for a gap or no form."""
    return parse_forms(query.form, query.lemma)


def read_queries(
    path: str | Path | None,
    *,
    need_form: bool = False,
    columns: str | None = None,
    encoding: str | None = None,
    is_tag: TagPredicate | None = None,
    keep_going: bool = False,
) -> Iterator[list[Query]]:
    """Yield batches of queries as they arrive. A `path` of None is standard input.

    A regular file is validated first, so that an invalid row leaves no partial output. With `keep_going`, an
    invalid row is yielded in order, with an `error` that starts with its file and line.
    """
    if not keep_going and path is not None and Path(path).is_file():
        for _ in stream_queries(path, need_form=need_form, columns=columns, encoding=encoding, is_tag=is_tag):
            pass
    yield from stream_queries(
        path, need_form=need_form, columns=columns, encoding=encoding, is_tag=is_tag, keep_going=keep_going
    )


def stream_queries(
    path: str | Path | None,
    *,
    need_form: bool = False,
    columns: str | None = None,
    encoding: str | None = None,
    is_tag: TagPredicate | None = None,
    keep_going: bool = False,
) -> Iterator[list[Query]]:
    """Yield the batches of `read_queries` in one pass, without validating the file first."""
    name = get_source_name(path)
    rows = read_rows(path, encoding, "surrogateescape" if keep_going else "strict")
    layout, batches = detect_layout(rows, name, columns, is_tag)
    for batch in batches:
        queries = []
        for line_number, cells, _, raw_lemma, text, raw_tag in iterate_cells(batch, layout):
            if layout.is_inferred and are_swapped(text.strip(), raw_tag.strip()):
                text, raw_tag = raw_tag, text
            raw_forms = [text]
            if layout.tags:
                raw_forms = parse_forms(text, raw_lemma, in_table=True)
                raw_forms += [""] * (not need_form and is_unfilled(text))
            for raw_form in raw_forms:
                raw_row = tuple.__new__(Triple, (raw_lemma, raw_form, raw_tag))
                if not (raw_lemma + raw_form + raw_tag).isprintable():
                    raw_row = Triple(*(cell.translate(_CONTROLS_TO_SPACES) for cell in raw_row))
                lemma, form, tag = strip_word(raw_lemma), strip_word(raw_form), raw_tag.strip()
                location, message = f"{name}:{line_number}", None
                try:
                    _check_cell(lemma, form if need_form else "", tag, cells, layout, need_form=need_form)
                    if need_form and not form:
                        raise DataError("the form is empty")
                except DataError as error:
                    message = f"{location}: {error}"
                    if not keep_going:
                        raise type(error)(message) from None
                queries.append(tuple.__new__(Query, (lemma, form, tag, raw_row, location, message, cells)))
        for start in range(0, len(queries), _QUERY_BATCH_SIZE):
            yield queries[start : start + _QUERY_BATCH_SIZE]


def _check_cell(lemma: str, form: str, tag: str, row: list[str], layout: Layout, *, need_form: bool) -> None:
    """Raise `DataError` if a paradigm cell or the shape of its `row` is invalid."""
    if (not tag or need_form and not form and layout.is_inferred) and len(row) < (3 if need_form else 2):
        expected = "lemma, form and tag" if need_form else "lemma and tag"
        raise DataError(f"{len(row)} column{'s' * (len(row) != 1)}, expected {expected} separated by tabs")
    if not tag:
        raise DataError("the tag is empty")
    if not lemma.isalpha():
        if is_blank([lemma]):
            heading = "".join(layout.header[1][layout.lemma : layout.lemma + 1]) if layout.header else ""
            advice = f'; every row needs one under {heading!r}, or pass columns="lemma=HEADING"'
            raise DataError("the lemma is empty" + advice * bool(heading))
        if is_error_value(lemma) or "_x000D_" in lemma:
            raise DataError(f"the lemma {lemma[:40]!r} is a spreadsheet's error value or escape code")
    if tag[0] in "#E" and is_error_value(tag):
        raise DataError(f"the tag {tag!r} is a spreadsheet's error value")
    if layout.header and len(row) > len(layout.header[1]) and not is_blank(row[len(layout.header[1]) :]):
        raise DataError("more cells than the header has; quote any cell that holds the separator")
    if layout.is_inferred and are_swapped(form, tag):
        raise DataError(f"{form!r} looks like a tag, but is in the form column")
    check_text(lemma, form, tag)
    parse_tag(tag)


def check_text(lemma: str = "", form: str = "", tag: str = "") -> None:
    """Raise `DataError` for a word past `MAX_WORD_LENGTH`, a tab, a line break or undecoded bytes."""
    if len(lemma) > MAX_WORD_LENGTH or len(form) > MAX_WORD_LENGTH:
        role, word = ("lemma", lemma) if len(lemma) > MAX_WORD_LENGTH else ("form", form)
        raise LimitError(f"a {role} of {len(word)} characters is past the limit of {MAX_WORD_LENGTH}")
    if not (text := lemma + form + tag).isprintable():
        if text != text.translate(_CONTROLS_TO_SPACES):
            raise DataError("a cell holds a tab or a line break; give each form a row of its own")
        if has_surrogate(text):
            raise DataError('bytes that are not text; name the code page, as in encoding="cp1252"')


def has_surrogate(text: str) -> bool:
    """Return whether `text` contains a lone surrogate, which stands for a byte that could not be decoded."""
    return not text.isprintable() and any("\ud800" <= character <= "\udfff" for character in text)
