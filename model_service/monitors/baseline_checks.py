"""The checks that a baseline is made of. Each scores one variable's readings, above 1 for an outlier.

They take `columns`, a row per variable. Windows are summed afresh at each reading, so a score is the same to
the last bit wherever the series starts.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from model_service.features.kernels import compiled

Floats = NDArray[np.float64]

SHORT = 8
LONG = 32
RECENT = 16
EDGE_WINDOW = 96
FEWEST_FOR_A_SHIFT = 4
HOLD = 64
"""Readings for which a condition that passed its limit needs only `HELD_SHARE` of it to last."""
HELD_SHARE = 0.6
REACH = max(EDGE_WINDOW, RECENT + LONG) + HOLD
"""How far back every check but `Runaway` looks."""
WARM_UP = {"level": 0, "relation": 0, "roughness": 1, "change": RECENT}


class Band(BaseModel):
    """How far below and above the centre the mean of `window` readings may lie."""

    window: int
    below: float
    above: float


class Shift(BaseModel):
    """Watches moving means of a variable, or of a signal made from it."""

    variable: int
    signal: Literal["level", "change", "roughness", "relation"]
    partner: int = 0
    """For a relation: the variable that, times `slope`, this one is expected to follow."""
    slope: float = 0.0
    centre: float = 0.0
    single: tuple[float, float] = (1.0, 1.0)
    """How far below and above the centre one reading may lie."""
    bands: list[Band] = []

    def series(self, columns: Floats) -> Floats:
        own: Floats = columns[self.variable]
        match self.signal:
            case "level":
                return own
            case "change":
                return _sudden_change(own)
            case "roughness":
                return np.abs(np.diff(own, prepend=own[:1]))
            case "relation":
                residual: Floats = own - self.slope * columns[self.partner]
                return residual

    def scores(self, columns: Floats) -> Floats:
        centred = self.series(columns) - self.centre
        centred[: WARM_UP[self.signal]] = 0
        below, above = self.single
        scores = np.maximum(centred / above, -centred / below)
        if self.signal == "roughness":
            # A single jump is for the other checks to judge; here a spike would count twice.
            scores[:] = 0
        # A rough signal has calm moments, so only a whole window of them ends its alarm.
        calm = LONG if self.signal == "roughness" else 3
        for band in self.bands:
            # Clipped, so that one wild reading is one outlier and not a window of them.
            most = band.window / max(FEWEST_FOR_A_SHIFT, band.window / 4)
            clipped = np.clip(centred, -min(below, most * band.below), min(above, most * band.above))
            shift = _shift_scores(clipped, band.window, band.below, band.above, calm)
            np.maximum(scores, _held(shift), out=scores)
        return scores


class Edge(BaseModel):
    """Counts readings beyond a sharp end of the range, such as the pressure at which a compressor cuts in.

    A leak moves that end long before it moves the mean.
    """

    variable: int
    side: Literal[-1, 1]
    value: float
    most: int

    def scores(self, columns: Floats) -> Floats:
        return _held(_edge_scores(self.side * (columns[self.variable] - self.value), self.most))


class Runaway(BaseModel):
    """Watches a drifting variable for moving much further in `lag` readings than its drift could take it."""

    variable: int
    centre: float
    lag: int
    limit: float

    def scores(self, columns: Floats) -> Floats:
        own = columns[self.variable]
        # The least of three distances: neither a return to the reference nor an old spike is a departure.
        distance = np.abs(own - self.centre)
        for lag in (self.lag, self.lag * 3 // 4):
            earlier = own[np.maximum(np.arange(len(own)) - lag, 0)]
            np.minimum(distance, np.abs(own - earlier), out=distance)
        return _held(distance / self.limit)


class Stuck(BaseModel):
    variable: int
    most: int

    def scores(self, columns: Floats) -> Floats:
        return repeats(columns[self.variable], REACH) / (self.most + 0.5)


@compiled
def _sudden_change(series: Floats) -> Floats:
    """Each reading less the mean of the `RECENT` before it; 0 until there are that many."""
    change = np.zeros(len(series))
    for at in range(RECENT, len(series)):
        for before in range(at - RECENT, at):
            change[at] += (series[at] - series[before]) / RECENT
    return change


@compiled
def _shift_scores(centred: Floats, window: int, below: float, above: float, calm: int) -> Floats:
    """The mean of the last `window` readings against its limits; 0 once the newest show that it is over."""
    scores = np.zeros(len(centred))
    for at in range(len(centred)):
        mean = centred[max(at + 1 - window, 0) : at + 1].sum() / window
        limit = above if mean > 0 else below
        score = abs(mean) / limit
        if score > HELD_SHARE and _is_over(centred[max(at + 1 - window, 0) : at + 1], mean, limit, calm):
            score = 0.0
        scores[at] = score
    return scores


@compiled
def _is_over(window: Floats, mean: float, limit: float, calm: int) -> bool:
    """Whether the window ends in `calm` or more readings near normal, and far from those before them."""
    total, squares, newest = window.sum(), (window * window).sum(), 0.0
    side = np.sign(mean)
    for new in range(1, len(window) - 1):
        newest += window[-new]
        old = len(window) - new
        now, before = newest / new, (total - newest) / old
        if new >= calm and now * side < min(0.4 * before * side, limit):
            # The window's own noise misses autocorrelation, and the limit misses a fault's extra noise.
            noise = (squares - new * now**2 - old * before**2) / (len(window) - 2)
            by_noise, by_limit = 16 * noise * (1 / new + 1 / old), 0.7 * limit**2 * len(window) / new
            if (before - now) ** 2 > max(by_noise, by_limit):
                return True
    return False


@compiled
def _edge_scores(beyond: Floats, most: int) -> Floats:
    """The count of readings beyond an edge against its limit; 0 after a pause too long for their pace."""
    scores = np.zeros(len(beyond))
    count, pause = 0.0, 0
    for at in range(len(beyond)):
        count += (beyond[at] > 0) - (at >= EDGE_WINDOW and beyond[at - EDGE_WINDOW] > 0)
        pause = 0 if beyond[at] > 0 else pause + 1
        # At the pace before it, such a pause has a chance of e to the -7, about one in a thousand.
        if count and pause * count < 7 * (EDGE_WINDOW - pause):
            scores[at] = count / (most + 0.5)
    return scores


@compiled
def repeats(series: Floats, most: int) -> Floats:
    """How many readings in a row have equalled the one before, up to `most`."""
    runs = np.zeros(len(series))
    for at in range(1, len(series)):
        if series[at] == series[at - 1]:
            runs[at] = min(runs[at - 1] + 1, most)
    return runs


@compiled
def _held(scores: Floats) -> Floats:
    """Hysteresis, so that a condition near its limit does not flicker."""
    result, left = scores.copy(), 0
    for at in range(len(scores)):
        if scores[at] > 1:
            left = HOLD
        elif left and scores[at] > HELD_SHARE:
            left -= 1
            result[at] = 1.001
        else:
            left = 0
    return result
