"""The fast arithmetic, against slow and obvious twins."""

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, roc_auc_score

from infra.api.models import Alerting, Recipe
from model_service.features.computing import compute
from model_service.features.panel import Feature, Key, Panel, Series
from model_service.features.screening import screen
from model_service.learning import ranking
from model_service.learning.alarms import Record
from model_service.learning.labels import Cases, label
from model_service.learning.thresholds import threshold_for
from model_service.learning.training import rows_where
from model_service.learning.trees import from_forest, from_lightgbm

CODE, LEVEL = Key("code", "A", "count"), Key("variable", "p", "mean")


def panel_of(lengths):
    starts = np.cumsum([0, *lengths]).astype(np.int32)
    size = starts[-1]
    return Panel(
        trains=[str(at) for at in range(len(lengths))],
        starts=starts,
        day=np.concatenate([np.arange(length, dtype=np.int32) for length in lengths]),
        status=np.zeros(size, np.int8),
        valid=np.ones(size, np.bool_),
        arrived=np.full(size, -1, np.int32),
        series={},
        attributes={},
        titles={},
    )


def entries(values):
    return Series.known_at_once(
        rows_where(np.array(values) > 0), np.array([one for one in values if one], np.float32)
    )


@given(
    st.lists(st.lists(st.sampled_from([0, 0, 0, 1, 2, 9]), min_size=1, max_size=30), min_size=1, max_size=3),
    st.data(),
)
def test_features_equal_their_definitions_whichever_rows_are_asked_for(trains, data):
    panel = panel_of(list(map(len, trains)))
    panel.series = dict.fromkeys((CODE, LEVEL), entries([count for train in trains for count in train]))
    features = [
        Feature(CODE, "sum", 7),
        Feature(CODE, "decayed", 4),
        Feature(CODE, "days_since"),
        Feature(CODE, "slope", 5),
        Feature(LEVEL, "daily_mean", 3),
    ]
    expected = []
    for train in trains:
        for day in range(len(train)):
            back = train[day::-1]
            readings = [one for one in back[:3] if one]
            expected.append(
                [
                    sum(back[:7]),
                    sum(count * 0.75**age for age, count in enumerate(back)),
                    next((age for age, count in enumerate(back) if count), np.nan),
                    np.polyfit(range(0, -5, -1), [*back, 0, 0, 0, 0][:5], 1)[0],
                    np.mean(readings) if readings else np.nan,
                ]
            )
    every = compute(panel, features, np.arange(len(expected), dtype=np.int32))
    np.testing.assert_allclose(every.T, expected, rtol=1e-4, atol=1e-5)
    some = np.array(sorted(data.draw(st.sets(st.integers(0, len(expected) - 1)))), np.int32)
    np.testing.assert_array_equal(compute(panel, features, some), every[:, some])


def test_a_day_without_data_counts_as_a_usual_day_and_not_as_a_quiet_one():
    panel = panel_of([60])
    panel.series[CODE] = entries([5] * 50 + [0] * 9 + [5])
    panel.status[50:59] = 2
    assert compute(panel, [Feature(CODE, "decayed", 3, usual=5)], np.array([59], np.int32))[
        0, 0
    ] == pytest.approx(15)


