"""Held-out data: train, dev and test files, and cross-validation."""

import math
import random
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import morphlattice
from morphlattice.formats.output_guard import check_output
from morphlattice.formats.python_rows import RowSource, coerce_triples
from morphlattice.formats.triples import normalize_word
from morphlattice.formats.writing import OutputFile, format_score, format_tsv, write_files, write_tsv
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError
from morphlattice.fst.progress import Progress

Unit = Literal["lemma", "cell"]

_Z = 1.96
_OUTPUT_KIND, _NBEST_KIND = "split", "n-best list"


@dataclass(frozen=True)
class CrossValidation:
    """Percentages over the held-out cells. `low` and `high` bound the accuracy with 95% confidence."""

    accuracy: float
    low: float
    high: float
    recall: dict[int, float]
    cells: int
    lemmas: int
    folds: int


def split(
    triples: RowSource, *, by: Unit = "lemma", dev: float = 0.1, test: float = 0.1, seed: int = 0
) -> dict[str, list[Triple]]:
    """Return the train, dev and test rows. Each lemma, or each cell, is in exactly one part."""
    if not (dev >= 0 and test >= 0 and dev + test < 1):
        raise DataError(f"the fractions dev={dev} and test={test} must be 0 or more and sum to less than 1")
    groups = _shuffle_groups(triples, by, seed)
    held_out_fractions = {name: fraction for name, fraction in (("dev", dev), ("test", test)) if fraction}
    if len(groups) <= len(held_out_fractions):
        raise _create_too_few_error(len(groups), by)
    total = sum(map(len, groups))
    parts: dict[str, list[Triple]] = {"train": []}
    for name, fraction in held_out_fractions.items():
        part = parts[name] = groups.pop()
        reserved_group_count = len(held_out_fractions) + 2 - len(parts)
        while len(groups) > reserved_group_count and len(part) + len(groups[-1]) / 2 < fraction * total:
            part += groups.pop()
    parts["train"] = [row for group in groups for row in group]
    return {name: sorted(rows, key=lambda row: row.lemma) for name, rows in parts.items()}


def write_split(
    parts: dict[str, list[Triple]], prefix: str | Path, *sources: Path, force: bool = False
) -> list[Path]:
    """Write each part to PREFIX.NAME, all or none, and return the paths. `sources` are the input files.

    A dev or test file of an earlier split that this one lacks is deleted, since it would overlap training.
    """
    paths = [Path(f"{prefix}.{name}") for name in parts]
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    contents = (format_tsv(coerce_triples(rows)).encode() for rows in parts.values())
    files = [OutputFile(path, _OUTPUT_KIND, content) for path, content in zip(paths, contents)]
    write_files(files, sources=sources, force=force)
    for name in "dev", "test":
        if name not in parts and (stale_path := Path(f"{prefix}.{name}")).is_file():
            try:
                check_output(stale_path, _OUTPUT_KIND, sources=sources)
                stale_path.unlink()
            except DataError:
                message = f"{stale_path}: not part of this split, and may overlap {paths[0]}"
                warnings.warn(message, stacklevel=2)
    return paths


