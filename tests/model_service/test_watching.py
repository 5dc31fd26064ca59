"""Streams, cut and taken up again, against the definitions worked out window by window."""

import math
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest

from infra.api.monitors import MonitorDefinition
from model_service.monitors import watching
from model_service.monitors.episodes import episodes_of
from model_service.monitors.readings import FOREVER, OUTLIER, Readings
from model_service.monitors.watching import Course, Watcher
from tests.model_service.outlier_oracle import HOUR, outliers_by_definition, random_case


def readings_of(time, values):
    return Readings(time, time // (24 * HOUR), time < 0, values)


def watched(definition, readings, rng, course=None, outliers=None, reference=30):
    """From the course's warm-up on, in random batches. As in a restart, only JSON and outliers cross over."""
    course = Course.model_validate_json((course or Course()).model_dump_json())
    watcher = Watcher(definition, reference, course, np.empty(0, OUTLIER) if outliers is None else outliers)
    start = sum(course.counts[: course.warm_up()])
    for low, high in pairwise(np.unique([start, *rng.integers(start, len(readings) + 1, 5), len(readings)])):
        watcher.see(readings[low:high])
    watcher.finish()
    return watcher.course, watcher.outliers


def in_uploads(definition, readings, rng):
    """The stream grows and shrinks at its end, as uploads and withdrawals make it."""
    course, outliers, had = Course(), None, 0
    for size in [*rng.integers(1, len(readings), 5), len(readings)]:
        changed = readings.day[min(had, size, len(readings) - 1)]
        course, outliers = watched(definition, readings[:size], rng, course.before(changed), outliers)
        had = size
    return course, outliers


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(watching, "VALUES_AT_ONCE", 40)


@pytest.mark.parametrize("seed", range(150))
def test_mcod_equals_brute_force_however_the_stream_is_cut(seed):
    rng = np.random.default_rng(seed)
    time, values, settings = random_case(rng)
    definition = MonitorDefinition(variables=[f"v{at}" for at in range(values.shape[1])], **settings)
    _, outliers = in_uploads(definition, readings_of(time, values), rng)

    expected = outliers_by_definition(time, values, settings)
    assert outliers["index"].tolist() == sorted(expected)
    window, slide = definition.window_and_slide
    needed = max(1, math.ceil(settings["min_life"] * (window // slide)))
    for outlier in outliers:
        windows = expected[outlier["index"]]
        assert outlier["score"] == 1 - min(neighbours for _, neighbours in windows) / settings["k"]
        assert outlier["reported"] == (windows[needed - 1][0] if len(windows) >= needed else FOREVER)


@pytest.mark.parametrize("settings", [{}, {"method": "mcod", "window": 60}], ids=["auto", "mcod"])
@pytest.mark.parametrize("seed", range(5))
def test_what_is_learned_from_a_reference_does_not_depend_on_the_cutting(seed, settings):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(3000, 2))
    values[1500:1700, 1] += 9
    readings = readings_of(np.arange(3000) * HOUR, values)
    definition = MonitorDefinition(variables=["a", "b"], **settings)
    (whole, expected), (course, outliers) = (
        watched(definition, readings, rng),
        in_uploads(definition, readings, rng),
    )
    assert course == whole
    assert ((outliers["index"] >= 1500) & (outliers["index"] < 1510)).any()
    assert outliers[["index", "variable"]].tolist() == expected[["index", "variable"]].tolist()
    assert outliers["score"] == pytest.approx(expected["score"])


@pytest.mark.parametrize("seed", range(20))
def test_a_threshold_stays_open_until_its_closing_level(seed):
    rng = np.random.default_rng(seed)
    values, side, expected = rng.integers(-5, 6, 300).astype(float), 0, []
    for at, value in enumerate(values):
        lasts = (side == 1 and value > 1) or (side == -1 and value < 0)
        side = 1 if value > 3 else -1 if value < -4 else side if lasts else 0
        expected += [at] * bool(side)
    definition = MonitorDefinition(
        variables=["v"], method="threshold", above=3, close_below=1, below=-4, close_above=0
    )
    _, outliers = in_uploads(definition, readings_of(np.arange(300) * 5 * HOUR, values[:, None]), rng)
    assert outliers["index"].tolist() == expected


@pytest.mark.parametrize(
    ("quiet", "sizes", "lasting"),
    [(None, [3, 1], True), (1, [2, 1, 1], False), (timedelta(hours=30), [4], True)],
)
def test_outliers_within_the_quiet_period_make_one_episode(quiet, sizes, lasting):
    readings = readings_of(np.arange(40) * HOUR, np.ones((40, 1)))
    rows = np.array([3, 4, 9, 35])
    outliers = readings.outliers(rows, first_index=0, score=np.ones(4), variable=rows * 0)
    episodes = episodes_of(outliers, quiet, count=40, last_time=39 * HOUR)
    assert (np.diff(episodes.bounds).tolist(), episodes.lasting) == (sizes, lasting)
