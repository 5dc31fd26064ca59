"""How well risks rank days, and how sure that is."""

import numpy as np
from numpy.typing import NDArray

from infra.api.models import CalibrationBin
from model_service.features.panel import Flags, Floats, Rows
from model_service.learning.trees import Doubles

_RESAMPLES = 1000
_STEPS = 200


def _tallies(
    risk: Floats, warning: Flags, steps: Floats, group: NDArray[np.intp], groups: int
) -> tuple[Doubles, Doubles]:
    """Per group and step, highest first: the warning days, and all days, that reach it and no higher one."""
    cell = group * (len(steps) + 1) + len(steps) - np.searchsorted(steps, risk, side="right")
    hits, days = (
        np.bincount(some, minlength=groups * (len(steps) + 1)).reshape(groups, -1)
        for some in (cell[warning], cell)
    )
    return hits.astype(np.float64), days.astype(np.float64)


def _area(hits: Doubles, days: Doubles) -> Doubles:
    precision = hits.cumsum(axis=-1) / np.maximum(days.cumsum(axis=-1), 1e-12)
    return np.asarray((precision * hits).sum(axis=-1) / np.maximum(hits.sum(axis=-1), 1e-12))


def pr_auc(risk: Floats, warning: Flags) -> float:
    """Average precision."""
    return float(
        _area(*_tallies(risk, warning, np.unique(risk[warning]), np.zeros(len(risk), np.intp), 1))[0]
    )


def roc_auc(risk: Floats, warning: Flags) -> float:
    healthy, failing = np.sort(risk[~warning]), risk[warning]
    below = np.searchsorted(healthy, failing, side="left") + np.searchsorted(healthy, failing, side="right")
    return float(below.mean() / 2 / max(len(healthy), 1))


def intervals(
    risk: Floats, baseline: Floats, warning: Flags, train: Rows, day: Rows
) -> tuple[tuple[float, float], tuple[float, float]]:
    """95% intervals of the PR-AUC, and of its gain over the better of the baseline and the base rate.

    A train's days are not independent, so whole trains are resampled; in a small fleet, their quarters.
    """
    units = train if len(np.unique(train)) >= 30 else train.astype(np.int64) * 1000 + (day - day.min()) // 90
    distinct, group = np.unique(units, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(
        len(distinct), np.full(len(distinct), 1 / len(distinct)), _RESAMPLES
    )
    areas = []
    for scores in (risk, baseline, np.zeros_like(risk)):
        steps = np.unique(np.quantile(scores[warning], np.linspace(0, 1, _STEPS), method="lower"))
        hits, days = _tallies(scores, warning, steps, group, len(distinct))
        coarseness = pr_auc(scores, warning) - _area(hits.sum(axis=0), days.sum(axis=0))
        areas.append(_area(draws @ hits, draws @ days) + coarseness)
    own, gain = (
        np.quantile(one, [0.025, 0.975]).round(4)
        for one in (areas[0].clip(0, 1), areas[0] - np.maximum(areas[1], areas[2]))
    )
    return (float(own[0]), float(own[1])), (float(gain[0]), float(gain[1]))


def calibration(
    risk: Floats, warning: Flags, cuts: tuple[float, ...] = (0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99)
) -> list[CalibrationBin]:
    group = np.searchsorted(np.unique(np.quantile(risk, cuts)), risk)
    sums = zip(np.bincount(group), np.bincount(group, risk), np.bincount(group, warning), strict=True)
    return [
        CalibrationBin(days=days, mean_risk=round(risks / days, 5), share_failed=round(hits / days, 5))
        for days, risks, hits in sums
        if days
    ]


def top_precision(risk: Floats, warning: Flags, day: Rows) -> dict[int, float]:
    # A positive float's bits sort as the float does, which makes day and risk one key.
    order = np.argsort((day.astype(np.int64) << 32) - risk.view(np.int32), kind="stable")
    place = np.arange(len(day)) - np.searchsorted(day[order], day[order])
    return {most: round(float(warning[order[place < most]].mean()), 4) for most in (1, 5, 10)}
