import math

import numpy as np
import pytest

from model_service.monitors import mcod
from model_service.monitors.mcod import outlier_spells
from model_service.monitors.mcod_choice import choose


def brute_force(points, starts, ends, radius, k):
    squares = np.zeros((len(points), len(points)))
    with np.errstate(over="ignore"):
        for column in points.T:
            squares += np.square(column[:, None] - column)
    near = np.sqrt(squares) <= radius
    spells, latest = [], {}
    for window, (start, end) in enumerate(zip(starts, ends, strict=True)):
        counts = near[start:end, start:end].sum(axis=1) - 1
        for point, count in enumerate(counts.tolist(), start):
            if count < k:
                if point not in latest or latest[point][2] != window - 1:
                    latest[point] = [point, window, window, count]
                    spells.append(latest[point])
                latest[point][2:] = window, min(latest[point][3], count)
    return sorted(spells)


def spells_of(points, starts, ends, radius, k):
    return np.column_stack(outlier_spells(points, starts, ends, radius=radius, k=k)).tolist()


def count_windows(size, window, slide):
    starts = np.arange(0, size - window + 1, slide)
    return starts, starts + window


POINTS = {
    "gaussian": lambda random, shape: random.normal(size=shape),
    "drifting": lambda random, shape: random.normal(size=shape).cumsum(axis=0),
    "integers": lambda random, shape: random.integers(0, random.integers(2, 30), shape).astype(float),
    "tenths": lambda random, shape: random.integers(-9, 9, shape) * 0.1,
    "repeated": lambda random, shape: random.normal(size=shape)[random.integers(0, 25, shape[0])],
    "constant": lambda random, shape: np.full(shape, 0.1),
    "huge": lambda random, shape: random.choice([-1.7e308, -1e300, 0, 1, 2, 1e154, 1e300, 1.7e308], shape),
    "tiny": lambda random, shape: random.integers(0, 20, shape) * 1e-162,
}


