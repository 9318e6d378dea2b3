"""Completing a paradigm table, or a list with empty forms."""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import morphlattice
from morphlattice.curation.confidence_bands import (
    ConfidenceBand,
    count_bands,
    find_band_index,
    predict_held_out_cells,
)
from morphlattice.formats import dataset_checks
from morphlattice.formats.layout import Layout, detect_layout
from morphlattice.formats.output_guard import check_output
from morphlattice.formats.paradigm_cells import ParadigmCell, iterate_cells
from morphlattice.formats.rows import Row
from morphlattice.formats.sheets import (
    COMPRESSION_MODULES,
    find_separator,
    is_workbook,
    read_lines,
    read_rows,
)
from morphlattice.formats.table_cells import (
    add_formula_guard,
    is_unfilled,
    mark_guess,
    parse_forms,
    parse_guess,
)
from morphlattice.formats.triples import parse_rows
from morphlattice.formats.writing import atomic_write, format_tsv
from morphlattice.fst.alphabet.tags import strip_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, SkippedDataWarning
from morphlattice.fst.progress import Progress

if TYPE_CHECKING:
    from morphlattice.models.model import Model

_OUTPUT_KIND = "filled table"
_BAND_COLOURS = ("C6EFCE", "FFEB9C", "FFC7CE")  # green, yellow and red


class Guess(NamedTuple):
    """A filled cell. `line` and `column` count from 1."""

    line: int
    column: int
    lemma: str
    form: str
    tag: str
    probability: float


class Guesses(list[Guess]):
    """The filled cells. `bands` has the accuracy of each confidence band on the table's own forms."""

    bands: Sequence[ConfidenceBand] = ()


