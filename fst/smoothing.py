"""Witten-Bell smoothing. Each function takes numbers or NumPy arrays.

A context with `total` observations of `type_count` distinct outcomes gives its lower-order distribution the
weight of `type_count` further observations. Scale `type_count` to smooth more or less.
"""

import numpy as np


def interpolate[T: (float, np.ndarray)](count: T, total: T, type_count: T, backoff_probability: T) -> T:
    """Return the probability of an outcome seen `count` times, given its lower-order probability."""
    return (count + type_count * backoff_probability) / (total + type_count)


def compute_backoff_weight[T: (float, np.ndarray)](total: T, type_count: T) -> T:
    """Return the probability mass that a context leaves to its lower-order distribution."""
    return type_count / (total + type_count)
