"""Beta regression with a random intercept: `proportion ~ score + (1 | lemma)`, with a logit link.

Each lemma's intercept is integrated out by Laplace's method, as R's glmmTMB does. Intercepts are written as
the standard deviation times a standard normal, so a deviation of zero is an ordinary point of the likelihood.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, expit, gammaln, zeta

_PARAMETER_COUNT = 4
_MAX_LOGIT = 25.0


class BetaFit(NamedTuple):
    aic: float
    log_likelihood: float
    intercept: float
    slope: float
    precision: float
    lemma_deviation: float


def fit_beta_regression(proportions: np.ndarray, scores: np.ndarray, lemmas: np.ndarray) -> BetaFit:
    """Return the maximum-likelihood fit to `proportions`, strictly between 0 and 1. `lemmas` are indices."""
    centre, standard_deviation = scores.mean(), scores.std() or 1.0
    standardized = (scores - centre) / standard_deviation
    modes = np.zeros(lemmas.max() + 1)

    def compute_loss(parameters: np.ndarray) -> float:
        intercept, slope, log_precision, deviation = parameters
        return -_compute_marginal_likelihood(
            proportions, intercept + slope * standardized, np.exp(log_precision), deviation, lemmas, modes
        )

    bounds = [(-10, 10), (-10, 10), (-3, 10), (0, 10)]
    result = minimize(compute_loss, [0, 0, 1.5, 0.3], method="SLSQP", bounds=bounds, options={"ftol": 1e-9})
    intercept, slope, log_precision, deviation = result.x
    values = (
        intercept - slope * centre / standard_deviation,
        slope / standard_deviation,
        np.exp(log_precision),
        deviation,
    )
    return BetaFit(*map(float, (2 * result.fun + 2 * _PARAMETER_COUNT, -result.fun, *values)))


def _compute_marginal_likelihood(
    proportions: np.ndarray,
    logits: np.ndarray,
    precision: float,
    deviation: float,
    lemmas: np.ndarray,
    modes: np.ndarray,
) -> float:
    """Return the log-likelihood. Newton's method updates `modes`, each lemma's intercept mode, in place."""
    log_proportions, log_complements = np.log(proportions), np.log1p(-proportions)
    for _ in range(100):
        mean = expit(np.clip(logits + deviation * modes[lemmas], -_MAX_LOGIT, _MAX_LOGIT))
        a, b, rate = mean * precision, (1 - mean) * precision, precision * mean * (1 - mean)
        gradient = rate * (log_proportions - log_complements - digamma(a) + digamma(b))
        information = rate**2 * (zeta(2, a) + zeta(2, b))
        expected = 1 + deviation**2 * np.bincount(lemmas, information)
        observed = expected - deviation**2 * np.bincount(lemmas, gradient * (1 - 2 * mean))
        curvature = np.maximum(observed, expected / 4)
        step = (deviation * np.bincount(lemmas, gradient) - modes) / curvature
        if np.abs(step).max() < 1e-11:
            break
        modes += np.clip(step, -1 / (1 + deviation), 1 / (1 + deviation))
    density = (
        gammaln(precision) - gammaln(a) - gammaln(b) + (a - 1) * log_proportions + (b - 1) * log_complements
    )
    return float(density.sum() - (modes @ modes + np.log(curvature).sum()) / 2)
