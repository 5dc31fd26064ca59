"""The default monitor: how far readings depart from a frozen healthy reference.

A sliding window learns a lasting fault as normal, and a frozen reference does not. Each variable gets those
checks that its reference can support: of its level, its roughness, its relation to another variable, its
edges, and whether it is stuck. One that drifts in normal use is compared with its own recent past instead.

It misses a slow fault in a drifting variable, and a change of phase or shape in a periodic one. It alarms on
any operating state that the reference did not include.
"""

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri

from model_service.monitors import baseline_reference as limits
from model_service.monitors.baseline_checks import (
    EDGE_WINDOW,
    HOLD,
    LONG,
    REACH,
    SHORT,
    WARM_UP,
    Band,
    Edge,
    Floats,
    Runaway,
    Shift,
    Stuck,
    repeats,
)

FEWEST_READINGS = 20
LIMITS_PER_VARIABLE = 8
"""About how many one-sided limits share a variable's part of the false alarms."""
LONGEST_LAG = 500
BEYOND_EDGE = 400
"""An edge is drawn so that about one healthy reading in this many lies beyond it."""


class Baseline(BaseModel):
    reach: int
    """A reading's result depends on it and on at most this many earlier readings."""
    centre: list[float]
    scale: list[float]
    drifting: list[int]
    constant: list[int]
    doubts: list[tuple[int, str]]
    """Variables whose reference looks unhealthy, each with a phrase to follow its name."""
    shifts: list[Shift]
    edges: list[Edge]
    stuck: list[Stuck]
    runaways: list[Runaway]

    def checks(self) -> list[Shift | Edge | Stuck | Runaway]:
        return [*self.shifts, *self.edges, *self.stuck, *self.runaways]


def learn(reference: Floats, *, false_alarm_rate: float = 0.001) -> Baseline:
    """From healthy readings, one a row. Up to about `false_alarm_rate` of their like will be outliers."""
    if len(reference) < FEWEST_READINGS or not 0 < false_alarm_rate < 1:
        raise ValueError(
            f"A baseline needs {FEWEST_READINGS} readings and a false alarm rate between 0 and 1."
        )
    columns = np.ascontiguousarray(reference.T, dtype=np.float64)
    chance = false_alarm_rate / (len(columns) * LIMITS_PER_VARIABLE)
    variables = range(len(columns))
    constant = [at for at in variables if not np.ptp(columns[at])]
    drifting = [at for at in variables if limits.drifts(columns[at])]
    steady = [at for at in variables if at not in constant and at not in drifting]
    shifts = [Shift(variable=at, signal="change" if at in drifting else "level") for at in variables]
    shifts += [Shift(variable=at, signal="roughness") for at in variables if at not in constant]
    shifts += _relations(columns, steady)
    runaways = [_runaway(at, columns[at], chance) for at in drifting]
    return Baseline(
        reach=max([REACH, *(runaway.lag + HOLD for runaway in runaways)]),
        centre=columns.mean(axis=1).tolist(),
        scale=[limits.resolution(columns[at]) if at in constant else columns[at].std() for at in variables],
        drifting=drifting,
        constant=constant,
        doubts=[(at, phrase) for at in variables if (phrase := limits.doubt(columns[at]))],
        shifts=[_with_limits(shift, columns, chance) for shift in shifts],
        edges=[edge for at in steady for edge in _edges(at, columns[at], chance)],
        runaways=runaways,
        stuck=[stuck for at in variables if (stuck := _stuck(at, columns[at], chance))],
    )


def departures(baseline: Baseline, values: Floats) -> Floats:
    """Per reading and variable. A reading is an outlier exactly when its row's maximum is above 1."""
    columns = np.ascontiguousarray(values.T, dtype=np.float64)
    result = np.zeros_like(columns)
    for check in baseline.checks():
        np.maximum(result[check.variable], check.scores(columns), out=result[check.variable])
    return result.T


def _with_limits(shift: Shift, columns: Floats, chance: float) -> Shift:
    series = shift.series(columns)[WARM_UP[shift.signal] :]
    step = limits.resolution(columns[shift.variable])
    centre = float(series.mean())
    if shift.signal == "change":
        # A drift may turn round, so its direction in the reference says nothing.
        series, centre = np.concatenate([series, -series[::-1]]), 0.0
    below, above = limits.mean_limits(series, 1, chance, step)
    top = min(max(len(series) // 20, 8), 40, len(series) - 1)
    below = max(below, limits.tail_limit(-series, chance, top))
    above = max(above, limits.tail_limit(series, chance, top))
    single = below, above
    bands = []
    for window in (LONG,) if shift.signal == "roughness" else (SHORT, LONG):
        below, above = limits.mean_limits(series, window, chance, step)
        # How often a quantised sensor flips depends on where between two steps its true level lies.
        least = step if shift.signal == "roughness" else 0.0
        bands.append(Band(window=window, below=max(below, least), above=max(above, least)))
    return shift.model_copy(update={"centre": centre, "single": single, "bands": bands})


def _relations(columns: Floats, steady: list[int]) -> list[Shift]:
    """Each variable against the one that follows it most closely, if any does."""
    if len(steady) < 2 or columns.shape[1] < 100:
        return []
    correlation = np.asarray(np.corrcoef(columns[steady]))
    np.fill_diagonal(correlation, 0)
    found = []
    for variable, row in zip(steady, correlation, strict=True):
        best = int(np.abs(row).argmax())
        slope = row[best] * columns[variable].std() / columns[steady[best]].std()
        shift = Shift(variable=variable, signal="relation", partner=steady[best], slope=slope)
        # An exact copy leaves only rounding, which has no distribution to learn.
        if 0.85 < abs(row[best]) < 1 - 1e-9 and not limits.drifts(shift.series(columns)):
            found.append(shift)
    return found


def _edges(variable: int, series: Floats, chance: float) -> list[Edge]:
    # The limit on the count holds for independent readings only.
    if len(series) < 2 * EDGE_WINDOW or limits.slow_share(series, SHORT) > 2 / SHORT:
        return []
    # A rank of 2 allows for the share beyond the edge being known only roughly.
    most = limits.count_limit(rank=2, among=2 * BEYOND_EDGE, window=EDGE_WINDOW, chance=chance)
    found = []
    for side in (-1, 1):
        outermost = np.sort(side * series)[-(len(series) // 10) :]
        sharp = np.quantile(outermost, 0.97) - outermost[0] < 0.6 * series.std()
        # The last step of a coarse sensor looks sharp, but is no edge of the thing measured.
        if sharp and len(np.unique(outermost)) > 8:
            distance = limits.tail_limit(side * series, 1 / BEYOND_EDGE, top=len(series) // 50)
            found.append(Edge(variable=variable, side=side, value=series.mean() + side * distance, most=most))
    return found


def _runaway(variable: int, series: Floats, chance: float) -> Runaway:
    # In as many readings again a random walk moves about 2.5 deviations, and more after a calm reference.
    limit = -ndtri(chance) * 4 * max(series.std(), limits.resolution(series))
    return Runaway(variable=variable, centre=series.mean(), lag=min(len(series), LONGEST_LAG), limit=limit)


def _stuck(variable: int, series: Floats, chance: float) -> Stuck | None:
    """None for a variable that often rests in normal use, such as a flag or a rare count."""
    runs = repeats(series, REACH)
    resting = (np.count_nonzero(runs) + 1) / len(series)
    if resting > 0.5:
        return None
    most = int(max(SHORT, 4 * runs.max(), 2 * np.log(chance) / np.log(resting)))
    return Stuck(variable=variable, most=most) if most < REACH else None