def test_screening_puts_a_precursor_above_noise():
    chance, panel = np.random.default_rng(0), panel_of([300] * 30)
    warning = np.repeat(chance.random(9000 // 5) < 0.04, 5)
    panel.series = {
        Key("code", str(code), "count"): entries(chance.poisson(0.3 + 0.4 * warning * (code == 7)))
        for code in range(50)
    }
    found = sorted(
        screen(panel, list(panel.series), np.arange(9000, dtype=np.int32), warning.astype(np.float32)),
        key=lambda one: -one.strength,
    )
    assert (found[0].key.name, found[0].strength > 4 > found[1].strength) == ("7", True)


@given(st.lists(st.tuples(st.sampled_from([0.1, 0.2, 0.5, 0.9]), st.booleans()), max_size=40))
def test_the_areas_equal_scikit_learns(days):
    risk, warning = map(np.array, zip(*days, (0.3, True), (0.3, False), strict=True))
    assert ranking.pr_auc(risk, warning) == pytest.approx(average_precision_score(warning, risk))
    assert ranking.roc_auc(risk, warning) == pytest.approx(roc_auc_score(warning, risk))


@pytest.mark.parametrize("library", ["lightgbm", "scikit-learn"])
def test_stored_trees_give_their_librarys_answers_and_the_contributions_add_up_to_them(library):
    chance = np.random.default_rng(1)
    values = chance.normal(size=(2, 600, 4)).astype(np.float32)
    failed = values[0, :, 0] + values[0, :, 1] * values[0, :, 2] > 0.5
    values[0, ::7, 0] = values[1, ::3, :2] = np.nan
    if library == "lightgbm":
        booster = lightgbm.train(
            {"objective": "binary", "verbose": -1}, lightgbm.Dataset(values[0], failed), 20
        )
        trees, expected = from_lightgbm(booster.dump_model()), booster.predict(values[1], raw_score=True)
    else:
        forest = RandomForestClassifier(10, random_state=0).fit(values[0], failed)
        trees, expected = from_forest(forest), forest.predict_proba(values[1])[:, 1]
    shares = np.zeros((4, 600), np.float32)
    np.testing.assert_allclose(trees.total(values[1].T.copy(), shares, 1.0), expected, atol=1e-9)
    np.testing.assert_allclose(shares.sum(axis=0) + trees.value[trees.roots].sum(), expected, atol=1e-5)


def labels_of(panel, *cases, covered=(0, 99), **recipe):
    day, last_day, kind = (np.array(column) for column in zip(*cases, strict=True))
    table = Cases(
        np.zeros(len(day), np.int32),
        day,
        last_day,
        np.char.strip(kind, "?+"),
        np.char.endswith(kind, "?"),
        np.char.startswith(kind, "failure"),
        np.char.endswith(kind, "+"),
    )
    return label(
        panel,
        table,
        Recipe(failure_type="x", horizon_days=3, **recipe),
        covered=covered,
        needs_own_logs=False,
        until=99,
    )


def test_a_warning_is_the_days_before_a_failure_and_removals_shape_only_what_is_learned():
    panel = panel_of([100])
    panel.valid[5] = False
    cases = (
        (10, 12, "failure"),
        (30, 36, "failure+"),
        (50, 51, "unnecessary_layover"),
        (70, 70, "unreported_repair"),
        (90, 90, "unconfirmed_report?"),
    )
    labels = labels_of(panel, *cases, quarantine_days=2, buffer_days=1)
    assert rows_where(labels.warning).tolist() == [7, 8, 9, 27, 28, 29]
    assert rows_where(~labels.evaluable).tolist() == [67, 68, 69, 87, 88, 89, 97, 98, 99]
    assert rows_where(labels.evaluable & ~labels.learnable).tolist() == [
        5,
        13,
        14,
        *range(30, 39),
        *range(49, 53),
    ]
    assert labels.counts.model_dump() == {
        **{"days": 100, "without_risk": 0, "horizon_not_covered": 3, "horizon_pending": 3, "evaluable": 91},
        **{"too_little_distance": 1, "between_repairs": 7, "quarantine": 4, "layover_buffer": 4},
        **{"repair_ahead": 3, "unclear_case_ahead": 0, "learned": 75, "learned_warnings": 6},
    }


def test_a_depot_counts_alerts_as_runs_and_late_logs_eat_the_warning():
    panel = panel_of([100])
    labels, risk = labels_of(panel, (10, 10, "failure"), (40, 40, "failure")), np.zeros(100, np.float32)
    risk[[7, 8, 9, 20, 21, 22, 60]] = 0.9
    record = Record(panel, labels, np.arange(100, dtype=np.int32), risk, 3, 1)
    catch = record.catch(0.5)
    assert (catch.share_caught, catch.median_warning_days, catch.false_alarms_per_train_year) == (
        0.5,
        3,
        7.305,
    )
    assert [(one.lag_days, one.median_warning_days) for one in record.with_lag(0.5)] == [
        (1, 2),
        (3, None),
        (7, None),
    ]
    twice = Record(panel, labels, record.rows, risk, 3, 2).catch(0.5)
    assert (twice.median_warning_days, twice.alert_precision) == (2, 0.5)
    assert threshold_for(Alerting(failure_cost=9000, false_alarm_cost=1000), []) == 0.1
