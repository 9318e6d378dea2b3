"""Sparse log-linear features: a weight for each pair of a candidate's property and a feature name."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

import numpy as np

from morphlattice.fst.loglinear import fit_softmax

Weights = dict[str, dict[str, float]]
"""For each property of a candidate, a weight for each feature name."""

Features = tuple[list[int], list[float]]
"""One sparse row: its column indices and their values."""

_MAX_ITERATIONS = 40
_MIN_WEIGHT = 0.003


class TrainingInstances:
    """Candidate lists with their gold candidates, collected as the rows of a sparse matrix."""

    def __init__(self) -> None:
        self._new_column = count().__next__
        self._column_indices: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(self._new_column))
        self._columns: list[int] = []
        self._values: list[float] = []
        self._row_ends = [0]
        self._list_starts: list[int] = []
        self._gold_rows: list[int] = []

    def get_columns(self, properties: Iterable[str], feature_names: Iterable[str]) -> list[int]:
        """Return the column of each pair of property and feature name. A new pair gets a new column."""
        columns: list[int] = []
        for property_name in properties:
            columns += map(self._column_indices[property_name].__getitem__, feature_names)
        return columns

    def add_instance(self, candidates: Sequence[Features], gold_index: int) -> None:
        """Add one list of `candidates`, of which the one at `gold_index` is correct."""
        self._list_starts.append(len(self._row_ends) - 1)
        self._gold_rows.append(self._list_starts[-1] + gold_index)
        for columns, values in candidates:
            self._columns += columns
            self._values += values
            self._row_ends.append(len(self._columns))

    def fit_weights(self, l2_penalty: float, prior: Mapping[str, Mapping[str, float]]) -> Weights:
        """Return the fitted weights, with an L2 penalty toward `prior`, or zero where it has no entry."""
        prior_by_column = {
            self._column_indices[property_name][feature_name]: w
            for property_name, row in prior.items()
            for feature_name, w in row.items()
        }
        weights = np.zeros(self._new_column())
        weights[list(prior_by_column)] = list(prior_by_column.values())
        if self._list_starts:
            self._optimize_weights(weights, l2_penalty)
        rounded = weights.round(3).tolist()
        rows = {
            property_name: {
                feature_name: rounded[column]
                for feature_name, column in names.items()
                if abs(rounded[column]) > _MIN_WEIGHT
            }
            for property_name, names in self._column_indices.items()
        }
        return {property_name: row for property_name, row in rows.items() if row}

    def _optimize_weights(self, weights: np.ndarray, l2_penalty: float) -> None:
        """Fit `weights` in place. A column with under three entries, none in a gold row, keeps its prior."""
        from scipy.sparse import csr_array  # Slow to import, and only training needs it.

        row_count = len(self._row_ends) - 1
        matrix = csr_array((self._values, self._columns, self._row_ends), (row_count, len(weights)), float)
        list_starts, gold_rows = np.array(self._list_starts), np.array(self._gold_rows)
        column_counts = np.bincount(matrix.indices, minlength=len(weights))
        free_columns = np.flatnonzero(
            (column_counts > 2) | (np.bincount(matrix[gold_rows].indices, minlength=len(weights)) > 0)
        )
        fixed_weights = weights.copy()
        fixed_weights[free_columns] = 0
        weights[free_columns] = fit_softmax(
            matrix[:, free_columns],
            list_starts,
            gold_rows,
            prior_mean=weights[free_columns],
            prior_precision=l2_penalty,
            # Rare and common columns converge alike once each is scaled by its curvature.
            scales=(l2_penalty + column_counts[free_columns] / 50) ** -0.5,
            score_offsets=matrix @ fixed_weights,
            solver_options={"maxiter": _MAX_ITERATIONS, "maxcor": 4},
        )
