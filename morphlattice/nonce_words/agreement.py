"""How well scores agree with speakers' ratings, by the measures of SIGMORPHON 2021 Task 0, Part 2."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morphlattice.formats.output_guard import Sources
from morphlattice.formats.writing import atomic_write, get_plot_format
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.nonce_words.correlations import compute_correlation, compute_mean, compute_rank_correlation
from morphlattice.nonce_words.ratings import (
    GROUPINGS,
    MAX_GROUPS,
    Item,
    ItemKey,
    normalize_group_name,
    read_ratings,
    read_scores,
)
from morphlattice.nonce_words.regression import BetaFit, fit_beta_regression

_MIN_REGRESSION_ITEMS, _MIN_CORRELATION_ITEMS = 6, 3


class LemmaAgreement(NamedTuple):
    """Spearman's ρ within each lemma and tag that has several rows, averaged. A tie counts 0."""

    rho: float
    standard_error: float
    lemmas: int
    ties: int


class Statistic(NamedTuple):
    measure: str
    """`pearson_`, `spearman_` or `mean_`, followed by `rating`, `production` or, for a mean, `score`."""
    subset: str
    items: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class WugAgreement:
    """Rated items with their scores. `scale` is the highest rating, and `group` a key of `Item.groups`."""

    items: Sequence[Item]
    scores: np.ndarray
    scale: float = 7.0
    group: str | None = None

    @cached_property
    def ratings(self) -> np.ndarray:
        return np.array([item.rating for item in self.items])

    @cached_property
    def _targets(self) -> dict[str, np.ndarray]:
        return {"rating": self.ratings, "production": np.array([item.production for item in self.items])}

    @cached_property
    def _lemmas(self) -> np.ndarray:
        return np.unique([item.key[0] for item in self.items], return_inverse=True)[1]

    def per_lemma(self) -> LemmaAgreement:
        """Return the mean of Spearman's ρ within each lemma and tag that has several rows."""
        rows = defaultdict(list)
        for i, item in enumerate(self.items):
            rows[item.key[0], item.key[2]].append(i)
        rhos = np.array(
            [compute_rank_correlation(self.ratings[i], self.scores[i]) for i in rows.values() if len(i) > 1]
        )
        counted, n = np.nan_to_num(rhos), len(rhos)
        error = counted.std(ddof=1) / n**0.5 if n > 1 else np.nan
        return LemmaAgreement(
            float(counted.mean() if n else np.nan), float(error), n, int(np.isnan(rhos).sum())
        )

    def regression(self) -> BetaFit | None:
        """Return the fit of `rating/scale ~ score + (1 | lemma)`, or None for few, equal or centred ratings.

        If a rating is at an end of the scale, all get Smithson and Verkuilen's transformation.
        """
        proportions, n = self.ratings / self.scale, len(self.items)
        if n < _MIN_REGRESSION_ITEMS or not np.ptp(proportions) or proportions.min() < 0:
            return None
        if proportions.min() == 0 or proportions.max() == 1:
            proportions = (proportions * (n - 1) + 0.5) / n
        return fit_beta_regression(proportions, self.scores, self._lemmas)

    def correlations(self, seed: int = 0) -> list[Statistic]:
        """Return the correlations over all items, then by each grouping of the ratings file, then by both."""
        results = []
        for (target, values), (subset, mask) in product(self._targets.items(), self._generate_subsets()):
            if (known := mask & np.isfinite(values)).sum() >= _MIN_CORRELATION_ITEMS:
                for name, ranks in ("pearson", False), ("spearman", True):
                    arrays = self.scores[known], values[known], self._lemmas[known]
                    estimate = compute_correlation(*arrays, ranks=ranks, seed=seed)
                    results.append(Statistic(f"{name}_{target}", subset, int(known.sum()), *estimate))
        return results

    def compute_means(self, seed: int = 0) -> list[Statistic]:
        """Return the mean rating, production rate and score of each subset by `group`, if there is one."""
        variables = self._targets | {"score": self.scores}
        subsets = [(subset, mask) for subset, mask in self._generate_subsets() if f"{self.group}=" in subset]
        return [
            Statistic(
                f"mean_{name}",
                subset,
                int(known.sum()),
                *compute_mean(values[known], self._lemmas[known], seed=seed),
            )
            for (name, values), (subset, mask) in product(variables.items(), subsets if self.group else ())
            if (known := mask & np.isfinite(values)).any()
        ]

    def _build_group_masks(self, name: str) -> dict[str, np.ndarray]:
        values = np.array([item.groups.get(name, "") for item in self.items])
        if len(names := sorted(set(values.tolist()) - {""})) > MAX_GROUPS:
            raise LimitError(f"the column {name} has {len(names)} values, past the limit of {MAX_GROUPS}")
        return {value: values == value for value in names}

    def _generate_subsets(self) -> Iterator[tuple[str, np.ndarray]]:
        yield "all", np.ones(len(self.items), bool)
        forms, *other_groupings = (
            [(f"{name}={value}", mask) for value, mask in self._build_group_masks(name).items()]
            for name in dict.fromkeys([*GROUPINGS, self.group or GROUPINGS[0]])
        )
        others = list(chain(*other_groupings))
        yield from (*forms, *others)
        yield from ((f"{a} {b}", form_mask & mask) for (a, form_mask), (b, mask) in product(forms, others))

    def plot(self, path: str | Path, *, seed: int = 0, sources: Sources = (), force: bool = False) -> None:
        """Draw ratings against scores, and each `group`'s means, in the format of the extension of `path`.

        `sources` and `force` are as in `atomic_write`.
        """
        from matplotlib.figure import Figure

        file_format, figure = get_plot_format(path), Figure(figsize=(6, 4.5), layout="constrained")
        axes, groups = figure.subplots(), self._build_group_masks(self.group or GROUPINGS[0])
        ungrouped = ~np.any([np.zeros(len(self.items), bool), *groups.values()], axis=0)
        plotted_groups = groups | ({"other": ungrouped} if ungrouped.any() else {})
        markers = [
            axes.scatter(self.scores[rows], self.ratings[rows], 18, alpha=0.7)
            for rows in plotted_groups.values()
        ]
        for mask, marker in zip(groups.values() if self.group else (), markers):
            x, y = (compute_mean(v[mask], self._lemmas[mask], seed=seed) for v in (self.scores, self.ratings))
            color = np.asarray(marker.get_facecolor())[0, :3]
            axes.plot(
                [x.low, x.high], [y.value] * 2, [x.value] * 2, [y.low, y.high], color=color, linewidth=2
            )
            axes.plot(x.value, y.value, "D", color=color, markeredgecolor="black", markersize=8)
        limits = (0, self.scale) if self.ratings.min() >= 0 else None
        axes.set(xlabel="score", ylabel="rating", ylim=limits, title=f"{len(self.items)} forms")
        for text in (
            axes.legend(markers, [name[:40] for name in plotted_groups], frameon=False).get_texts()
            if groups
            else ()
        ):
            text.set_parse_math(False)
        with atomic_write(path, "wb", kind="plot", sources=sources, force=force) as stream:
            figure.savefig(stream, format=file_format)


