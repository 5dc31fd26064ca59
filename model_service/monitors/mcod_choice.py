"""MCOD's parameters, chosen from healthy readings for a stated false-alarm rate.

Each reading of the reference needs some radius to find k neighbours in its windows. The choice is the radius
that all but the stated share of readings need. It holds as long as health goes on looking like the reference.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from model_service.monitors.mcod_scan import Doubles, Indices

# A long reference is sampled: so many readings, each against so many others. That errs towards fewer alarms.
MOST_READINGS = 4_000
MOST_OTHERS = 1_000
# The tail is fitted to at least so many of the loneliest readings.
TAIL = 20


class Choice(NamedTuple):
    """`radius` and `k` apply to the points `(values - centre) / scale`."""

    centre: Doubles
    scale: Doubles
    radius: float
    k: int


def choose(
    reference: Doubles,
    *,
    window: int,
    slide: int,
    false_alarm_rate: float,
    normalize: bool,
    radius: float | None,
    k: int | None,
) -> Choice:
    """Parameters under which at most about `false_alarm_rate` of healthy readings are ever an outlier.

    The reference is in time order; `window` and `slide` count readings. A given `radius` or `k` is kept. For
    a given radius, k is the greatest that meets the rate, up to half the window, or 1 if none does.

    To normalise is to use the reference's mean and standard deviation. A constant variable has none, so its
    scale is a thousandth of its value, or 0.001 if that is zero: rounding noise passes, a change stands out.
    """
    if len(reference) < 2 or window < 1 or slide < 1 or not 0 < false_alarm_rate < 1:
        raise ValueError("The choice needs two readings, a window, a slide, and a rate between 0 and 1.")
    centre, scale = mean, deviation = _moments(reference)
    if not normalize:
        centre, scale = np.zeros_like(mean), np.ones_like(mean)
    if radius is not None and k is not None:
        return Choice(centre, scale, radius, k)

    points = reference / scale - centre / scale
    if radius is None:
        k = _usual_k(window, slide) if k is None else k
        needed = _radii(points, window, np.array([k]), false_alarm_rate)[0]
        # Leave room for one more step of the sensor, and 1% for its rounding. Only a reference that is
        # constant throughout needs no radius at all.
        radius = 1.01 * (math.hypot(needed, _step(points)) or float((deviation / scale).min()))
    else:
        ks = np.unique(np.geomspace(1, max(1, window // 2), 64).round().astype(np.int64))
        k = int(ks[_radii(points, window, ks, false_alarm_rate) <= radius].max(initial=1))
    return Choice(centre, scale, radius, k)


def _moments(reference: Doubles) -> tuple[Doubles, Doubles]:
    # In units of the greatest value, whose square might overflow.
    peak = np.abs(reference).max(axis=0)
    peak[peak < 1e-300] = 1.0
    shares = reference / peak
    deviation = shares.std(axis=0)
    return peak * shares.mean(axis=0), peak * np.where(deviation > 1e-12, deviation, 1e-3)


def _usual_k(window: int, slide: int) -> int:
    """A slide's worth, so that the readings of a new fault cannot vouch for each other at first sight.

    It stays between 1% and 5% of the window, since a healthy state rarer than k would force a wide radius.
    A small window gets 5 if it has room.
    """
    return max(min(slide, window // 20), window // 100, min(5, window // 4), 1)


def _step(points: Doubles) -> float:
    """The coarsest resolution among the variables that repeat their values."""
    levels = (np.unique(column) for column in points[:: len(points) // MOST_READINGS + 1].T)
    most = min(len(points), MOST_READINGS) / 2
    return max((float(np.diff(each).min()) for each in levels if 1 < len(each) <= most), default=0.0)


def _radii(points: Doubles, window: int, ks: Indices, rate: float) -> Doubles:
    """For each k, the radius that all but the share `rate` of healthy readings need."""
    unit = float(np.abs(points).max()) or 1.0
    needs = np.sort(_needs(points / unit, window, ks), axis=0)[::-1]
    # A short reference has not seen its rarest readings. Extend its tail as an exponential one, with the
    # slope raised by two standard errors.
    tail = max(1, min(max(TAIL, round(4 * rate * len(needs))), len(needs) // 2))
    slope = (needs[:tail] - needs[tail]).mean(axis=0) * (1 + 2 / math.sqrt(tail))
    extended = needs[tail] + slope * math.log(tail / len(needs) / rate)
    radii: Doubles = unit * np.maximum(extended, needs[int(rate * len(needs))])
    return radii


def _needs(points: Doubles, window: int, ks: Indices) -> Doubles:
    """For each sampled reading and each k, the distance to its k-th neighbour in its loneliest window."""
    random, size, others = np.random.default_rng(0), len(points), max(1, window - 1)
    if 2 * others <= size:
        # A reading's first and last windows: all before it, and all after it.
        lags = 1 + np.sort(random.permutation(others)[:MOST_OTHERS])
        sides = [-lags, lags]
    else:
        # The reference, as a ring, stands in for the window. Readings close in time are left out: they are
        # alike, and would be a far smaller share of the window than of the reference.
        lags = np.arange(size // 8 + 1, size - size // 8)
        sides = [np.sort(random.permutation(lags)[:MOST_OTHERS])]
        # The loneliest of a reading's windows holds fewer neighbours than the average one.
        ks = ks + np.sqrt(ks).astype(np.int64)
    ranks = np.minimum(np.ceil(ks * len(sides[0]) / others).astype(np.int64), len(sides[0])) - 1

    readings = np.sort(random.permutation(size)[:MOST_READINGS])
    needs = np.zeros((len(readings), len(ks)))
    for need, reading in zip(needs, readings, strict=True):
        for side in sides:
            if len(sides) == 1 or 0 <= reading + np.sign(side[0]) * others < size:
                distances = cdist(points[reading, None], points.take(reading + side, axis=0, mode="wrap"))
                np.maximum(need, np.sort(distances[0])[ranks], out=need)
    return needs
