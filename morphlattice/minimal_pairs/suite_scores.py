"""Running test suites: region surprisals, the predictions' results, and the averages of Hu et al. 2020."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from morphlattice.formats.writing import OutputFile, get_plot_format, write_files
from morphlattice.fst.errors import DataError
from morphlattice.fst.progress import Progress
from morphlattice.minimal_pairs.formulas import Reference, parse_formula
from morphlattice.minimal_pairs.suites import Condition, Suite
from morphlattice.models.language_model import LanguageModel, Surprisal

_METRICS: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "mean": fmean,
    "median": median,
    "range": lambda bits: max(bits) - min(bits),
    "max": max,
    "min": min,
}

# The published files do not name their circuits. Three of them are in none, nor in the SG score.
_PUBLISHED_CIRCUITS = {
    "agreement": "number_(orc|prep|src)",
    "licensing": "npi_(orc|src)_(any|ever)|reflexive_(orc|prep|src)_(fem|masc)",
    "garden paths": "(mvrr|npz_ambig|npz_obj)(_mod)?",
    "gross syntactic state": "subordination(_orc-orc|_pp-pp|_src-src)?",
    "center embedding": "center_embed(_mod)?",
    "long-distance dependencies": "cleft(_modifier)?|fgd_(hierarchy|object|pp|subject)",
    "unscored": "fgd-embed[34]|nn-nv-rpl",
}


class ItemResult(NamedTuple):
    number: int
    verdicts: list[bool]
    """Whether each prediction holds."""
    bits: dict[Reference, float]


class Accuracy(NamedTuple):
    level: str
    name: str
    items: int
    first_prediction: float
    """The fraction of items whose first prediction holds, as in the published results."""
    all_predictions: float


@dataclass(frozen=True)
class SuiteResults:
    items: dict[str, list[ItemResult]]
    circuits: dict[str, str]
    """Each suite's circuit."""

    def accuracies(self) -> list[Accuracy]:
        """Return a row for each suite, each circuit and the SG score. Suites have equal weight in a mean."""
        suites = [
            Accuracy(
                "suite",
                name,
                len(items),
                fmean(item.verdicts[0] for item in items),
                fmean(all(item.verdicts) for item in items),
            )
            for name, items in self.items.items()
        ]
        circuits = [
            _average_accuracies(
                "circuit", circuit, [row for row in suites if self.circuits[row.name] == circuit]
            )
            for circuit in sorted(set(self.circuits.values()))
        ]
        scored = [row for row in suites if self.circuits[row.name] != "unscored"]
        return [*suites, *circuits, *([_average_accuracies("overall", "SG score", scored)] if scored else [])]

    def tabulate_items(self) -> Iterator[tuple[object, ...]]:
        """Yield a header, then a row for each prediction of each item."""
        yield "suite", "item", "prediction", "holds"
        for name, items in self.items.items():
            for item in items:
                for number, holds in enumerate(item.verdicts, 1):
                    yield name, item.number, number, int(holds)

    def tabulate_regions(self) -> Iterator[tuple[object, ...]]:
        """Yield a header, then a row for each region of each item's conditions."""
        yield "suite", "item", "condition", "region", "bits"
        for name, items in self.items.items():
            for item in items:
                for (region, condition), bits in item.bits.items():
                    yield name, item.number, condition, "*" if region is None else region, f"{bits:.4f}"

    def plot(self, path: str | Path, *, force: bool = False) -> None:
        """Write the bar chart of accuracies. `force` replaces a file that is not an earlier plot."""
        write_files([OutputFile(path, "plot", self.render_plot(get_plot_format(path)))], force=force)

    def render_plot(self, image_format: str) -> bytes:
        """Return the bar chart of accuracies as a png, svg or pdf image."""
        from matplotlib.figure import Figure

        rows = self.accuracies()
        figure = Figure(figsize=(8, 1.2 + 0.22 * len(rows)), layout="constrained")
        axes, positions = figure.subplots(), range(len(rows))
        axes.barh(
            positions, [row.first_prediction for row in rows], color="#a6c8e0", label="first prediction"
        )
        axes.barh(
            positions, [row.all_predictions for row in rows], 0.4, color="#1f5582", label="all predictions"
        )
        axes.set_yticks(positions, [row.name[:60] for row in rows], parse_math=False)
        for position in positions[1:]:
            if rows[position].level != rows[position - 1].level:
                axes.axhline(position - 0.5, color="black", linewidth=0.8)
        axes.set(xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6), xlabel="accuracy")
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
        figure.savefig(image := BytesIO(), format=image_format)
        return image.getvalue()


def run_suites(
    suites: Iterable[Suite],
    lm: LanguageModel,
    *,
    start_token: bool | None = None,
    progress: Progress | None = None,
) -> SuiteResults:
    """Return the results of `suites` under `lm`. `start_token` is as in `LanguageModel.surprisals`."""
    suites_by_name: dict[str, Suite] = {}
    for suite in suites:
        if suites_by_name.setdefault(suite.meta.name, suite) != suite:
            raise DataError(f"two suites are named {suite.meta.name!r}; change the meta.name of one")
    sentences = [
        c.sentence for suite in suites_by_name.values() for item in suite.items for c in item.conditions
    ]
    tokens = dict(zip(sentences, lm.surprisals(sentences, start_token=start_token, progress=progress)))
    return SuiteResults(
        {name: _evaluate_items(suite, tokens) for name, suite in suites_by_name.items()},
        {name: _get_circuit(suite) for name, suite in suites_by_name.items()},
    )


def _evaluate_items(suite: Suite, tokens: dict[str, list[Surprisal]]) -> list[ItemResult]:
    """Return each item's region values and prediction results. `*` is the sum of the region values."""
    formulas = [parse_formula(prediction.formula) for prediction in suite.predictions]
    metric, results = _METRICS[suite.meta.metric], []
    for item in suite.items:
        bits: dict[Reference, float] = {}
        for condition in item.conditions:
            regions = _group_bits_by_region(condition, suite.region_meta, tokens[condition.sentence])
            values = {
                number: metric(token_bits) if token_bits else 0.0 for number, token_bits in regions.items()
            }
            for number, value in (*values.items(), (None, sum(values.values()))):
                bits[Reference(number, condition.condition_name)] = value
        results.append(ItemResult(item.item_number, [f.holds(bits.__getitem__) for f in formulas], bits))
    return results


def _group_bits_by_region(
    condition: Condition, declared_regions: Iterable[int], tokens: Sequence[Surprisal]
) -> dict[int, list[float]]:
    """Return the tokens' surprisals by region. A token belongs to the region of its last character."""
    filled = condition.filled
    ends = [end - 1 for end in accumulate(len(region.content) + 1 for region in filled)]
    numbers = sorted({*declared_regions, *(region.region_number for region in condition.regions)})
    regions: dict[int, list[float]] = {number: [] for number in numbers}
    for token in tokens:
        regions[
            filled[bisect_left(ends, max(token.end, token.start + 1), hi=len(ends) - 1)].region_number
        ].append(token.bits)
    return regions


def _get_circuit(suite: Suite) -> str:
    published = (
        circuit for circuit, names in _PUBLISHED_CIRCUITS.items() if re.fullmatch(names, suite.meta.name)
    )
    return suite.meta.circuit or next(published, "other")


def _average_accuracies(level: str, name: str, rows: Sequence[Accuracy]) -> Accuracy:
    _, _, items, first_accuracies, all_accuracies = zip(*rows)
    return Accuracy(level, name, sum(items), fmean(first_accuracies), fmean(all_accuracies))
