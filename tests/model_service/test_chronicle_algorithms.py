from itertools import combinations, product

import numpy as np
import pytest

from infra.clock import DAY, HOUR, SECOND
from model_service.chronicles.discovery import Settings, discover
from model_service.chronicles.history import Events, Failures, Gap, History, Pattern, Spans
from model_service.chronicles.judging import judge, judge_together
from model_service.chronicles.matching import distinct, forecasts
from model_service.chronicles.miner import Budget, OverBudget

MINUTE = 60 * SECOND
DEFAULTS = Settings(14 * DAY, None, "robust", "predictive", 0.3, None, Budget(seconds=600, megabytes=1000))
# Itemsets, and the bounds of the gap after each.
PLANTS = {
    "hours": (((0,), (1,), (2,)), ((2 * HOUR, 6 * HOUR), (10 * HOUR, 30 * HOUR), (2 * DAY, 4 * DAY))),
    "minutes": (((0,), (1,), (2,)), ((2 * MINUTE, 6 * MINUTE), (10 * MINUTE, 30 * MINUTE), (DAY, 2 * DAY))),
    "itemset": (((0, 1), (2,)), ((10 * HOUR, 30 * HOUR), (2 * DAY, 4 * DAY))),
}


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


def fleet(
    seed, plant=None, *, noise=0.0, decoys=False, by_day=False, trains=30, failures=80, daily=12, codes=300
):
    """The planted items are 0 to 2, and also occur `noise` times a day. Trains that log more fail more."""
    rng, end = np.random.default_rng(seed), 500 * DAY
    busy = rng.lognormal(0, 0.5, trains)
    busy /= busy.mean()
    rates = 1 / np.arange(1, codes + 1)
    rates = np.append([noise] * 3, daily * rates / rates.sum())
    counts = rng.poisson(500 * busy[:, None] * rates * rng.gamma(3, 1 / 3, (trains, len(rates))))
    train, item = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(rates))
    events = [np.column_stack([train, rng.integers(0, end, len(train)), item])]
    for follower in (0, 0, 1):  # Bursts, and codes that set off their neighbour.
        echo = events[0][(item % 4 == 3) & (rng.random(len(item)) < 0.5)]
        echo[:, 1] += rng.integers(10 * MINUTE, 5 * HOUR, len(echo))
        echo[:, 2] += follower
        events.append(echo)
    failing = rng.choice(trains, failures, p=busy / trains)
    times = rng.integers(10 * DAY, end, failures)

    def add(train, time, itemsets, gaps):
        for itemset, gap in zip(itemsets[::-1], gaps[::-1], strict=True):
            time -= rng.integers(*gap)
            events.append(np.array([(train, time, item) for item in itemset]))

    if plant:
        itemsets, gaps = PLANTS[plant]
        for row in np.argsort(times)[::2]:
            add(failing[row], times[row], itemsets, gaps)
        for _ in range(failures if decoys else 0):
            add(rng.integers(trains), rng.integers(end), itemsets[::-1], gaps)
            add(rng.integers(trains), rng.integers(end), itemsets, [(3 * b, 5 * b) for _, b in gaps])
    earliest = times // DAY * DAY if by_day else times
    latest = earliest + (DAY - 1) * by_day
    events = np.concatenate(events)
    events = events[(events[:, 1] >= 0) & (events[:, 1] < end)]
    return history_of(events, np.column_stack([failing, earliest, latest, latest]), trains, end)


def mine(history, **changes):
    return discover(history, DEFAULTS._replace(**changes), lambda share, doing: None)


def steps(pattern):
    return [(gap.least, gap.most) for gap in pattern.gaps if gap.second == gap.first + 1]


def recovered(discovery, plant):
    """Among the first three, with gaps that hold the planted ones and are not much wider."""
    itemsets, gaps = PLANTS[plant]
    return any(
        found.pattern.itemsets == itemsets
        and all(
            least <= low and high <= most and most - least < 4 * (high - low)
            for (least, most), (low, high) in zip(steps(found.pattern), gaps, strict=True)
        )
        for found in discovery.found[:3]
    )


