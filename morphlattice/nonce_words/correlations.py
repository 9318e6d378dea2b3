"""Correlations and means with 95% intervals. The bootstrap resamples lemmas, with all their forms."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_RESAMPLE_COUNT, _RESAMPLE_BATCH_SIZE = 2_000, 50


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def compute_correlation(
    x: np.ndarray, y: np.ndarray, lemmas: np.ndarray, *, ranks: bool, seed: int
) -> Estimate:
    """Return Pearson's r, or Spearman's ρ if `ranks`, with its interval. NaN if `x` or `y` is constant."""
    return _bootstrap_statistic(
        lambda counts: _compute_weighted_correlations(x, y, counts, ranks), lemmas, seed
    )


def compute_mean(values: np.ndarray, lemmas: np.ndarray, *, seed: int) -> Estimate:
    """Return the mean of `values` with its interval."""
    return _bootstrap_statistic(lambda counts: counts @ values / counts.sum(axis=1), lemmas, seed)


def _bootstrap_statistic(
    statistic: Callable[[np.ndarray], np.ndarray], lemmas: np.ndarray, seed: int
) -> Estimate:
    """Return `statistic` with its interval. It maps each row of item multiplicities to a value."""
    lemmas = np.unique(lemmas, return_inverse=True)[1]
    lemma_count, random = lemmas.max() + 1, np.random.default_rng(abs(seed))
    probabilities = np.full(lemma_count, 1 / lemma_count)
    resampled = np.concatenate(
        [
            statistic(random.multinomial(lemma_count, probabilities, _RESAMPLE_BATCH_SIZE)[:, lemmas])
            for _ in range(_RESAMPLE_COUNT // _RESAMPLE_BATCH_SIZE)
        ]
    )
    resampled = resampled[np.isfinite(resampled)]
    low, high = (
        np.percentile(resampled, [2.5, 97.5]) if len(resampled) and lemma_count > 1 else (np.nan, np.nan)
    )
    return Estimate(float(statistic(np.ones((1, len(lemmas))))[0]), float(low), float(high))


def _compute_weighted_correlations(
    x: np.ndarray, y: np.ndarray, counts: np.ndarray, ranks: bool
) -> np.ndarray:
    """Return a correlation for each row of `counts`, which holds each item's multiplicity in a resample."""
    weights = counts / counts.sum(axis=1, keepdims=True)
    variables = [
        _compute_midranks(variable, counts) if ranks else variable / (np.abs(variable).max() or 1)
        for variable in (x, y)
    ]
    a, b = (variable - (weights * variable).sum(axis=1, keepdims=True) for variable in variables)
    variances = np.array([(weights * variable**2).sum(axis=1) for variable in (a, b)])
    return (weights * a * b).sum(axis=1) / np.sqrt(
        np.where(variances > 1e-24, variances, np.nan).prod(axis=0)
    )


def _compute_midranks(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the average rank of each value in each resample."""
    order = np.argsort(values)
    cumulative_counts = np.pad(counts[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    first, last = (np.searchsorted(values[order], values, side) for side in ("left", "right"))
    return (cumulative_counts[:, first] + cumulative_counts[:, last]) / 2


def compute_rank_correlation(ratings: np.ndarray, scores: np.ndarray) -> float:
    """Return Spearman's ρ over one lemma's forms, or NaN if all `ratings` or all `scores` are equal."""
    return float(_compute_weighted_correlations(ratings, scores, np.ones((1, len(ratings))), True)[0])