def fill(
    table: str | Path,
    output: str | Path,
    *,
    model: Model | None = None,
    marks: bool = True,
    columns: str | None = None,
    encoding: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> Guesses:
    """Write `table` to `output` with a guess in each empty cell, and return the guesses.

    The guesses come from the table's forms and from `model`, if any. The suffix of `output` selects the
    format: .xlsx, .csv, or otherwise TSV. `settings` are passed to `build`.
    """
    table, output, name = Path(table), Path(output), str(table)
    sources = [table, *(model.source_paths if model else ())]
    check_output(output, _OUTPUT_KIND, sources=sources, force=True)
    _check_output_format(table, output)
    rows = [row for batch in read_rows(table, encoding) for row in batch]
    layout, batches = detect_layout(iter([rows]), name, columns)
    if layout.form is None and not layout.tags:
        raise DataError(f"{name}: has no column for the forms; add one headed form")
    data_rows = [row for batch in batches for row in batch]
    if triples := parse_rows(data_rows, layout, name):
        dataset_checks.check_dataset(triples, data_rows, layout, name, columns)
        dataset_checks.warn_of_ignored_text(triples, layout, name)
    elif model is None:
        raise DataError(f"{name}: no row has a lemma, a form and a tag")

    cells = list(iterate_cells(data_rows, layout))
    homonyms = [lexeme for group in dataset_checks.group_homonyms(cells, layout) for lexeme in group]
    homonym_lines = {cell.line_number for lexeme in homonyms for cell in lexeme}
    other_cells = [cell for cell in cells if cell.line_number not in homonym_lines]
    guesses: list[Guess] = []
    outcomes: list[tuple[float, bool]] = []
    if any(is_unfilled(cell.text) for cell in cells):
        # Homonyms are not training rows, since the model would return one's form for the other.
        training_rows = _parse_triples(other_cells, layout) if homonyms else triples
        if model is not None:
            base_model, shared_model = model, model.with_known(training_rows)
        elif training_rows:
            base_model = shared_model = morphlattice.build(training_rows, progress=progress, **settings)
        else:
            raise DataError(
                f"{name}: every lemma has several rows; distinguish them in a column headed class"
            )
        unknown_tags = _find_unknown_tags(cells, base_model, name)
        guesses += _predict_cells(shared_model, other_cells, unknown_tags)
        if not shared_model.reranker:  # A network has been trained on the forms, so they are not held out.
            outcomes = predict_held_out_cells(shared_model, training_rows)
        for lexeme in homonyms:
            guesses += _predict_cells(
                base_model.with_known(_parse_triples(lexeme, layout)), lexeme, unknown_tags
            )
    guesses = _exclude_changed_guesses(sorted(guesses), dict(rows), name)

    texts = {guess: mark_guess(guess.form, guess.probability) if marks else guess.form for guess in guesses}
    if is_workbook(output):
        content, guesses = _render_workbook(table, output, rows, texts)
    else:
        content = _render_text(table, output, rows, texts, encoding)
    with atomic_write(output, "wb", kind=_OUTPUT_KIND, sources=sources, force=force) as stream:
        stream.write(content)
    result = Guesses(guesses)
    result.bands = count_bands((guess.probability for guess in guesses), outcomes)
    return result


def _check_output_format(table: Path, output: Path) -> None:
    suffix = output.suffix.lower()
    if is_workbook(table):
        if suffix != table.suffix.lower():
            raise DataError(f"{output}: a workbook is filled into a workbook; end the name in {table.suffix}")
    elif suffix in (*COMPRESSION_MODULES, ".xls", ".xlsm", ".ods"):
        raise DataError(f"{output}: cannot write this format; end the name in .tsv, .csv or .xlsx")


def _parse_triples(cells: Sequence[ParadigmCell], layout: Layout) -> list[Triple]:
    return [
        Triple(strip_word(cell.lemma), form, cell.tag.strip())
        for cell in cells
        for form in parse_forms(cell.text, cell.lemma, in_table=bool(layout.tags))
    ]


def _find_unknown_tags(cells: Sequence[ParadigmCell], model: Model, name: str) -> set[str]:
    """Return the unfilled cells' tags that have a feature that `model` lacks, and warn of those cells."""
    tag_set = model.grammar.lexicon.tags
    unfilled_cells = [cell for cell in cells if is_unfilled(cell.text)]
    tags = {cell.tag for cell in unfilled_cells}
    features = {
        tag: unknown[0]
        for tag in tags
        if not model.knows_tag(tag) and (unknown := tag_set.find_unknown_features(model.resolve_tag(tag)))
    }
    if lines := [cell.line_number for cell in unfilled_cells if cell.tag in features]:
        message = (
            f"{name}:{lines[0]}: cells left empty because no training form shows "
            f"{' or '.join(sorted(set(features.values())))}: {len(lines)}; give a few such forms"
        )
        warnings.warn(message, SkippedDataWarning, stacklevel=3)
    return set(features)


def _predict_cells(model: Model, cells: Sequence[ParadigmCell], unknown_tags: set[str]) -> Iterator[Guess]:
    """Yield a guess for each unfilled cell for which `model` has a form."""
    targets = [cell for cell in cells if is_unfilled(cell.text) and cell.tag not in unknown_tags]
    pairs = [(strip_word(cell.lemma), cell.tag.strip()) for cell in targets]
    for cell, (lemma, tag), candidates in zip(targets, pairs, model.nbest_batch(pairs, 1)):
        for form, score in candidates:
            yield Guess(cell.line_number, (cell.column or 0) + 1, lemma, form, tag, math.exp(score))


def _exclude_changed_guesses(guesses: list[Guess], grid: dict[int, list[str]], name: str) -> list[Guess]:
    """Return the guesses that replace no other form. A marked form that differs may be the user's edit."""
    conflicts = {}
    for guess in guesses:
        old_form = parse_guess("".join(grid[guess.line][guess.column - 1 : guess.column]))
        if old_form and old_form != guess.form:
            conflicts[guess] = f"{old_form!r} (line {guess.line}, now {guess.form!r})"
    if conflicts:
        message = (
            f"{name}: kept {len(conflicts)} marked form(s) that differ from the new guess: "
            f"{', '.join(list(conflicts.values())[:5])}; delete the mark to accept one, or clear its cell"
        )
        warnings.warn(message, stacklevel=3)
    return [guess for guess in guesses if guess not in conflicts]


def _render_text(
    table: Path, output: Path, rows: list[Row], texts: dict[Guess, str], encoding: str | None
) -> bytes:
    """Return the completed table as CSV or TSV."""
    grid = dict(rows)
    for guess, text in texts.items():
        cells = grid[guess.line]
        cells += [""] * (guess.column - len(cells))
        cells[guess.column - 1] = add_formula_guard(text)
    if output.suffix.lower() != ".csv":
        for line_number, cells in rows:
            if re.search("[\t\n]", "".join(cells)):
                message = "TSV cannot hold a cell's tab or line break; write .csv or .xlsx"
                raise DataError(f"{table}:{line_number}: {message}")
        return format_tsv(grid.values()).encode()
    separator = find_separator(next(read_lines(table, encoding), []))
    csv.writer(buffer := io.StringIO(), delimiter=";" if separator == ";" else ",").writerows(grid.values())
    return buffer.getvalue().encode("utf-8-sig")  # Without the mark, Excel assumes the local code page.


def _render_workbook(
    table: Path, output: Path, rows: list[Row], texts: dict[Guess, str]
) -> tuple[bytes, list[Guess]]:
    """Return the completed workbook and the guesses in it. Formulas and merged-over cells get none."""
    from morphlattice.formats.workbook_editing import CellEdit, edit_workbook
    from morphlattice.formats.workbooks import create_workbook

    edits = {}
    for guess, text in texts.items():
        colour = _BAND_COLOURS[find_band_index(guess.probability)]
        edits[CellEdit(guess.line, guess.column, text, colour)] = guess
    try:
        content = table.read_bytes() if is_workbook(table) else create_workbook(rows, table)
    except OSError as error:  # openpyxl writes each sheet to a temporary file.
        raise OSError(error.errno, error.strerror, str(output)) from None
    content, applied_edits = edit_workbook(content, list(edits), table)
    return content, [edits[edit] for edit in applied_edits]
