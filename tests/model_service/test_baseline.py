from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pytest
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from scipy.signal import lfilter

from model_service.monitors.baseline import Baseline, departures, learn
from model_service.monitors.baseline_checks import Floats

Stream = Callable[[Generator, int], Floats]

REFERENCE = 400


def autocorrelated(rng: Generator, count: int, memory: float) -> Floats:
    series: Floats = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=count + 200))
    return series[200:]


HEALTHY: dict[str, Stream] = {
    "white": lambda rng, count: rng.normal(size=count),
    "autocorrelated": lambda rng, count: autocorrelated(rng, count, 0.8),
    "quantised": lambda rng, count: (0.5 * autocorrelated(rng, count, 0.7)).round(),
    "periodic": lambda rng, count: np.sin(np.arange(count) / rng.uniform(1, 25)) + rng.normal(0, 0.1, count),
    "heavy-tailed": lambda rng, count: rng.standard_t(3, count),
    "bounded": lambda rng, count: rng.uniform(8.5, 10, count),
    "flag": lambda rng, count: (rng.random(count) < 0.1).astype(float),
}
DRIFTING: dict[str, Stream] = {
    "trend": lambda rng, count: rng.normal(size=count) + 0.02 * np.arange(count),
    "random walk": lambda rng, count: rng.normal(size=count).cumsum(),
    "season": lambda rng, count: rng.normal(size=count) + 20 * np.sin(np.arange(count) / 800),
}


def outliers(values: Floats, reference: int = REFERENCE) -> NDArray[np.bool_]:
    values = values.reshape(len(values), -1)
    return np.asarray(departures(learn(values[:reference]), values).max(axis=1) > 1)


@pytest.fixture(params=range(5))
def noise(request: pytest.FixtureRequest) -> Floats:
    return default_rng(request.param).normal(size=3000)


@pytest.mark.parametrize("shift", [-3, 3, 50])
def test_a_lasting_shift_is_one_unbroken_run_that_ends_with_it(noise: Floats, shift: float) -> None:
    noise[600:2600] += shift
    found = outliers(noise)
    assert found[615:2600].all()
    assert not found[:600].any()
    assert not found[2620:].any()


def test_a_slow_leak_is_caught_and_stays_caught(noise: Floats) -> None:
    noise[500:] -= np.linspace(0, 6, 2500)
    assert outliers(noise)[1600:].all()


def test_a_sagging_lower_edge_is_caught_though_the_mean_hardly_moves() -> None:
    rng = default_rng(0)
    pressure = np.concatenate([rng.uniform(8.5, 10, 800), rng.uniform(8.25, 10, 800)])
    found = outliers(pressure)
    assert not found[:800].any()
    assert found[900:].mean() > 0.95


def test_a_spike_is_one_outlier(noise: Floats) -> None:
    noise[700] = 1e12
    assert np.flatnonzero(outliers(noise[:1000])).tolist() == [700]


def test_a_stuck_sensor_is_caught_even_at_its_usual_level(noise: Floats) -> None:
    noise[600:] = 0
    assert outliers(noise)[610:].all()


def test_a_wider_spread_is_caught(noise: Floats) -> None:
    noise[600:] *= 4
    assert outliers(noise)[640:].all()


def test_a_broken_relation_is_caught_though_each_variable_looks_normal(noise: Floats) -> None:
    follower = 2 * noise + default_rng(9).normal(0, 0.1, len(noise))
    follower[600:] += 0.5
    assert outliers(follower).mean() < 0.002
    assert outliers(np.column_stack([noise, follower]))[620:].all()


@pytest.mark.parametrize("kind", HEALTHY)
def test_healthy_streams_stay_near_the_stated_rate_and_raise_few_doubts(kind: str) -> None:
    streams = [HEALTHY[kind](default_rng(seed), 2400) for seed in range(40)]
    assert np.mean([outliers(stream)[REFERENCE:] for stream in streams]) < 0.002
    assert sum(bool(learn(stream[:REFERENCE, None]).doubts) for stream in streams) <= 3


