"""One self-contained page about a model."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from morphlattice.formats.examples import resolve_example
from morphlattice.formats.lattices import DRAWN_FORMS, Lattice, render_svg
from morphlattice.formats.output_guard import Sources
from morphlattice.formats.writing import atomic_write
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, MissingDependencyError, SkippedDataWarning
from morphlattice.models.building import Source, read_rows
from morphlattice.models.glossing import sketch_grammar
from morphlattice.models.model import Model
from morphlattice.models.paradigms import Table, build_grid
from morphlattice.reports.findings import Findings, collect_findings
from morphlattice.reports.rule_lists import list_rules
from morphlattice.reports.templates import get_template_environment

_MAX_RULES, _MAX_PARADIGMS, _MAX_CELLS, _MAX_LATTICES, _MAX_CONFUSIONS = 5000, 6, 120, 4, 20


def write_report(
    model: Model,
    path: str | Path,
    *,
    ref: Source | None = None,
    cross_validate: bool = False,
    lemmas: Sequence[str] = (),
    title: str = "Grammar",
    columns: str | None = None,
    encoding: str | None = None,
    sources: Sources = (),
    force: bool = False,
) -> None:
    """Write rules, paradigms and lattices as HTML; with `ref`, also accuracy by tag and the commonest errors.

    The paradigms are those of `lemmas`, or else of a few lemmas from the data. The page is no more readable
    than `ref` and `sources`, and replaces only an earlier report unless `force` is true. `cross_validate`
    replaces `ref` with leave-one-out predictions of the training cells, without overrides or a reranker.
    """
    if cross_validate and (ref is not None or not model.rows):
        raise DataError("cross-validation needs a model with training rows, and no reference")
    sources = [*sources, *model.source_paths, resolve_example(ref) if isinstance(ref, str | Path) else None]
    findings = None if ref is None else _evaluate_model(model, read_rows(ref, columns, encoding))
    if cross_validate:
        findings = collect_findings(model.learnt, model.rows, is_held_out=True)
    tables = [model.paradigm(lemma) for lemma in lemmas or _sample_lemmas(model)]
    listing = list(list_rules(model, top=max(_MAX_RULES // (len(model.tags_by_key) or 1), 1)))
    truncated_tables = [table if lemmas else Table(table.lemma, table[:_MAX_CELLS]) for table in tables]
    page = get_template_environment().get_template("report.html")
    text = page.render(
        title=title,
        sketch=str(sketch_grammar(model)) if model.rows else "",
        rows=len(model.rows),
        lemmas=len({row.lemma for row in model.rows}),
        listing=listing,
        rules=sum(len(tag_rules.rules) for tag_rules in listing),
        rarer=sum(tag_rules.rarer for tag_rules in listing),
        grids=[(build_grid(part), len(table) - len(part)) for part, table in zip(truncated_tables, tables)],
        findings=findings,
        confusions=findings.confusions[:_MAX_CONFUSIONS] if findings else [],
        drawings=_draw_lattices(model, None if cross_validate else findings, tables),
    )
    with atomic_write(path, kind="report", sources=sources, force=force) as stream:
        stream.write(text)


def _evaluate_model(model: Model, rows: Sequence[Triple]) -> Findings:
    if not (findings := collect_findings(model, rows)).cells:
        raise DataError("there are no rows to check the model against")
    if 2 * (training_row_count := sum(map(set(model.rows).__contains__, rows))) > len(rows):
        message = f"{training_row_count:,} of the {len(rows):,} rows to check are training rows"
        warnings.warn(f"{message}; hold some out with `split`", stacklevel=3)
    return findings


def _sample_lemmas(model: Model) -> list[str]:
    lemmas = [row.lemma for row in model.rows]
    if not lemmas and model.overrides:
        lemmas = [exception.lemma for exception in model.overrides.overrides.exceptions]
    distinct = list(dict.fromkeys(lemmas))
    return distinct[:: len(distinct) // _MAX_PARADIGMS or 1][:_MAX_PARADIGMS]


def _draw_lattices(
    model: Model, findings: Findings | None, tables: list[Table]
) -> list[tuple[str, Lattice, str]]:
    """Return (SVG, lattice, gold form) for the commonest errors and each table's least confident cell."""
    misses = [confusion.misses[0] for confusion in findings.confusions] if findings else []
    queries = {(miss.lemma, miss.tag): miss.gold for miss in misses[:_MAX_LATTICES]}
    uncertain_cells = [(min(table, key=lambda cell: cell.confidence), table.lemma) for table in tables]
    for cell, lemma in sorted(uncertain_cells, key=lambda entry: entry[0].confidence)[
        : _MAX_LATTICES - len(queries) // 2
    ]:
        queries.setdefault((lemma, cell.tag), "")
    lattices = []
    for query, gold in queries.items():
        with suppress(DataError):  # A query with no answer has no lattice.
            lattices.append((model.lattice(*query, DRAWN_FORMS), gold))
    try:
        svg_elements = render_svg([lattice.dot() for lattice, _ in lattices])
    except MissingDependencyError:
        warnings.warn("the report has no drawings; install Graphviz", SkippedDataWarning, stacklevel=3)
        return []
    return [(svg, *rest) for svg, rest in zip(svg_elements, lattices)]
