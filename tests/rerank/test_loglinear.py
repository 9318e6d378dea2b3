import numpy as np
import pytest
from scipy.sparse import csr_array

from morphlattice.fst.loglinear import fit_softmax


def fit_three_to_one(matrix_type=np.array, **options):
    """Fit four lists of two candidates. The candidate with the feature is correct in three."""
    features, list_starts = matrix_type([[1.0], [0.0]] * 4), np.arange(0, 8, 2)
    options = {"prior_mean": np.array([-1.0]), "prior_precision": 0.0} | options
    return fit_softmax(features, list_starts, list_starts + [0, 0, 0, 1], **options)[0]


@pytest.mark.parametrize("matrix_type", [np.array, csr_array])
def test_weight_without_prior_is_the_log_odds(matrix_type):
    assert fit_three_to_one(matrix_type) == pytest.approx(np.log(3), abs=1e-3)


def test_precise_prior_keeps_the_weight_at_its_mean():
    assert fit_three_to_one(prior_precision=1e5) == pytest.approx(-1, abs=1e-3)


def test_bounds_apply_to_unscaled_weights():
    assert fit_three_to_one(bounds=(-2, 0.5), scales=0.3) == pytest.approx(0.5)
