"""Which items occur at some lag from given moments more often than they do anywhere.

Lags are tried in windows of doubling widths, each at overlapping offsets. A window counts once for a
sequence, and is compared with the share of all such windows that hold the item, so bursts do not mislead.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from infra.clock import SECOND, Integers
from model_service.chronicles.history import Events, Gap, Pattern
from model_service.chronicles.intervals import Examples, Itemsets
from model_service.chronicles.judging import Reals
from model_service.chronicles.matching import rank
from model_service.features.kernels import compiled

NARROWEST = 60 * SECOND
OFFSETS = 16
"""For each width, half of it apart."""


class Window(NamedTuple):
    """Where an item stands out most. Lags count back from the moment, so those after it are negative."""

    item: int
    least: int
    most: int
    chance: float
    """That such a window holds the item anywhere."""


class Screen:
    def __init__(self, events: Events, examples: Examples) -> None:
        self._events, self._sequences = events, examples.sequences
        train, begin, earliest, _ = examples.sequences
        self._first = rank(events.train, events.time, train, begin - 1)
        self._end = rank(events.train, events.time, train, earliest - 1)
        self._widths = NARROWEST << np.arange((examples.lookback // NARROWEST).bit_length() + 1)
        # A train weighs as its failures do, or the codes of trains that fail often would all stand out.
        weights = np.bincount(train, 1 / examples.served) / examples.count
        self._chance = np.clip(_presence(events, weights, self._widths, examples.items), 1e-9, 1 - 1e-9)

    def before_failures(self, *, fewest: int, score: float, most: int) -> list[Window]:
        sequence = np.arange(len(self._first))
        return self.around(sequence, self._sequences.earliest, fewest=fewest, score=score, most=most)

    def around(
        self, sequence: Integers, time: Integers, *, fewest: int, score: float, most: int
    ) -> list[Window]:
        """The best `most` items that `fewest` sequences have, and whose `surprise` reaches `score`."""
        counts = _counts(self._events, self._first, self._end, sequence, time, *self._chance.shape)
        item, after, level, offset = np.nonzero(counts >= fewest)
        tried = len(np.unique(sequence))
        chance = 1 - (1 - self._chance[item, level]) ** (len(sequence) / tried)
        scores = surprise(counts[item, after, level, offset], tried, chance)
        good = np.flatnonzero(scores >= score)
        windows: dict[int, Window] = {}
        for at in good[np.argsort(-scores[good], kind="stable")]:
            if item[at] not in windows:
                width = int(self._widths[level[at]])
                near = int(offset[at]) * width // 2
                least = -near - width if after[at] else near
                windows[item[at]] = Window(int(item[at]), least, least + width, float(chance[at]))
                if len(windows) == most:
                    break
        return list(windows.values())


def without_bystanders(pattern: Pattern, examples: Examples, *, score: float) -> Itemsets:
    """Less the positions that would fit the rest by luck, as a burst of a common code does.

    Such events keep time with each other, so none of them looks like noise until all are taken together.
    """
    size, held, best = len(pattern.itemsets), len(examples.holding(pattern)), pattern.itemsets
    for count in range(1, size):
        for group in combinations(range(size), count):
            rest = _only(pattern, tuple(position for position in range(size) if position not in group))
            holders = examples.holding(rest)
            width = min(g.most - g.least for g in pattern.gaps if (g.first in group) != (g.second in group))
            train, fired, *_ = examples.matcher.forecasts(_only(pattern, group))
            fresh = np.diff(train, prepend=-1) != 0
            covered = np.where(fresh, width, np.minimum(np.diff(fired, prepend=0), width))
            trains = examples.sequences.train[holders]
            shares = np.bincount(train, covered, trains.max() + 1)[trains] / examples.served[holders]
            chance = np.clip(shares, 1e-9, 1 - 1e-9).mean(keepdims=True)
            if (found := surprise(np.array([held]), len(holders), chance)[0]) < score:
                score, best = found, rest.itemsets
    return best


def _only(pattern: Pattern, positions: tuple[int, ...]) -> Pattern:
    new = {old: at for at, old in enumerate((*positions, len(pattern.itemsets)))}
    gaps = (Gap(new[i], new[j], least, most) for i, j, least, most in pattern.gaps if i in new and j in new)
    return Pattern(tuple(pattern.itemsets[position] for position in positions), tuple(gaps))


def surprise(count: Integers, tried: int, chance: Reals) -> Reals:
    """The binomial log-likelihood ratio, or 0 for no more than is expected."""
    share = count / tried
    return np.where(share > chance, tried * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)), 0)


@compiled
def _presence(events: Events, weights: Reals, widths: Integers, items: int) -> Reals:
    """For each item and width, the weighted share of windows that hold the item."""
    levels = len(widths)
    count, total = np.zeros((items, levels + 1)), np.zeros((items, levels + 1))
    last_train, last_time = np.full(items, -1), np.zeros(items, np.int64)
    for row, item in enumerate(events.item):
        train, time = events.train[row], events.time[row]
        if train < len(weights) and weights[train] > 0:
            gap = time - last_time[item] if last_train[item] == train else widths[-1]
            level = np.searchsorted(widths, gap)
            count[item, level] += weights[train]
            total[item, level] += weights[train] * gap
            last_train[item], last_time[item] = train, time
    # An event is the first in as many windows as the lesser of their width and the gap before it.
    shares = np.empty((items, levels))
    for level in range(levels):
        short, long = total[:, : level + 1].sum(axis=1), count[:, level + 1 :].sum(axis=1)
        shares[:, level] = short + long * widths[level]
    return shares


@compiled
def _counts(
    events: Events,
    first: Integers,
    end: Integers,
    sequence: Integers,
    time: Integers,
    items: int,
    levels: int,
) -> Integers:
    """The sequences that have an item in a window, by item, side, width and offset."""
    counts = np.zeros((items, 2, levels, OFFSETS), np.int64)
    seen = np.full(counts.shape, -1, np.int32)
    for at, own in enumerate(sequence):
        for row in range(first[own], end[own]):
            item, after = events.item[row], int(events.time[row] > time[at])
            halves = abs(events.time[row] - time[at]) // (NARROWEST // 2)
            for level in range(levels - 1, -1, -1):
                last = halves >> level
                if last > OFFSETS:
                    break
                for offset in range(max(last - 1, 0), min(last + 1, OFFSETS)):
                    if seen[item, after, level, offset] != own:
                        seen[item, after, level, offset] = own
                        counts[item, after, level, offset] += 1
    return counts