def evaluate_wugs(
    ref: str | Path,
    hyp: str | Path,
    *,
    rating: str | None = None,
    score: str | None = None,
    scale: float = 7.0,
    exclude: Collection[str] = (),
    group: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
) -> WugAgreement:
    """Return the ratings in `ref` joined with the scores in `hyp`.

    `rating`, `score` and `group` name columns by header. `exclude` drops items with one of its values in a
    grouping column. `columns` describes `ref`.
    """
    items, excluded = (
        read_ratings(ref, rating, encoding, columns, group),
        set(map(normalize_group_name, exclude)),
    )
    if absent := excluded - {value for item in items for value in item.groups.values()}:
        headings = " or ".join(dict.fromkeys([*GROUPINGS, group or GROUPINGS[0]]))
        raise DataError(f"{ref}: no row has {min(absent)!r} under {headings}")
    items = [item for item in items if excluded.isdisjoint(item.groups.values())]
    if not items:
        raise DataError(f"{ref}: every row is excluded")
    return join_scores(items, read_scores(hyp, score, encoding), scale, group)


def join_scores(
    items: Sequence[Item],
    scores: Mapping[ItemKey, Sequence[float]],
    scale: float = 7.0,
    group: str | None = None,
) -> WugAgreement:
    """Return `items` with their `scores`. Rows repeated on both sides pair all ways, as in the task."""
    repeats = Counter((item.key, item.groups.get(group or "")) for item in items)
    tags, rows = defaultdict(list), []
    for key in scores:
        tags[key[:2]].append(key)
    # One negative value may be a code for no answer. Several are z-scores, or a scale from -3 to 3.
    if centred := len({item.rating for item in items if item.rating < 0}) > 1:
        warnings.warn("ratings below zero are taken as centred, so there is no AIC", stacklevel=2)
    for item in items:
        if not (centred or 0 <= item.rating <= scale > 0):
            advice = "leave a missing one empty" if item.rating < 0 else "set scale to the highest possible"
            raise DataError(
                f"{item.location}: the rating {item.rating:g} is not from 0 to {scale:g}; {advice}"
            )
        keys = [key for key in tags[item.key[:2]] if key == item.key or not (key[2] and item.key[2])]
        if len(keys) != 1:
            problem = "scores under several tags; add a tag column" if keys else "no score"
            raise DataError(f"{item.location}: the form {item.key[1]!r} of {item.key[0]!r} has {problem}")
        rows += [
            (item, value) for value in scores[keys[0]][: repeats[item.key, item.groups.get(group or "")]]
        ]
    return WugAgreement([item for item, _ in rows], np.array([value for _, value in rows]), scale, group)
