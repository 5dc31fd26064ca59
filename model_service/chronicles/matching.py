"""Where a history covers a chronicle, and the forecast that follows.

Every gap bounds a difference of two times, and so does the demand that the forecast be not empty. Under such
bounds, the position-wise latest of two matches is a match too. So one match is the latest in every position,
and lowering whichever event is too late finds it without backtracking. One backward sweep finds them all, in
time linear in the events however wide the gaps.
"""

from typing import NamedTuple

import numpy as np

from infra.clock import Integers
from model_service.chronicles.history import Events, Failures, Pattern
from model_service.features.kernels import compiled

FREE = 2**61
"""Longer than any gap, and safe to add to a time."""


class Forecasts(NamedTuple):
    """By train and time."""

    train: Integers
    fired: Integers
    earliest: Integers
    latest: Integers
    matched: Integers
    """A row for each forecast, with the time of each itemset. The last is `fired`."""

    def take(self, rows: Integers) -> "Forecasts":
        return Forecasts(*(column[rows] for column in self))


class Occurrences(NamedTuple):
    """Of one itemset, by train and time."""

    train: Integers
    time: Integers
    stretch: Integers
    """Rises with each train and each failure. A match stays within one stretch."""


class Matcher:
    """Events indexed by item, to match many chronicles against. Only those of `items` are kept."""

    def __init__(self, events: Events, failures: Failures, items: Integers) -> None:
        self._events, self._failures = events, failures
        self._rows, self._starts = _rows_by_item(events.item, items)
        self._known: dict[tuple[int, ...], Occurrences] = {}

    def occurrences(self, itemset: tuple[int, ...]) -> Occurrences:
        """Where all the items occur at once, other than from a failure through its repair."""
        if itemset in self._known:
            return self._known[itemset]
        rows = min((self._rows[self._starts[item] : self._starts[item + 1]] for item in itemset), key=len)
        found = Occurrences(*_occurrences(self._events, self._failures, rows, np.unique(itemset)))
        if len(itemset) == 1:
            self._known[itemset] = found
        return found

    def forecasts(self, pattern: Pattern) -> Forecasts:
        size = len(pattern.itemsets)
        each = [self.occurrences(itemset) for itemset in pattern.itemsets]
        train, time, stretch = (np.concatenate(columns) for columns in zip(*each, strict=True))
        starts = np.cumsum([0, *(len(found.time) for found in each)])
        most = bounds_of(pattern)
        soonest, farthest = -most[size, :size], most[:size, size]
        between = np.minimum(most[:size, :size], farthest[:, None] - soonest[None, :])
        rows = latest_matches(stretch, time, starts, between)
        matched = time[rows]
        return Forecasts(
            train[rows[:, -1]],
            matched[:, -1].copy(),
            (matched + soonest).max(axis=1),
            (matched + farthest).min(axis=1),
            matched,
        )


def items_of(*patterns: Pattern) -> Integers:
    return np.array(sorted({i for p in patterns for itemset in p.itemsets for i in itemset}), np.int64)


def forecasts(pattern: Pattern, events: Events, failures: Failures) -> Forecasts:
    """One for each time at which a match ends. Of several such matches, that of the latest events counts."""
    return Matcher(events, failures, items_of(pattern)).forecasts(pattern)


def distinct(forecasts: Forecasts, failures: Failures) -> Forecasts:
    """Without those that fire while one that was kept still runs, with no failure between."""
    following = rank(failures.train, failures.earliest, forecasts.train, forecasts.fired)
    return forecasts.take(_first_of_runs(forecasts.train + following, forecasts.fired, forecasts.latest))


def bounds_of(pattern: Pattern) -> Integers:
    """At [i, j], the most by which position j may be later than position i. The failure comes last."""
    size = len(pattern.itemsets)
    most = np.full((size + 1, size + 1), FREE, np.int64)
    most[np.tril_indices(size, -1)] = -1
    most[size] = 0
    for first, second, least, greatest in pattern.gaps:
        most[first, second] = min(most[first, second], greatest)
        most[second, first] = min(most[second, first], -least)
    return most


