"""Exact distance-based outliers over sliding windows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]


class Spells(NamedTuple):
    """Each `point` is an outlier in windows `first` to `last` inclusive. Sorted by point."""

    point: Indices
    first: Indices
    last: Indices
    fewest: Indices


def outlier_spells(points: Doubles, starts: Indices, ends: Indices, *, radius: float, k: int) -> Spells:
    """The runs of windows `points[starts[j]:ends[j]]` in which a point has fewer than `k` neighbours."""
    spells: list[list[int]] = []
    latest: dict[int, list[int]] = {}
    for window, (start, end) in enumerate(zip(starts, ends, strict=True)):
        for point in range(start, end):
            distances = np.sqrt(np.square(points[start:end] - points[point]).sum(axis=1))
            count = int((distances <= radius).sum()) - 1
            if count >= k:
                continue
            spell = latest.get(point)
            if spell is None or spell[2] != window - 1:
                spell = latest[point] = [point, window, window, count]
                spells.append(spell)
            spell[2:] = window, min(spell[3], count)
    return Spells(*np.array(sorted(spells), np.int64).reshape(-1, 4).T)
