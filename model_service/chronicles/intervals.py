"""The gaps of a chronicle, from the occurrences of its itemsets before failures."""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from infra.clock import SECOND, Integers
from model_service.chronicles.history import Gap, History, Pattern
from model_service.chronicles.judging import Reals
from model_service.chronicles.matching import Matcher, bounds_of, latest_matches
from model_service.chronicles.sequences import Sequences, in_service, ranges, rows_within

Itemsets = tuple[tuple[int, ...], ...]

MOST_PAIRS = 200
"""Of two neighbouring positions, in the mean sequence. Beyond it, an event meets only the nearest."""
COARSE_ROUNDS, FINE_ROUNDS = 6, 8
MISS = 0.003
"""How often a bound may fall short of the true one, if the gaps are spread evenly."""
LEAST_MARGIN, MOST_MARGIN = 0.15, 0.8
"""As shares of a gap's range. Among noise the occurrences that agree best lie closer than the true ones."""
WORTH = 9.0
"""An outlying gap is a stray if it widens the interval of n others by more than about WORTH / n."""
MOST_STRAYS = 0.3
"""At each end of a gap."""


class Spots(NamedTuple):
    """Where an itemset occurs in the sequences."""

    sequence: Integers
    time: Integers
    key: Integers
    """Rises with sequence and time."""
    rate: Reals
    """For each sequence, how often its train logs the itemset in a microsecond."""


class Examples:
    """The sequences of a history, by itemset."""

    def __init__(self, history: History, sequences: Sequences) -> None:
        self.sequences, self.count = sequences, len(sequences.train)
        self.items = int(history.events.item.max(initial=0)) + 1
        self.matcher = Matcher(history.events, history.failures, np.arange(self.items))
        self.lookback = int((sequences.earliest - sequences.begin).max())
        service = in_service(history)
        served = np.bincount(service.train, service.end - service.begin, int(sequences.train[-1]) + 1)
        self.served = np.maximum(served[sequences.train], 1)
        self._spots: dict[tuple[int, ...], Spots] = {}

    def spots(self, itemset: tuple[int, ...]) -> Spots:
        if itemset not in self._spots:
            train, time, _ = self.matcher.occurrences(itemset)
            rows, sequence = rows_within(self.sequences, train, time)
            logged = np.searchsorted(train, self.sequences.train + 1)
            logged -= np.searchsorted(train, self.sequences.train)
            key = sequence * self.lookback + (time[rows] - self.sequences.begin[sequence])
            self._spots[itemset] = Spots(sequence, time[rows], key, np.maximum(logged, 1) / self.served)
        return self._spots[itemset]

    def holding(self, pattern: Pattern) -> Integers:
        """The sequences that hold the chronicle with its gaps, on any time that their failure may have."""
        each = [self.spots(itemset) for itemset in pattern.itemsets]
        slack, held = self.sequences.latest - self.sequences.earliest, []
        for width in np.unique(slack):
            failed, most = np.flatnonzero(slack == width), bounds_of(pattern)
            most[-1, :-1] += width
            sequence = np.concatenate([*(spots.sequence for spots in each), failed])
            time = np.concatenate([*(spots.time for spots in each), self.sequences.earliest[failed]])
            starts = np.cumsum([0, *(len(spots.time) for spots in each), len(failed)])
            held.append(sequence[latest_matches(sequence, time, starts, most)[:, -1]])
        return np.sort(np.concatenate(held))


def min_max(itemsets: Itemsets, examples: Examples) -> Pattern:
    """The paper's gaps: least to greatest, over each sequence's occurrence of the latest events."""
    sequence = np.arange(examples.count)
    key, times = (sequence + 1) * examples.lookback, np.empty((examples.count, 0), np.int64)
    for spots in map(examples.spots, reversed(itemsets)):
        row = np.searchsorted(spots.key, key) - 1
        held = (row >= 0) & (spots.sequence[row] == sequence)
        sequence, key = sequence[held], spots.key[row[held]]
        times = np.column_stack([spots.time[row[held]], times[held]])
    early = np.column_stack([times, examples.sequences.earliest[sequence]])
    late = np.column_stack([times, examples.sequences.latest[sequence]])
    gaps = (
        Gap(i, j, int((early[:, j] - early[:, i]).min()), int((late[:, j] - late[:, i]).max()))
        for i, j in combinations(range(len(itemsets) + 1), 2)
    )
    return Pattern(itemsets, tuple(gaps))


class _Link(NamedTuple):
    """Pairs of a spot and a later one of the next position, or its failure, by rising gap."""

    source: Integers
    target: Integers
    gap: Reals
    rate: Reals
    sources: int
    targets: int