@compiled
def rank(trains: Integers, times: Integers, train: Integers, time: Integers) -> Integers:
    """For each `train` and `time`, how many of the sorted `trains` and `times` are no later."""
    result = np.empty(len(train), np.int64)
    low = high = 0
    for at in range(len(train)):
        if at == 0 or train[at] != train[at - 1]:
            low = int(np.searchsorted(trains, train[at]))
            high = int(np.searchsorted(trains, train[at], side="right"))
        result[at] = low + np.searchsorted(times[low:high], time[at], side="right")
    return result


@compiled
def _rows_by_item(item: Integers, wanted: Integers) -> tuple[Integers, Integers]:
    counts = np.full(wanted.max() + 1 if len(wanted) else 0, -1, np.int64)
    counts[wanted] = 0
    for value in item:
        if value < len(counts) and counts[value] >= 0:
            counts[value] += 1
    starts = np.zeros(len(counts) + 1, np.int64)
    starts[1:] = np.cumsum(np.maximum(counts, 0))
    rows, free = np.empty(starts[-1], np.int64), starts.copy()
    for row, value in enumerate(item):
        if value < len(counts) and counts[value] >= 0:
            rows[free[value]] = row
            free[value] += 1
    return rows, starts


@compiled
def _occurrences(
    events: Events, failures: Failures, rows: Integers, itemset: Integers
) -> tuple[Integers, Integers, Integers]:
    found = np.empty((3, len(rows)), np.int64)
    count = passed = 0
    failed, repaired = -1, 0
    for row in rows:
        train, time = events.train[row], events.time[row]
        while passed < len(failures.train) and (
            (failures.train[passed], failures.earliest[passed]) <= (train, time)
        ):
            if failures.train[passed] != failed or failures.repaired[passed] > repaired:
                failed, repaired = failures.train[passed], failures.repaired[passed]
            passed += 1
        if (failed != train or time > repaired) and (len(itemset) == 1 or _all_occur(events, row, itemset)):
            found[0, count], found[1, count], found[2, count] = train, time, train + passed
            count += 1
    return found[0, :count], found[1, :count], found[2, :count]


@compiled
def _all_occur(events: Events, row: int, itemset: Integers) -> bool:
    moment = events.train[row], events.time[row]
    while row > 0 and (events.train[row - 1], events.time[row - 1]) == moment:
        row -= 1
    seen = 0
    while seen < len(itemset) and row < len(events.time) and (events.train[row], events.time[row]) == moment:
        seen += events.item[row] == itemset[seen]
        row += 1
    return seen == len(itemset)


@compiled
def latest_matches(stretch: Integers, time: Integers, starts: Integers, most: Integers) -> Integers:
    """Rows of `time`, which holds the occurrences of each position from its entry in `starts` on."""
    size = len(most)
    at = starts[1:] - 1
    free = starts[-1] - starts[-2]
    matches = np.empty((free, size), np.int64)
    if (at < starts[:-1]).any():
        return matches[:0]
    while at[-1] >= starts[-2]:
        settled = True
        for i in range(size - 1, -1, -1):
            for j in range(size):
                limit = stretch[at[i]], time[at[i]] + most[i, j]
                while (stretch[at[j]], time[at[j]]) > limit:
                    at[j] -= 1
                    settled = False
                    if at[j] < starts[j]:
                        return matches[free:]
        if settled:
            free -= 1
            matches[free] = at
            at[-1] -= 1
    return matches[free:]


@compiled
def _first_of_runs(stretch: Integers, fired: Integers, latest: Integers) -> Integers:
    kept, count = np.empty(len(fired), np.int64), 0
    for row in range(len(fired)):
        if count == 0 or stretch[row] != stretch[kept[count - 1]] or fired[row] >= latest[kept[count - 1]]:
            kept[count] = row
            count += 1
    return kept[:count]
