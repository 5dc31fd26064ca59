"""Exact distance-based outliers over sliding windows.

A point is an outlier in a window where fewer than k others lie within the radius. Its k nearest neighbours in
time on either side settle that for all its windows at once, so the work does not grow with the number of
windows. The stream is taken about a window at a time, and cut in space where that spares comparisons.

The definition and the safe inliers are MCOD's. Its micro-clusters are left out: they spare work for points in
dense places, where the search already ends after a few vectorised steps.
"""

import math
import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_service.monitors.mcod_scan import Doubles, Indices, scan

__all__ = ["Doubles", "Indices", "Spells", "outlier_spells"]

# Small windows are taken many at a time, to spread the cost of a call.
LEAST_BATCH = 16_384
# A cut is worth its copying when it spares this many comparisons for each point of the region.
CUT_COST = 100
# The same for the cut's fixed cost, in points.
CUT_OVERHEAD = 2_000


class Spells(NamedTuple):
    """Each `point` is an outlier in windows `first` to `last` inclusive. Sorted by point, then window."""

    point: Indices
    first: Indices
    last: Indices
    # The fewest neighbours that the point had in any window of the spell.
    fewest: Indices


class _Region(NamedTuple):
    """Some wanted points among all that may be their neighbours, oldest first."""

    columns: Doubles
    rows: Indices
    wanted: NDArray[np.bool_]


def outlier_spells(points: Doubles, starts: Indices, ends: Indices, *, radius: float, k: int) -> Spells:
    """The runs of windows `points[starts[j]:ends[j]]` in which a point has fewer than `k` neighbours.

    Neither `starts` nor `ends` may decrease. A neighbour is another point whose Euclidean distance, summed in
    column order in float64, is at most `radius`.
    """
    if not radius >= 0 or k < 1:
        raise ValueError("The radius must be at least 0, and k at least 1.")
    if len(starts) != len(ends) or (starts[1:] < starts[:-1]).any() or (ends[1:] < ends[:-1]).any():
        raise ValueError("Each window needs a start and an end, and neither may decrease.")
    if len(starts) and (starts[0] < 0 or ends[-1] > len(points)):
        raise ValueError("The windows must lie within the points.")
    limit = _squared_limit(radius)
    found = [np.empty((0, 4), np.int64)]
    for begin, end, low, high in _batches(starts, ends):
        rows = np.arange(low, high)
        enter, leave = np.searchsorted(ends, rows, "right"), np.searchsorted(starts, rows, "right")
        held = np.flatnonzero(enter < leave)
        wanted = (held >= begin - low) & (held < end - low)
        if not wanted.any():
            continue
        whole = _Region(np.ascontiguousarray(points[low + held].T, np.float64), held, wanted)
        some = held[wanted][::64]
        reach = float(np.mean(ends[leave[some] - 1] - starts[enter[some]])) / len(held)
        for columns, part, own in _regions(whole, reach, limit):
            spells = scan(columns, enter[part], leave[part], np.flatnonzero(own), limit, int(k))
            spells[:, 0] = low + part[spells[:, 0]]
            found.append(spells)
    spells = np.concatenate(found)
    order = np.argsort(spells[:, 0], kind="stable")
    return Spells(*(column[order] for column in spells.T))


def _squared_limit(radius: float) -> float:
    """The greatest float whose square root is at most `radius`. The plain square may be a bit off."""
    limit = min(float(radius) * float(radius), sys.float_info.max)
    while math.sqrt(limit) > radius:
        limit = math.nextafter(limit, 0)
    while limit < math.inf and math.sqrt(above := math.nextafter(limit, math.inf)) <= radius:
        limit = above
    return limit


def _batches(starts: Indices, ends: Indices) -> Iterator[tuple[int, int, int, int]]:
    """The range of each batch of points, and the range of the points that share a window with them."""
    end = 0
    while (first := np.searchsorted(ends, end, "right")) < len(ends):
        begin = max(end, int(starts[first]))
        end = max(begin + LEAST_BATCH, int(ends[np.searchsorted(starts, begin, "right") - 1]))
        yield begin, end, int(starts[first]), int(ends[np.searchsorted(starts, end) - 1])


def _regions(whole: _Region, reach: float, limit: float) -> Iterator[_Region]:
    """Share out the wanted points, as a k-d tree does. Each meets the share `reach` of its region."""
    pending = [whole]
    while pending:
        region = pending.pop()
        if halves := _halves(region, reach, limit):
            pending += halves
        else:
            yield region


@np.errstate(over="ignore", under="ignore")
def _halves(region: _Region, reach: float, limit: float) -> list[_Region]:
    """The region cut across its widest variable, or nothing if that would not pay."""
    columns, rows, wanted = region
    own = np.flatnonzero(wanted)
    cost = CUT_COST * (len(rows) + CUT_OVERHEAD)
    if len(own) * len(rows) * reach / 2 <= cost:
        return []
    # Quantiles, so that a few wild values choose neither the variable nor the place.
    sample = np.sort(columns[:, own[:: len(own) // 64 + 1]])
    tenth = sample.shape[1] // 10
    widest = np.argmax(sample[:, -1 - tenth] - sample[:, tenth])
    values, median = columns[widest], sample[widest, sample.shape[1] // 2]
    below = values < median if median > sample[widest, tenth] else values <= median
    # Rounding keeps order, so no distance across the cut comes out less than the distance to the cut.
    border = np.square(values - median) <= limit
    sides = [(np.flatnonzero(side | border), side & wanted) for side in (below, ~below)]
    spared = sum(np.count_nonzero(theirs) * (len(rows) - len(kept)) for kept, theirs in sides)
    if spared * reach <= cost:
        return []
    return [_Region(columns.take(kept, axis=1), rows[kept], theirs[kept]) for kept, theirs in sides]
