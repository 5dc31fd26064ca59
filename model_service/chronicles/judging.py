"""How well a chronicle forecasts, and whether luck would do as well.

Luck is the same forecasts slid along their own train's time in service, all by one random step and wrapping
around. That keeps how often each train fails and fires, and how both bunch. The distribution over all steps
is computed, not sampled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from infra.clock import Integers
from model_service.chronicles.history import Failures, History, Pattern, Spans
from model_service.chronicles.matching import FREE, Forecasts, Matcher, distinct, items_of, rank
from model_service.chronicles.sequences import clipped, in_service, joined
from model_service.features.kernels import compiled

Reals = NDArray[np.float64]

FAILURES_PER_BLOCK = 2
"""A train's time slides in blocks of about this many failures. One slide of a whole train lines all its
forecasts up too often for a fleet of a few trains ever to prove anything."""


class Figures(NamedTuple):
    forecasts: int
    """Fired in the period, without repeats and those whose outcome cannot be known."""
    right: int
    """The train's next failure came within 1.5 times the time from `fired` to `latest`."""
    failures: int
    caught: int
    """Failures of the period with a right forecast, which may have fired before the period."""
    inside: int
    """Caught failures that touch the interval of such a forecast."""
    precision: float | None
    chance: float | None
    """The precision of the same forecasts at random moments of their own trains' time in service."""
    lift: float | None
    recall: float | None
    inside_share: float | None
    width: float | None
    """The median, in microseconds."""
    p_value: float
    """The greater of two: against other moments of the same train, and other trains at the same moment."""


class Judge:
    """For one period of a history."""

    def __init__(self, history: History, *, begin: int, end: int) -> None:
        self._begin, self._end = max(begin, -FREE), min(end, FREE)
        self._failures = failures = history.failures
        self._known = joined(history.known)
        self._service = clipped(in_service(history), self._begin, self._end)
        self._due = (failures.earliest >= self._begin) & (failures.earliest < self._end)

    def figures(self, forecasts: Forecasts) -> Figures:
        forecasts = distinct(forecasts, self._failures)
        right, failure = borne_out(forecasts, self._failures)
        due = self._due[failure]
        touch = (self._failures.earliest[failure] <= forecasts.latest[right]) & (
            self._failures.latest[failure] >= forecasts.earliest[right]
        )
        caught, inside = len(np.unique(failure[due])), len(np.unique(failure[due & touch]))

        train, fired, reach = forecasts.train, forecasts.fired, _reach(forecasts)
        timely = (fired >= self._begin) & (fired < self._end)
        # Dropping only the wrong ones among the unknowable would flatter the precision.
        counted = timely & (fired + reach < _end_of_span(self._known, train, fired))
        count, hits, failures = int(counted.sum()), int(counted[right].sum()), int(self._due.sum())
        chances, p_value = _slide(
            train[timely],
            fired[timely],
            reach[timely],
            self._service,
            self._known,
            Spans(self._failures.train, self._failures.earliest, self._failures.latest),
            hits,
        )
        expected = float(chances[counted[timely]].sum())
        if hits:
            elsewhere = self._elsewhere(train[counted], fired[counted], reach[counted])
            p_value = max(p_value, float(bdtrc(hits - 1, count, elsewhere)))
        return Figures(
            forecasts=count,
            right=hits,
            failures=failures,
            caught=caught,
            inside=inside,
            precision=_share(hits, count),
            chance=_share(expected, count),
            lift=_share(hits, expected),
            recall=_share(caught, failures),
            inside_share=_share(inside, caught),
            width=float(np.median((forecasts.latest - forecasts.earliest)[counted])) if count else None,
            p_value=min(p_value, 1.0) if hits else 1.0,
        )

    def _elsewhere(self, train: Integers, fired: Integers, reach: Integers) -> float:
        """The precision of these forecasts on other trains, which a bad week of the whole fleet raises."""
        failures, known, until = self._failures, self._known, fired + reach
        times = np.sort(failures.earliest)
        fleet = np.searchsorted(times, until, "right") - np.searchsorted(times, fired, "right")
        own = rank(failures.train, failures.earliest, train, until)
        own -= rank(failures.train, failures.earliest, train, fired)
        trains = np.searchsorted(np.sort(known.begin), fired, "right")
        trains -= np.searchsorted(np.sort(known.end), fired, "right")
        return float(np.mean(-np.expm1((own - fleet) / np.maximum(trains - 1, 1))))


def judge(pattern: Pattern, history: History, *, begin: int, end: int) -> Figures:
    return judge_together([pattern], history, begin=begin, end=end)


