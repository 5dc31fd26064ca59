"""A history cut at its failures: the time between them, and the events that lead up to each."""

from typing import NamedTuple

import numpy as np

from infra.clock import Integers
from model_service.chronicles.history import Events, Failures, History, Spans
from model_service.chronicles.matching import FREE, rank
from model_service.features.kernels import compiled


class Sequences(NamedTuple):
    """One for each failure that has valid time before it: the events from `begin` up to `earliest`."""

    train: Integers
    begin: Integers
    earliest: Integers
    latest: Integers


def sequences_of(history: History, lookback: int) -> Sequences:
    failures = history.failures
    begin = failures.earliest - lookback
    for row in np.flatnonzero(np.diff(failures.train) == 0):
        # An earlier repair may outlast this one, which `begin[row]` then reflects.
        begin[row + 1] = max(begin[row + 1], begin[row], failures.repaired[row] + 1)
    windows = Spans(failures.train, begin, failures.earliest)
    seen = overlap(windows, history.valid)
    rows = np.unique(rank(failures.train, failures.earliest, seen.train, seen.begin))
    return Sequences(failures.train[rows], begin[rows], failures.earliest[rows], failures.latest[rows])


def rows_within(sequences: Sequences, train: Integers, time: Integers) -> tuple[Integers, Integers]:
    """The rows of the sorted `train` and `time` that lie in a sequence, and the sequence of each."""
    return ranges(
        rank(train, time, sequences.train, sequences.begin - 1),
        rank(train, time, sequences.train, sequences.earliest - 1),
    )


def ranges(begin: Integers, end: Integers) -> tuple[Integers, Integers]:
    """All numbers from each `begin` up to its `end`, and which range each is from."""
    sizes = end - begin
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owner)) + (end - np.cumsum(sizes))[owner], owner


def before(history: History, cut: int) -> History:
    """What was known at `cut`."""
    events, failures = history.events, history.failures
    early, failed = events.time < cut, failures.earliest < cut
    return History(
        Events(*(column[early] for column in events)),
        Failures(*(column[failed] for column in failures)),
        clipped(history.valid, -FREE, cut),
        clipped(history.known, -FREE, cut),
    )


def clipped(spans: Spans, begin: int, end: int) -> Spans:
    low, high = np.maximum(spans.begin, begin), np.minimum(spans.end, end)
    kept = low < high
    return Spans(spans.train[kept], low[kept], high[kept])


def joined(spans: Spans) -> Spans:
    """Spans that touch become one."""
    first = np.ones(len(spans.train), np.bool_)
    first[1:] = (spans.train[1:] != spans.train[:-1]) | (spans.begin[1:] > spans.end[:-1])
    return Spans(spans.train[first], spans.begin[first], spans.end[np.roll(first, -1)])


def in_service(history: History) -> Spans:
    """The valid time other than from a failure through its repair: where a chronicle can fire."""
    valid = joined(history.valid)
    return overlap(valid, Spans(*_between(history.failures, np.unique(valid.train))))


def overlap(one: Spans, other: Spans) -> Spans:
    return Spans(*_overlap(one, other))


@compiled
def _overlap(one: Spans, other: Spans) -> tuple[Integers, Integers, Integers]:
    found = np.empty((3, len(one.train) + len(other.train)), np.int64)
    i = j = count = 0
    while i < len(one.train) and j < len(other.train):
        begin, end = max(one.begin[i], other.begin[j]), min(one.end[i], other.end[j])
        if one.train[i] == other.train[j] and begin < end:
            found[0, count], found[1, count], found[2, count] = one.train[i], begin, end
            count += 1
        if (one.train[i], one.end[i]) < (other.train[j], other.end[j]):
            i += 1
        else:
            j += 1
    return found[0, :count], found[1, :count], found[2, :count]


@compiled
def _between(failures: Failures, trains: Integers) -> tuple[Integers, Integers, Integers]:
    found = np.empty((3, len(failures.train) + len(trains)), np.int64)
    count = 0
    for train in trains:
        begin = -FREE
        for row in range(np.searchsorted(failures.train, train), np.searchsorted(failures.train, train + 1)):
            found[0, count], found[1, count], found[2, count] = train, begin, failures.earliest[row]
            begin = max(begin, failures.repaired[row] + 1)
            count += 1
        found[0, count], found[1, count], found[2, count] = train, begin, FREE
        count += 1
    return found[0, :count], found[1, :count], found[2, :count]
