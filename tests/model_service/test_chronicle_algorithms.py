from itertools import combinations, product

import numpy as np
import pytest

from infra.clock import DAY, HOUR
from model_service.chronicles.history import Events, Failures, Gap, History, Pattern, Spans
from model_service.chronicles.judging import judge, judge_together
from model_service.chronicles.matching import distinct, forecasts


def columns(rows, width):
    rows = np.array(rows, np.int64).reshape(-1, width)
    rows = rows[np.lexsort(rows.T[::-1])]
    fresh = np.ones(len(rows), bool)
    fresh[1:] = np.diff(rows, axis=0).any(axis=1)
    return np.ascontiguousarray(rows[fresh].T)


def history_of(events, failures, trains, end):
    whole = Spans(*columns([(train, 0, end) for train in range(trains)], 3))
    return History(Events(*columns(events, 3)), Failures(*columns(failures, 4)), whole, whole)


def slow_forecasts(pattern, events, failures):
    size, latest = len(pattern.itemsets), {}
    for train in {train for train, _, _ in events}:
        times = sorted({time for _, time, _ in events})
        options = [[t for t in times if all((train, t, i) in events for i in s)] for s in pattern.itemsets]
        for match in product(*options):
            inner = [gap for gap in pattern.gaps if gap.second < size]
            low = max(match[gap.first] + gap.least for gap in pattern.gaps if gap.second == size)
            high = min(match[gap.first] + gap.most for gap in pattern.gaps if gap.second == size)
            if (
                list(match) == sorted(set(match))
                and all(gap.least <= match[gap.second] - match[gap.first] <= gap.most for gap in inner)
                and low <= high
                and not any(t == train and e <= match[-1] and match[0] <= r for t, e, _, r in failures)
            ):
                latest[train, match[-1]] = (train, match[-1], low, high, list(match))
    return sorted(latest.values())


def test_the_matcher_equals_brute_force():
    matches = 0
    for seed in range(400):
        rng = np.random.default_rng(seed)
        events = set(map(tuple, rng.integers(0, (2, 30, 3), (rng.integers(0, 90), 3)).tolist()))
        failures = [(t, e, e, e + r) for t, e, r in rng.integers(0, (3, 30, 6), (seed % 5, 3)).tolist()]
        size = int(rng.integers(1, 5))
        itemsets = tuple(tuple(sorted(set(rng.integers(0, 3, rng.choice([1, 1, 2]))))) for _ in range(size))
        gaps = tuple(
            Gap(i, j, least := int(rng.integers(0, 3 * (j - i))), least + int(rng.integers(0, 9)))
            for i, j in combinations(range(size + 1), 2)
            if j == i + 1 or rng.random() < 0.6
        )
        history = history_of(list(events), failures, 3, 30)
        found = forecasts(Pattern(itemsets, gaps), history.events, history.failures)
        expected = slow_forecasts(Pattern(itemsets, gaps), events, failures)
        assert list(zip(*(column.tolist() for column in found), strict=True)) == expected, seed
        matches += len(expected)
    assert matches > 1000


def test_chatter_and_wide_gaps_give_one_forecast_for_each_time():
    history = history_of([(0, time, 0) for time in range(50_000)], [], 1, DAY)
    pattern = Pattern(((0,),) * 8, tuple(Gap(i, i + 1, 0, DAY) for i in range(8)))
    found = forecasts(pattern, history.events, history.failures)
    assert found.fired.tolist() == list(range(7, 50_000))
    assert distinct(found, history.failures).fired.tolist() == [7]


def test_the_figures_of_a_worked_example():
    pattern = Pattern(((0,),), (Gap(0, 1, 2 * DAY, 4 * DAY),))
    # Inside, a repeat, wrong, right but late, and right but too near the end to count.
    events = [(0, day * DAY, 0) for day in (10, 11, 30, 50, 97)]
    failures = [(0, day * DAY, day * DAY, day * DAY) for day in (13, 55, 80, 99)]
    history = history_of(events, failures, 1, 100 * DAY)
    figures = judge(pattern, history, begin=0, end=100 * DAY)
    assert figures[:5] == (3, 2, 4, 3, 2)
    assert figures.chance == pytest.approx((6 + 6 + 6 + 1) / 94)
    assert figures.lift == pytest.approx(2 / 3 / figures.chance)
    assert (figures.recall, figures.width) == (0.75, 2 * DAY)
    assert judge_together([pattern, pattern], history, begin=0, end=100 * DAY) == figures
    assert judge_together([], history, begin=0, end=100 * DAY)[:5] == (0, 0, 4, 0, 0)


@pytest.mark.parametrize("fleet_wide", [False, True])
def test_p_values_are_honest_when_trains_differ_and_failures_cluster(fleet_wide):
    pattern, p_values = Pattern(((0,),), (Gap(0, 1, HOUR, 2 * DAY),)), []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        events, failures, shared = [], [], rng.integers(0, 300 * DAY, (2, 6))
        for train in range(12):
            noisy, bad = shared if fleet_wide else rng.integers(0, 300 * DAY, (2, 8 if train < 3 else 1))
            events += [(train, t + lag, 0) for t in noisy for lag in rng.integers(0, 8 * DAY, 4)]
            failures += [(train, *[t + lag] * 3) for t in bad for lag in rng.integers(0, 8 * DAY, 3)]
        history = history_of(events, failures, 12, 310 * DAY)
        p_values.append(judge(pattern, history, begin=0, end=310 * DAY).p_value)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.07
