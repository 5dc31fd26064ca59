"""Drawing some of the rows."""

import numpy as np
from numpy.typing import NDArray

from model_service.features.panel import Flags, Panel, Rows
from model_service.learning.trees import Doubles


def at_most(most: int, rows: Rows, random: np.random.Generator, weight: Doubles | None = None) -> Rows:
    """Ascending. With a `weight` for each of `rows`, a heavier one is likelier to be drawn."""
    wait = random.exponential(size=len(rows)) / (1 if weight is None else weight)
    return np.sort(rows[np.argsort(wait)[:most]])


def of_each_class(
    most: tuple[int, int], positive: Flags, random: np.random.Generator, weight: Doubles | None = None
) -> Rows:
    """At most so many positive rows, and so many negative ones."""
    classes = (np.flatnonzero(one).astype(np.int32) for one in (positive, ~positive))
    drawn = [
        at_most(size, rows, random, None if weight is None else weight[rows])
        for size, rows in zip(most, classes, strict=True)
    ]
    return np.sort(np.concatenate(drawn))


def thinned(most: int, strata: NDArray[np.integer], random: np.random.Generator) -> tuple[Rows, Doubles]:
    """At most so many rows, and how many each stands for. Small strata stay whole."""
    names, sizes = np.unique(strata, return_counts=True)
    weight = np.zeros(len(strata))
    for done, at in enumerate(np.argsort(sizes)):
        members = np.flatnonzero(strata == names[at]).astype(np.int32)
        # The largest stratum, the healthy days, decides the false alarms, so half of the room is its own.
        waiting = len(names) - done
        drawn = at_most(most if waiting == 1 else most // (2 * (len(names) - 1)), members, random)
        weight[drawn], most = len(members) / len(drawn), most - len(drawn)
    rows = np.flatnonzero(weight).astype(np.int32)
    return rows, weight[rows]


def far_from_failures(panel: Panel, trains: Rows, failure_rows: NDArray[np.int64], days: int) -> Flags:
    """The rows more than so many days from every failure of their own train."""
    far = np.ones(len(panel.day), np.bool_)
    for train, row in zip(trains, failure_rows, strict=True):
        first, after = np.clip([row - days, row + days + 1], panel.starts[train], panel.starts[train + 1])
        far[first:after] = False
    return far