FLEETS = [
    ("hours", {"failures": 40}),
    ("hours", {"noise": 0.02, "decoys": True, "by_day": True}),
    ("hours", {"noise": 0.4, "failures": 200}),
    ("minutes", {"noise": 0.4, "decoys": True}),
    ("itemset", {"noise": 0.4, "by_day": True}),
]


@pytest.mark.parametrize(("plant", "options"), FLEETS)
def test_a_planted_chronicle_is_among_the_first_three(plant, options):
    assert recovered(mine(fleet(0, plant, **options)), plant)


@pytest.mark.slow
@pytest.mark.parametrize(("plant", "options"), FLEETS)
def test_a_planted_chronicle_is_found_on_nearly_every_seed(plant, options):
    assert sum(recovered(mine(fleet(seed, plant, **options)), plant) for seed in range(1, 21)) >= 18


@pytest.mark.parametrize(("seeds", "allowed"), [(3, 0), pytest.param(40, 2, marks=pytest.mark.slow)])
def test_nothing_is_offered_where_nothing_is_planted(seeds, allowed):
    assert sum(bool(mine(fleet(seed, by_day=seed % 2)).found) for seed in range(seeds)) <= allowed


def punctual(count, stray=False):
    """Item 0, then item 1 after 2 to 6 hours, and the failure exactly a day later."""
    gaps = np.linspace(2 * HOUR, 6 * HOUR, count).astype(int)
    gaps[0] = 9 * DAY if stray else gaps[0]
    times = (20 + 3 * np.arange(count)) * DAY
    events = [(t, times[t] - DAY - gaps[t] * (1 - item), item) for t in range(count) for item in (0, 1)]
    return history_of(events, [(t, *[times[t]] * 3) for t in range(count)], count, 200 * DAY)


def test_a_stray_occurrence_ruins_min_max_but_not_robust():
    history = punctual(20, stray=True)
    (paper,) = mine(history, selection="all", test_share=0, intervals="min_max").found
    (robust,) = mine(history, selection="all", test_share=0).found
    assert (steps(paper.pattern)[0][1], paper.sequences, paper.figures) == (9 * DAY, 20, None)
    (least, most), to_failure = steps(robust.pattern)
    assert 0 < least <= 2 * HOUR and 6 * HOUR <= most < 8 * HOUR
    assert (to_failure, robust.sequences) == ((DAY, DAY), 19)


def test_the_whole_stands_for_its_parts_from_fifteen_failures():
    (found,) = mine(punctual(15)).found
    assert (found.pattern.itemsets, found.predictive, found.figures.recall) == (((0,), (1,)), True, 1)


@pytest.mark.parametrize("changes", [{}, {"selection": "all", "most_items": 1, "min_support": 0.4}])
def test_nothing_after_the_cut_changes_the_intervals(changes):
    history = fleet(1, "hours", noise=0.05, daily=3)
    first = mine(history, **changes)
    events = np.column_stack(history.events)
    events[events[:, 1] >= first.cut, 1] += 5 * HOUR
    second = mine(history_of(events, np.column_stack(history.failures), 30, 500 * DAY), **changes)
    assert first.found
    assert [found.pattern for found in first.found] == [found.pattern for found in second.found]


@pytest.mark.parametrize("count", [0, 1, 6])
def test_too_few_failures_are_said_to_be(count):
    history = history_of([(0, 5, 0)], [(0, *[DAY + n * DAY] * 3) for n in range(count)], 1, 9 * DAY)
    discovery = mine(history)
    assert (discovery.too_few, discovery.found) == (True, [])


@pytest.mark.parametrize("selection", ["predictive", "all"])
def test_a_history_without_events_has_no_chronicles(selection):
    history = history_of([], [(0, *[DAY + n * DAY] * 3) for n in range(20)], 1, 30 * DAY)
    assert mine(history, selection=selection).found == []


def test_the_budget_covers_more_than_the_miner():
    with pytest.raises(OverBudget):
        mine(punctual(20), budget=Budget(seconds=0, megabytes=1000))
