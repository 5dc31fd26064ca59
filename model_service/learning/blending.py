"""Choosing among the learners and calibrating them at once, by how they did on days they had not seen."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from model_service.features.panel import Flags, Floats
from model_service.learning.trees import Doubles

# Equal weights are kept until the evidence against them is worth a few failures.
_TRUST_IN_EQUAL = 4


def blend(
    names: list[str], votes: Floats, warning: Flags, days_per_failure: float
) -> tuple[dict[str, float], float]:
    """The learners' weights, none negative, and the bias."""
    equal = np.full(len(names), 1 / len(names))
    if not warning.any() or warning.all():
        return dict(zip(names, equal.tolist(), strict=True)), 0.0
    step = int((~warning).sum()) // 100_000 + 1
    some = warning | (np.arange(len(warning)) % step == 0)
    weight = np.where(warning[some], 1, step) / days_per_failure
    middle = float(votes.mean(dtype=np.float64))
    centred, failed = votes[:, some].astype(np.float64) - middle, warning[some]

    def loss(chosen: Doubles) -> tuple[float, Doubles]:
        log_odds = chosen[:-1] @ centred + middle + chosen[-1]
        away = chosen - np.append(equal, 0)
        errors = weight * (expit(log_odds) - failed)
        value = (
            weight @ np.logaddexp(0, np.where(failed, -log_odds, log_odds)) + _TRUST_IN_EQUAL * away @ away
        )
        return float(value), np.append(centred @ errors, errors.sum()) + 2 * _TRUST_IN_EQUAL * away

    bounds = [(0, None)] * len(names) + [(None, None)]
    best = minimize(
        loss, np.append(equal, 0), jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-7}
    ).x.round(3)
    weights = best[:-1] if best[:-1].any() else equal / 100
    return dict(zip(names, weights.tolist(), strict=True)), float(best[-1] + middle * (1 - weights.sum()))