@pytest.mark.parametrize("daily", [0.01, 0.3, 5])
def test_daily_counts_are_quiet_until_they_rise(daily: float) -> None:
    rng = default_rng(0)
    rates = np.repeat([daily, 3 * daily + 2], [500, 60])
    found = np.array([outliers(rng.poisson(rates).astype(float), reference=60) for _ in range(40)])
    assert found[:, 60:500].mean() < 0.002
    assert found[:, 530:].mean() > 0.95


@pytest.mark.parametrize("kind", DRIFTING)
def test_a_drifting_sensor_does_not_alarm(kind: str) -> None:
    streams = [DRIFTING[kind](default_rng(seed), 4000) for seed in range(20)]
    assert all(learn(stream[:REFERENCE, None]).drifting == [0] for stream in streams)
    assert np.mean([outliers(stream) for stream in streams]) < 0.002


def test_a_drifting_sensor_is_watched_for_jumps(noise: Floats) -> None:
    drift = noise + 0.02 * np.arange(len(noise))
    drift[1000] += 15
    drift[2000:] += 80
    found = outliers(drift)
    assert found[1000]
    assert found[2000:2300].all()


def test_a_constant_variable_is_quiet_until_it_changes() -> None:
    values = np.tile([0.0, 0.1, 230.0], (600, 1))
    values[500:] += [1, 0.01, -1]
    baseline = learn(values[:REFERENCE])
    found = departures(baseline, values) > 1
    assert (baseline.constant, baseline.drifting, baseline.doubts) == ([0, 1, 2], [], [])
    assert not found[:500].any()
    assert found[510:].all()


@pytest.mark.parametrize("reference", [20, 60, REFERENCE])
def test_any_cutting_with_warm_up_gives_the_same_result(reference: int) -> None:
    rng = default_rng(reference)
    values = np.column_stack([stream(rng, 3000) for stream in (HEALTHY | DRIFTING).values()])
    values = np.column_stack([values, values[:, 0] + rng.normal(0, 0.1, 3000), np.zeros(3000)])
    values[500:] += rng.choice([0, 0.2, 1.5, -40], (10, values.shape[1])).repeat(250, axis=0)
    values[1500:2000, 1] = 0
    values += 1e9
    baseline = learn(values[:reference])
    whole = departures(baseline, values)
    stored = Baseline.model_validate_json(baseline.model_dump_json())
    cuts = [0, 0, 1, *np.sort(rng.integers(2, 3000, 40)), 3000]
    for begin, end in pairwise(cuts):
        first = max(begin - baseline.reach, 0)
        np.testing.assert_array_equal(
            departures(stored, values[first:end])[begin - first :], whole[begin:end]
        )
    assert np.isfinite(whole).all()
    assert whole[:reference].max() <= 1


@pytest.mark.parametrize(
    ("rows", "times", "plus", "phrase"),
    [
        (slice(250, None), 1, 5, "steps to another level"),
        (slice(200, 215), 15, 0, "has a burst of unusual readings"),
        (slice(200, None), 0, 0, "is stuck for a while"),
    ],
)
def test_an_unhealthy_reference_is_doubted(rows: slice, times: float, plus: float, phrase: str) -> None:
    reference = default_rng(0).normal(size=(REFERENCE, 3))
    reference[rows, 1] = reference[rows, 1] * times + plus
    assert learn(reference).doubts == [(1, phrase)]


def test_a_higher_false_alarm_rate_gives_tighter_limits(noise: Floats) -> None:
    values = noise[:, None]
    strict, loose = (learn(values[:REFERENCE], false_alarm_rate=rate) for rate in (0.0001, 0.05))
    assert 0 == (departures(strict, values) > 1).mean() < (departures(loose, values) > 1).mean() < 0.05


def test_too_short_a_reference_is_refused() -> None:
    with pytest.raises(ValueError, match="20 readings"):
        learn(np.zeros((19, 1)))


def test_a_few_spikes_do_not_make_the_readings_between_them_outliers():
    values = np.random.default_rng(3).normal(10, 1, (200, 1))
    values[[70, 75, 90]] += 20
    assert np.flatnonzero(departures(learn(values[:60]), values) > 1).tolist() == [70, 75, 90]


def test_a_small_change_in_a_constant_whole_number_is_seen():
    values = np.repeat([[5.0], [5.1]], 400, axis=0)
    assert (departures(learn(values[:400]), values)[410:] > 1).all()