class Alignment:
    """Which occurrences of the itemsets agree with each other, by expectation and maximisation.

    The model: a share of the sequences holds the itemsets at gaps that cluster, and all else is noise at its
    train's own rate. A histogram finds the clusters at whatever scale they have. Then a bell curve is fitted
    to each by its quartiles, which strays hardly move.
    """

    def __init__(self, itemsets: Itemsets, examples: Examples) -> None:
        self.itemsets, self._examples = itemsets, examples
        self._spots = [examples.spots(itemset) for itemset in itemsets]
        self._links = [*(self._link(*pair) for pair in pairwise(self._spots)), self._last_link()]
        self._share = 0.5
        octaves = [np.log2(np.maximum(link.gap / SECOND, 1)).astype(np.int64) for link in self._links]
        self._weigh([1 / (16 * SECOND * 2.0**octave) for octave in octaves])
        for _ in range(COARSE_ROUNDS if self.found else 0):
            self._weigh(list(map(_histogram, octaves, self._belief)))
        for _ in range(FINE_ROUNDS if self.found else 0):
            self._weigh([_bell(link.gap, b) for link, b in zip(self._links, self._belief, strict=True)])

    @property
    def found(self) -> bool:
        return bool(self._odds.any())

    @property
    def evidence(self) -> float:
        """The log of how much likelier the sequences are with the chronicle than as noise alone."""
        return float(np.log1p(self._share * (self._odds - 1)).sum())

    @property
    def holders(self) -> float:
        return self._share * self._examples.count

    def anchors(self, position: int) -> tuple[Integers, Integers]:
        """The sequence and time of the spots that carry nine tenths of the belief, or of the likeliest."""
        link, spots = self._links[position], self._spots[position]
        belief = np.bincount(link.source, self._belief[position], link.sources)
        order = np.argsort(-belief, kind="stable")
        count = int(np.searchsorted(np.cumsum(belief[order]), 0.9 * belief.sum())) + 1
        rows = np.sort(order[: min(count, 3 * self._examples.count)])
        return spots.sequence[rows], spots.time[rows]

    def leads(self) -> Reals:
        """The usual time from each position to the failure."""
        gaps = [np.average(link.gap, weights=b) for link, b in zip(self._links, self._belief, strict=True)]
        return np.cumsum(gaps[::-1])[::-1]

    def pattern(self, fewest: int) -> Pattern:
        """Gaps that hold the agreeing occurrences, from at least `fewest` sequences if so many have one."""
        likely = int((self._share * self._odds > 1 - self._share).sum())
        count = min(max(likely, fewest), np.count_nonzero(self._odds))
        sequence = np.argsort(-self._odds, kind="stable")[:count]
        earliest, latest = (column[sequence] for column in self._examples.sequences[2:])
        times = np.column_stack([self._likeliest(sequence), (earliest + latest) // 2])
        kept = np.logical_and.reduce([_without_strays(gaps) for gaps in np.diff(times).T])
        if not kept.any():
            kept[:] = True
        return Pattern(self.itemsets, _widened(times[kept], (latest - earliest + 1)[kept] // 2))

    def _link(self, one: Spots, other: Spots) -> _Link:
        first = np.searchsorted(other.key, one.key, "right")
        end = np.searchsorted(other.sequence, one.sequence, "right")
        if (end - first).sum() > (most := MOST_PAIRS * self._examples.count):
            end = np.minimum(end, first + max(most // len(first), 2))
        target, source = ranges(first, end)
        return _sorted_link(one, source, target, other.time)

    def _last_link(self) -> _Link:
        spots, sequences = self._spots[-1], self._examples.sequences
        middle = (sequences.earliest + sequences.latest) // 2
        return _sorted_link(spots, np.arange(len(spots.time)), spots.sequence, middle)

    def _weigh(self, densities: list[Reals]) -> None:
        """Forward and backward along the links: each sequence's odds, and the belief in each pair."""
        weights = [density / link.rate for density, link in zip(densities, self._links, strict=True)]
        ahead, self._arriving = np.ones(self._links[0].sources), []
        for link, weight in zip(self._links, weights, strict=True):
            self._arriving.append(ahead[link.source] * weight)
            ahead = np.minimum(np.bincount(link.target, self._arriving[-1], link.targets), 1e200)
        self._odds: Reals = ahead
        behind = self._share / (1 + self._share * (ahead - 1))
        self._share = min(max(float(behind @ ahead) / len(ahead), 1e-6), 0.99)
        self._belief: list[Reals] = []
        for link, weight, arriving in zip(
            self._links[::-1], weights[::-1], self._arriving[::-1], strict=True
        ):
            after = behind[link.target]
            self._belief.insert(0, arriving * after + 1e-300)
            behind = np.asarray(np.bincount(link.source, weight * after, link.sources), np.float64)

    def _likeliest(self, sequence: Integers) -> Integers:
        """For each of these sequences the times of one occurrence, chosen from the failure backward."""
        chosen, times = sequence, []
        for link, arriving, spots in zip(
            self._links[::-1], self._arriving[::-1], self._spots[::-1], strict=True
        ):
            greatest, source = np.zeros(link.targets), np.zeros(link.targets, np.int64)
            np.maximum.at(greatest, link.target, arriving)
            best = arriving == greatest[link.target]
            np.maximum.at(source, link.target[best], link.source[best])
            chosen = source[chosen]
            times.append(spots.time[chosen])
        return np.column_stack(times[::-1])


def _sorted_link(spots: Spots, source: Integers, target: Integers, later: Integers) -> _Link:
    gap = later[target] - spots.time[source]
    order = np.argsort(gap)
    source, target = source[order], target[order]
    rate = spots.rate[spots.sequence[source]]
    return _Link(source, target, gap[order].astype(np.float64), rate, len(spots.time), len(later))


def _histogram(octave: Integers, belief: Reals) -> Reals:
    shares = np.bincount(octave, belief) / belief.sum()
    density: Reals = (shares + 1e-3) / (SECOND * 2.0 ** np.arange(len(shares)))
    return density[octave]


def _bell(gap: Reals, belief: Reals) -> Reals:
    total = np.cumsum(belief)
    low, high = gap[np.searchsorted(total, (total[-1] / 4, total[-1] * 3 / 4))]
    middle = (low + high) / 2
    # The quartiles of a few gaps lie too close together.
    spread = max((high - low) / 1.35 * (1 + 6 / max(total[-1], 6)), middle / 100, SECOND)
    distance = np.minimum(((gap - middle) / spread) ** 2, 100)
    density: Reals = np.exp(-distance / 2) / (spread * np.sqrt(2 * np.pi))
    return density


def _without_strays(gaps: Integers) -> NDArray[np.bool_]:
    """Those in the likeliest interval: a gap in it earns `WORTH`, less the log of the interval's width."""
    ordered, count = np.sort(gaps), len(gaps)
    floor = ordered[count // 2] / 100 + SECOND
    usual = 2 * (ordered[count * 3 // 4] - ordered[count // 4]) + floor
    dropped = np.unique(np.geomspace(1, int(count * MOST_STRAYS) + 1, 60).round().astype(np.int64)) - 1
    low, high = ordered[dropped][:, None], ordered[-1 - dropped][None, :]
    inside = np.searchsorted(ordered, high, "right") - np.searchsorted(ordered, low)
    score = inside * (WORTH - np.log((high - low + floor) / usual))
    first, last = np.unravel_index(np.argmax(score), score.shape)
    return np.asarray((gaps >= low[first, 0]) & (gaps <= high[0, last]))


def _widened(times: Integers, slack: Integers) -> tuple[Gap, ...]:
    """`times` has a row for each occurrence. The failure, last, is within `slack` of its time."""
    count, failure = len(times), times.shape[1] - 1
    # An evenly spread gap ends beyond this share of its range with probability MISS.
    margin = np.clip(MISS ** (-1 / max(count - 1, 1)) - 1, LEAST_MARGIN, MOST_MARGIN)

    def own(first: int, second: int) -> tuple[int, int]:
        gaps, doubt = times[:, second] - times[:, first], slack * (second == failure)
        more = int(margin * np.ptp(gaps))
        least = min((gaps - doubt).min(), gaps.min() - more)
        most = max((gaps + doubt).max(), gaps.max() + more)
        return max(int(least), 0), int(most)

    steps, variances = [own(i, i + 1) for i in range(failure)], np.diff(times).var(axis=0)
    gaps = []
    for i, j in combinations(range(failure + 1), 2):
        least, most = map(sum, zip(*steps[i:j], strict=True))
        # A sum of independent steps seldom shows its extremes, so only steps that make up for each other
        # justify tighter bounds than their own.
        if (times[:, j] - times[:, i]).var() < 0.5 * variances[i:j].sum():
            least, most = max(least, own(i, j)[0]), min(most, own(i, j)[1])
        gaps.append(Gap(i, j, least, most))
    return tuple(gaps)
