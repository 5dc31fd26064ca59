"""Weighted logistic regression, with the penalty of scikit-learn's default (L2, C = 1, a free constant).

Newton's method reaches the optimum in a few steps even where the classes are nearly separable, and a job
can be cancelled between them.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import expit

from model_service.studies.logistic.state import Columns, Flags, Floats, Rows

_MOST_STEPS = 100
_TOLERANCE = 1e-12
"""The share of the loss that a further step must promise to save."""


def scales(rows: Rows) -> tuple[Floats, Floats]:
    """Each number's mean and deviation over the hours that have it. A constant's deviation is infinite."""
    numbers = rows.columns.numbers
    hours = rows.hours[:, None] * ~np.isnan(numbers)
    total = np.maximum(hours.sum(axis=0), 1)
    mean = np.nansum(hours * numbers, axis=0) / total
    deviation = np.sqrt(np.nansum(hours * (numbers - mean) ** 2, axis=0) / total)
    return mean, np.where(deviation > 1e-9 * np.abs(mean), deviation, np.inf)


def design(columns: Columns, mean: Floats, deviation: Floats) -> sparse.csr_array:
    """The constant comes first. A missing number counts as the mean."""
    standard = np.nan_to_num((columns.numbers - mean) / deviation, copy=False)
    constant = sparse.csr_array(np.ones((len(standard), 1)))
    return sparse.hstack([constant, columns.flags, sparse.csr_array(standard)], format="csr")


def fit(matrix: sparse.csr_array, fails: Flags, importance: Floats, pulse: Callable[[], None]) -> Floats:
    """The weights of a `design`'s columns. Both classes must occur."""
    penalty, weights = np.ones(matrix.shape[1]), np.zeros(matrix.shape[1])
    penalty[0], weights[0] = 0, np.log(importance[fails].sum() / importance[~fails].sum())
    transposed, sign = matrix.T.tocsr(), np.where(fails, -1.0, 1.0)

    def loss(tried: Floats) -> float:
        errors = importance * np.logaddexp(0, sign * (matrix @ tried))
        return float(errors.sum() + (penalty * tried**2).sum() / 2)

    for _ in range(_MOST_STEPS):
        pulse()
        odds = matrix @ weights
        gradient = transposed @ (importance * sign * expit(sign * odds)) + penalty * weights
        curvature = sparse.diags_array(importance * expit(odds) * expit(-odds))
        step = np.linalg.solve((transposed @ (curvature @ matrix)).toarray() + np.diag(penalty), gradient)
        now = loss(weights)
        if gradient @ step < _TOLERANCE * now:
            return np.asarray(weights - step)
        while loss(weights - step) > now:
            step /= 2
        weights = weights - step
    return weights