def cross_validate(
    triples: RowSource | str | Path,
    *,
    by: Unit = "lemma",
    folds: int = 10,
    seed: int = 0,
    columns: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
    output: str | Path | None = None,
    force: bool = False,
    **settings: Any,
) -> CrossValidation:
    """Return the accuracy of predicting each cell with a model built without it.

    `triples` are rows, or the path of a data file or of a recipe, whose overrides apply in every fold. Any
    variant of a cell is correct. `settings` are passed to `build`. `output` receives each cell's
    out-of-fold 20-best list as rows of lemma, form, tag and score; `force` is as in `write_tsv`.
    """
    from morphlattice.models.building import read_recipe_rows, resolve_recipe
    from morphlattice.models.recipes import add_overrides

    overrides, sources = None, []
    if isinstance(triples, str | Path):
        source_path, recipe = Path(triples), resolve_recipe(triples)
        triples, overrides = read_recipe_rows(recipe, columns, encoding), recipe.overrides
        sources = [source_path, *recipe.data]
    if output:
        check_output(output, _NBEST_KIND, sources=sources, force=force)
    groups = _shuffle_groups(triples, by, seed)
    if folds < 2:
        raise DataError(f"folds={folds}: cross-validation needs at least 2 folds")
    if len(groups) < 2:
        raise _create_too_few_error(len(groups), by)
    folds = min(folds, len(groups))
    ranks: dict[str, list[float]] = defaultdict(list)
    nbest_rows: list[tuple[str, str, str, str]] = []
    for fold in range(folds):
        if progress:
            progress("Cross-validating", fold, folds)
        train = [row for index, group in enumerate(groups) if index % folds != fold for row in group]
        cells = _group_rows((row for group in groups[fold::folds] for row in group), "cell")
        model = morphlattice.build(train, **settings)
        if overrides:
            model = add_overrides(model, overrides)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            nbest_lists = model.nbest_batch([(cell[0].lemma, cell[0].tag) for cell in cells], 20, guess=True)
        for cell, candidates in zip(cells, nbest_lists):
            lemma, _, tag = cell[0]
            nbest_rows += [(lemma, form, tag, format_score(score)) for form, score in candidates] or [
                (lemma, "", tag, "")
            ]
            forms = {normalize_word(row.form) for row in cell}
            correct = (
                rank
                for rank, candidate in enumerate(candidates, 1)
                if normalize_word(candidate.form) in forms
            )
            ranks[normalize_word(lemma)].append(next(correct, math.inf))
    if output:
        nbest_rows.sort(key=lambda row: (row[0], row[2]))
        write_tsv(output, nbest_rows, kind=_NBEST_KIND, sources=sources, force=force)
    all_ranks = [rank for lemma_ranks in ranks.values() for rank in lemma_ranks]
    recall = {k: 100 * sum(rank <= k for rank in all_ranks) / len(all_ranks) for k in (1, 5, 20)}
    low, high = compute_accuracy_interval([(values.count(1), len(values)) for values in ranks.values()])
    return CrossValidation(recall[1], 100 * low, 100 * high, recall, len(all_ranks), len(ranks), folds)


def compute_accuracy_interval(counts: list[tuple[int, int]]) -> tuple[float, float]:
    """Return Wilson's 95% interval, given each lemma's (correct count, cell count).

    A lemma's cells are correlated, so the effective sample size is the one that gives the variance observed
    between lemmas. If that variance is zero, it is the number of lemmas.
    """
    cells, lemmas = sum(size for _, size in counts), len(counts)
    fraction = sum(correct for correct, _ in counts) / cells
    variance = sum((correct - fraction * size) ** 2 for correct, size in counts) / cells**2
    sample_size = (
        min(cells, fraction * (1 - fraction) * (lemmas - 1) / lemmas / variance)
        if variance > 1e-12
        else lemmas
    )
    centre = fraction + _Z**2 / (2 * sample_size)
    margin = _Z * math.sqrt(fraction * (1 - fraction) / sample_size + (_Z / (2 * sample_size)) ** 2)
    scale = 1 + _Z**2 / sample_size
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)


def _group_rows(triples: Iterable[Triple], by: Unit) -> list[list[Triple]]:
    groups = defaultdict(list)
    for row in triples:
        groups[normalize_word(row.lemma), make_tag_key(row.tag) if by == "cell" else ""].append(row)
    return [groups[key] for key in sorted(groups)]


def _shuffle_groups(triples: RowSource, by: Unit, seed: int) -> list[list[Triple]]:
    if by not in ("lemma", "cell"):
        raise DataError(f"by={by!r}: expected 'lemma' or 'cell'")
    groups = _group_rows(coerce_triples(triples), by)
    random.Random(seed).shuffle(groups)
    return groups


def _create_too_few_error(count: int, by: Unit) -> DataError:
    advice = "; split by cell instead" if by == "lemma" else ""
    return DataError(f"too few {by}s ({count}) to hold some out{advice}")
