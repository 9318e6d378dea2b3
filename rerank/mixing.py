"""Mixing the lattice's and the networks' scores into one calibrated probability.

The mix is log-linear over a query's candidates and one more outcome, that none is correct, so a single
candidate can have a probability below one. Each weight is linear in the query's features, so the networks can
weigh more on an unseen tag.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from morphlattice.fst.loglinear import fit_softmax

_PROBABILITY_FLOOR = 0.002  # below this probability, differences between scores are mostly noise
_MIN_SCORE = -25.0


class QueryFeatures(NamedTuple):
    """Features of the training data available for a query, each from 0 to 1."""

    bias: float
    unseen_tag: float
    rare_tag: float
    known_lemma: float


# A row per column of `build_features`, and a column per field of `QueryFeatures`. Fitted on the dev and
# held-out rows of 75 training sets of the SIGMORPHON 2021 to 2023 tasks.
DEFAULT_WEIGHTS = np.array(
    [
        [0.26, 0.07, -0.16, 0.06],  # the lattice's score
        [-0.31, 0.14, 0.78, -0.01],  # not in the lattice
        [0.1, -0.04, 0.08, -0.08],  # the forward network's score
        [0.1, -0.04, 0.08, -0.08],  # the backward network's
        [0.09, -0.22, 0.08, 0.14],  # the networks' mean probability
        [0.29, 0.12, 0.1, 0.04],  # the mean of that and the lattice's
        [-1.18, 0.42, 0.39, 0.01],  # none of the candidates
        [0.31, 0.09, 0.06, 0.03],  # none, by the lattice's uncertainty
        [0.84, -0.26, -0.22, -0.04],  # none, by the networks' uncertainty
    ]
)
_PRIOR_PRECISION = np.array([80, 4, 200, 200, 80, 80, 4, 40, 40])[:, None] * np.array([1, 2, 2, 2])


class MixInstance(NamedTuple):
    """One query's candidates, with the correct one."""

    features: np.ndarray
    """From `build_features`."""
    query_features: QueryFeatures
    gold_row: int
    """The last row if no candidate is correct."""


def build_features(lattice_scores: np.ndarray, network_scores: np.ndarray) -> np.ndarray:
    """Return a row of features for each candidate, and a last row for none of them.

    `lattice_scores` has each candidate's log-probability or −inf. `network_scores` has a column per network.
    """
    lattice_probabilities, network_probabilities = np.exp(lattice_scores), np.exp(network_scores).mean(1)
    features = np.zeros((len(lattice_scores) + 1, len(DEFAULT_WEIGHTS)))
    features[:-1, 0] = np.log(lattice_probabilities + _PROBABILITY_FLOOR)
    features[:-1, 1] = np.isinf(lattice_scores)
    features[:-1, 2:4] = np.maximum(network_scores, _MIN_SCORE)  # a lone network fills both
    features[:-1, 4] = np.log(network_probabilities + _PROBABILITY_FLOOR)
    features[:-1, 5] = np.log((lattice_probabilities + network_probabilities) / 2 + _PROBABILITY_FLOOR)
    features[-1, 6:] = (
        1,
        np.log(1 + _PROBABILITY_FLOOR - lattice_probabilities.max()),
        np.log(1 + _PROBABILITY_FLOOR - network_probabilities.max()),
    )
    return features


def compute_log_probabilities(
    features: np.ndarray, query_features: QueryFeatures, weights: np.ndarray
) -> np.ndarray:
    """Return the mixed log-probability of each row of `features`."""
    scores = features @ (weights @ query_features)
    return scores - np.logaddexp.reduce(scores)


def fit_mix(instances: Sequence[MixInstance]) -> np.ndarray:
    """Return the maximum a posteriori weights, with `DEFAULT_WEIGHTS` as the prior mean."""
    if not instances:
        return DEFAULT_WEIGHTS
    list_starts = np.cumsum([0, *(len(instance.features) for instance in instances[:-1])])
    weights = fit_softmax(
        np.concatenate([np.kron(instance.features, instance.query_features) for instance in instances]),
        list_starts,
        list_starts + [instance.gold_row for instance in instances],
        prior_mean=DEFAULT_WEIGHTS.ravel(),
        prior_precision=_PRIOR_PRECISION.ravel(),
        solver_options={"ftol": 1e-7},
    )
    return weights.reshape(DEFAULT_WEIGHTS.shape).round(4)
