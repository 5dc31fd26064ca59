"""Sliding windows by count or by time, and how long each reading was an outlier in them.

A reading's position is its number, or its time since the train's first reading. Window j holds the
positions from j * slide up to, but without, j * slide + window.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infra.clock import Integers
from model_service.monitors.mcod import outlier_spells
from model_service.monitors.readings import Values


class Lives(NamedTuple):
    """For each point that was ever an outlier."""

    point: Integers
    fewest: Integers
    """Neighbours, in any window."""
    first_end: Integers
    """Where the first window in which it was one ends."""
    mature_end: Integers
    """Where the window ends in which it reached the least life, or -1."""


@dataclass(frozen=True)
class Windows:
    size: int
    slide: int

    def lives(
        self,
        points: Values,
        positions: Integers,
        *,
        begin: int,
        end: int,
        radius: float,
        k: int,
        least: float,
    ) -> Lives:
        """Over the windows that lie within the positions from `begin` up to `end`."""
        first, stop = max(0, -(-begin // self.slide)), (end - self.size) // self.slide + 1
        numbers = self._distinct(positions, first, stop)
        starts = numbers * self.slide
        spells = outlier_spells(
            points,
            np.searchsorted(positions, starts),
            np.searchsorted(positions, starts + self.size),
            radius=radius,
            k=k,
        )
        if not len(spells.point):
            return Lives(*[spells.point] * 4)
        begins, stops = numbers[spells.first], np.append(numbers, stop)[spells.last + 1]
        point, own, owner = np.unique(spells.point, return_index=True, return_inverse=True)
        total = np.cumsum(stops - begins)
        lived = total - (total - (stops - begins))[own][owner]
        needed = max(1, int(np.ceil(least * (self.size // self.slide) - 1e-9)))
        ripe = (lived >= needed) & (lived - (stops - begins) < needed)
        mature_end = np.full(len(point), -1)
        mature_end[owner[ripe]] = (stops - 1 - (lived - needed))[ripe] * self.slide + self.size
        fewest = np.minimum.reduceat(spells.fewest, own)
        return Lives(point, fewest, begins[own] * self.slide + self.size, mature_end)

    def _distinct(self, positions: Integers, first: int, stop: int) -> Integers:
        """A slide of seconds over a year of sparse readings gives millions of equal windows. One will do."""
        if stop - first <= 2 * len(positions):
            return np.arange(first, max(first, stop))
        changes = np.concatenate([positions - self.size, positions]) // self.slide + 1
        return np.unique(np.append(changes[(changes > first) & (changes < stop)], first))
