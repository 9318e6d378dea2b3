"""Softmax regression over candidate lists, with a Gaussian prior and optional bounds on the weights."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def fit_softmax(
    features: np.ndarray | csr_array,
    list_starts: np.ndarray,
    gold_rows: np.ndarray,
    *,
    prior_mean: np.ndarray,
    prior_precision: np.ndarray | float,
    bounds: tuple[np.ndarray | float, np.ndarray | float] = (-np.inf, np.inf),
    scales: np.ndarray | float = 1.0,
    score_offsets: np.ndarray | float = 0.0,
    solver_options: dict[str, float] | None = None,
) -> np.ndarray:
    """Return the maximum a posteriori weights, one for each column of `features`.

    `features` has a row for each candidate. List i starts at row `list_starts[i]`, and its correct candidate
    is row `gold_rows[i]`. A candidate's score is its row times the weights, plus its `score_offsets` entry.
    `bounds` are the lowest and highest weights. `scales` precondition the search, and `solver_options` go to
    SciPy's L-BFGS-B.
    """
    from scipy.optimize import Bounds, minimize  # Slow to import, and only training needs it.

    list_sizes = np.diff(list_starts, append=features.shape[0])
    dtype = np.result_type(features.dtype, np.float32)  # A product in another type would copy `features`.
    prior_scores = (features @ prior_mean.astype(dtype) + score_offsets).astype(float)

    def compute_loss_and_gradient(scaled_shift: np.ndarray) -> tuple[float, np.ndarray]:
        shift = scaled_shift * scales
        scores = prior_scores + features @ shift.astype(dtype)
        scores -= np.repeat(np.maximum.reduceat(scores, list_starts), list_sizes)
        score_gradient = np.exp(scores)
        normalizers = np.add.reduceat(score_gradient, list_starts)
        score_gradient /= np.repeat(normalizers, list_sizes)
        score_gradient[gold_rows] -= 1
        prior_gradient = prior_precision * shift
        loss = np.log(normalizers).sum() - scores[gold_rows].sum() + prior_gradient @ shift / 2
        return loss, (score_gradient.astype(dtype) @ features + prior_gradient) * scales

    lower, upper = ((bound - prior_mean) / scales for bound in bounds)
    result = minimize(
        compute_loss_and_gradient,
        np.zeros(len(prior_mean)),
        jac=True,
        method="L-BFGS-B",
        # SciPy reads bounds one at a time, which is slow for many weights.
        bounds=Bounds(lower, upper) if np.isfinite(np.append(lower, upper)).any() else None,
        options=solver_options,
    )
    return prior_mean + result.x * scales