def some_windows(random, size):
    window = int(random.integers(1, size))
    if random.random() < 0.5:
        return count_windows(size, window, random.choice([1, 7, window // 3 + 1, window, window + 9]))
    # Bursts and silences give windows of every size, some of them empty.
    times = (random.exponential(size=size) * random.choice([0, 1, 150], size, p=[0.3, 0.69, 0.01])).cumsum()
    closes = np.arange(0, times[-1] + window, random.integers(5, 90))
    return np.searchsorted(times, closes - window), np.searchsorted(times, closes)


@pytest.mark.parametrize("kind", POINTS)
@pytest.mark.parametrize("eager", [False, True], ids=["whole", "cut"])
def test_spells_equal_brute_force(kind, eager, monkeypatch):
    if eager:
        monkeypatch.setattr(mcod, "LEAST_BATCH", 16)
        monkeypatch.setattr(mcod, "CUT_COST", 1)
        monkeypatch.setattr(mcod, "CUT_OVERHEAD", 0)
    for seed in range(30):
        random = np.random.default_rng([seed, eager])
        size = int(random.integers(30, 400))
        points = POINTS[kind](random, (size, random.choice([1, 1, 2, 2, 3, 5, 10])))
        # A radius that is some pair's distance puts ties on the boundary.
        with np.errstate(over="ignore"):
            distances = np.sort(np.sqrt(np.square(points - points[0]).sum(axis=1)))
        radius = min(distances[int(size * random.random() ** 3)], 1e300)
        case = (points, *some_windows(random, size), radius, random.choice([1, 2, 5, 20, 70, 1000]))
        assert spells_of(*case) == brute_force(*case), seed


def test_a_stream_long_enough_to_be_batched_and_cut_equals_brute_force():
    points = np.random.default_rng(0).integers(0, 120, (20_000, 2)) * 0.1
    starts, ends = count_windows(len(points), 3_000, 1_400)
    spells = outlier_spells(points, starts, ends, radius=0.5, k=12)
    for window in (0, 10, 11):
        start, end = starts[window], ends[window]
        expected = [start + spell[0] for spell in brute_force(points[start:end], [0], [3_000], 0.5, 12)]
        assert spells.point[(spells.first <= window) & (window <= spells.last)].tolist() == expected


def test_a_point_is_an_outlier_only_while_its_neighbours_are_away():
    points = np.array([[0.0], [0.0], [9.0], [0.0]])
    spells = spells_of(points, np.array([0, 1, 1, 2]), np.array([2, 3, 4, 4]), 0.0, 1)
    assert spells == [[1, 1, 1, 0], [2, 1, 3, 0], [3, 3, 3, 0]]


@pytest.mark.parametrize("windows", [[], [0, 0]])
def test_no_points_give_no_spells(windows):
    edges = np.array(windows, np.int64)
    assert spells_of(np.empty((0, 3)), edges, edges, 1.0, 1) == []


@pytest.mark.parametrize(
    ("starts", "ends", "radius", "k"),
    [([0], [5], -1, 1), ([0], [5], math.nan, 1), ([0], [5], 1, 0), ([0], [6], 1, 1), ([1, 0], [4, 5], 1, 1)],
)
def test_impossible_parameters_are_refused(starts, ends, radius, k):
    with pytest.raises(ValueError, match=r"must|may"):
        spells_of(np.zeros((5, 1)), np.array(starts), np.array(ends), radius, k)


HEALTHY = {
    "gaussian": lambda random, shape: random.normal(50, 3, shape),
    "skewed": lambda random, shape: random.gamma(2, size=shape),
    "sawtooth": lambda random, shape: np.arange(shape[0])[:, None] % 130 / 13 + random.normal(0, 0.1, shape),
    "quantised": lambda random, shape: random.normal(200, 0.6, shape).round() * 0.1,
}


def chosen(reference, **changes):
    usual = {"window": 500, "slide": 25, "false_alarm_rate": 0.001, "normalize": True}
    return choose(reference, **{**usual, "radius": None, "k": None, **changes})


def alarms(values, choice, window=500, slide=25):
    points = (values - choice.centre) / choice.scale
    windows = count_windows(len(values), window, slide)
    return np.unique(outlier_spells(points, *windows, radius=choice.radius, k=choice.k).point)


@pytest.mark.parametrize("kind", HEALTHY)
@pytest.mark.parametrize(("variables", "window"), [(1, 100), (3, 2_000), (8, 500)])
def test_healthy_readings_alarm_near_or_below_the_stated_rate(kind, variables, window):
    rates = []
    for seed in range(5):
        values = HEALTHY[kind](np.random.default_rng(seed), (20_400, variables))
        choice = chosen(values[:400], window=window, slide=window // 20)
        rates.append(len(alarms(values[400:], choice, window, window // 20)) / 20_000)
    assert np.mean(rates) <= 0.002


@pytest.mark.parametrize("rows", [100, 400, 20_000])
def test_a_shift_of_eight_deviations_alarms_at_once(rows):
    values = np.random.default_rng(0).normal(size=(rows + 1_000, 3))
    values[rows + 700 :, 1] += 8
    assert 700 in alarms(values[rows:], chosen(values[:rows]))


@pytest.mark.parametrize("level", [0.0, 0.1, -750.0, 1e300])
@pytest.mark.parametrize("normalize", [True, False])
def test_a_change_in_a_constant_stands_out(level, normalize):
    values = np.full((1_000, 1), level)
    choice = chosen(values[:20], normalize=normalize)
    values[600] = level * 1.02 or 0.02
    assert alarms(values, choice).tolist() == [600]


def test_the_radius_spans_a_step_of_the_sensor():
    reference = np.tile([[20.0], [20.5]], (200, 1))
    choice = chosen(reference, normalize=False)
    assert (choice.centre.tolist(), choice.scale.tolist()) == ([0], [1])
    assert 0.5 <= choice.radius < 1


def test_a_given_parameter_is_kept_and_the_other_fits_it():
    values = np.random.default_rng(0).normal(size=(22_000, 2))
    reference = values[:2_000]
    assert chosen(reference, radius=0.3, k=7)[2:] == (0.3, 7)
    few, many = chosen(reference, k=3), chosen(reference, k=60)
    assert (few.k, many.k) == (3, 60)
    assert few.radius < many.radius
    narrow, wide = chosen(reference, radius=2.0), chosen(reference, radius=3.0)
    assert (narrow.radius, wide.radius) == (2.0, 3.0)
    assert 1 < narrow.k < wide.k
    for choice in (few, many, narrow, wide):
        assert len(alarms(values[2_000:], choice)) <= 40