def judge_together(patterns: Sequence[Pattern], history: History, *, begin: int, end: int) -> Figures:
    """All as one forecaster: what fires while another's forecast runs is a repeat."""
    matcher = Matcher(history.events, history.failures, items_of(*patterns))
    each = [np.stack(matcher.forecasts(pattern)[:4]) for pattern in patterns]
    train, fired, earliest, latest = np.concatenate([np.empty((4, 0), np.int64), *each], axis=1)
    together = Forecasts(train, fired, earliest, latest, fired[:, None])
    return Judge(history, begin=begin, end=end).figures(together.take(np.lexsort((-latest, fired, train))))


def borne_out(forecasts: Forecasts, failures: Failures) -> tuple[Integers, Integers]:
    """The rows of the right forecasts, and of their failures, which may come half as late again."""
    following = rank(failures.train, failures.earliest, forecasts.train, forecasts.fired)
    last = rank(failures.train, failures.earliest, forecasts.train, forecasts.fired + _reach(forecasts))
    right = np.flatnonzero(last > following)
    return right, following[right]


def _reach(forecasts: Forecasts) -> Integers:
    ahead: Integers = forecasts.latest - forecasts.fired
    return ahead + ahead // 2


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _end_of_span(spans: Spans, train: Integers, time: Integers) -> Integers:
    """Of the train's last span that begins by that time."""
    row = rank(spans.train, spans.begin, train, time) - 1
    return np.where(np.append(spans.train, -1)[row] == train, np.append(spans.end, 0)[row], -FREE)


@compiled
def _of_train(spans: Spans, train: int) -> tuple[Integers, Integers]:
    low, high = np.searchsorted(spans.train, train), np.searchsorted(spans.train, train + 1)
    return spans.begin[low:high], spans.end[low:high]


@compiled
def _served(begin: Integers, elapsed: Integers, time: int) -> int:
    """The time in service before `time`, given that before each span."""
    span = np.searchsorted(begin, time, side="right") - 1
    return 0 if span < 0 else int(min(elapsed[span] + time - begin[span], elapsed[span + 1]))


@compiled
def _slide(
    train: Integers,
    fired: Integers,
    reach: Integers,
    service: Spans,
    known: Spans,
    failures: Spans,
    hits: int,
) -> tuple[Reals, float]:
    """Each forecast's chance of being right, and the chance that at least `hits` of them are."""
    chances, totals = np.zeros(len(train)), np.zeros(hits + 1)
    totals[0] = 1
    high = 0
    while high < len(train):
        low, high = high, int(np.searchsorted(train, train[high] + 1))
        begin, end = _of_train(service, train[low])
        opens, closes = _of_train(known, train[low])
        failed, _ = _of_train(failures, train[low])
        elapsed = np.zeros(len(begin) + 1, np.int64)
        elapsed[1:] = np.cumsum(end - begin)
        if elapsed[-1] == 0 or len(failed) == 0:
            continue
        blocks = ((failed > begin[0]) & (failed <= end[-1])).sum() // FAILURES_PER_BLOCK
        length = -(-elapsed[-1] // max(blocks, 1))
        block, steps = 0, [0][:0]
        for row in range(low, high):
            at = min(_served(begin, elapsed, fired[row]), elapsed[-1] - 1)
            if at // length != block:
                totals = _add_block(totals, steps, length)
                block, steps = at // length, [0][:0]
            right = knowable = 0
            for span in range(len(opens)):
                last = closes[span] - reach[row]
                knowable += max(_served(begin, elapsed, last) - _served(begin, elapsed, opens[span]), 0)
                since = opens[span]
                for time in failed[np.searchsorted(failed, since) : np.searchsorted(failed, closes[span])]:
                    first = _served(begin, elapsed, max(since, time - reach[row]))
                    until = _served(begin, elapsed, min(time, last))
                    since, right = time, right + max(until - first, 0)
                    first, until = max(first, block * length), min(until, (block + 1) * length)
                    if first < until:
                        _add_steps(steps, (first - at) % length, until - first, length)
            chances[row] = right / knowable if knowable else 0.0
        totals = _add_block(totals, steps, length)
    return chances, totals[hits]


@compiled
def _add_steps(steps: list[int], first: int, count: int, length: int) -> None:
    """Note the steps that make a forecast right. Each bound is doubled, and a beginning is odd."""
    steps.append(2 * first + 1)
    steps.append(2 * min(first + count, length))
    if first + count > length:
        steps.append(1)
        steps.append(2 * (first + count - length))


@compiled
def _add_block(totals: Reals, steps: list[int], length: int) -> Reals:
    """The distribution of right forecasts with one more block. Its last entry stands for that or more."""
    if len(steps) == 0:
        return totals
    shares, right, since = np.zeros(len(steps) // 2 + 1), 0, 0
    for step in np.sort(np.array(steps)):
        shares[right] += (step // 2 - since) / length
        right, since = right + (1 if step % 2 else -1), step // 2
    shares[0] += (length - since) / length
    result = np.zeros(len(totals))
    for more in np.flatnonzero(shares):
        for so_far in range(len(totals)):
            result[min(so_far + int(more), len(totals) - 1)] += totals[so_far] * shares[more]
    return result
