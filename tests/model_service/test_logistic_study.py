"""The logistic study's weighted rows, against a row for every hour."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from infra.api.studies import LogisticStudy
from model_service.studies.logistic import run_cell
from model_service.studies.logistic.folds import even_cuts, folds, in_natural_order
from model_service.studies.logistic.judging import FAILURES, STATE, judge
from model_service.studies.logistic.sampling import before, sample
from model_service.studies.logistic.state import WEEKDAYS, Block, Columns, State

TRAINS, HOURS = 12, 1200
CUTS = even_cuts(HOURS, 2)
WEEKDAY = np.arange(HOURS) // 24 % 7
REQUEST = LogisticStudy(kind="logistic", failure_type="any")
NAMES = ["sign", "noise", *WEEKDAYS, "volt", "age"]


@dataclass
class Fleet:
    """Every array but the ages is of trains by hours."""

    present: np.ndarray
    known: np.ndarray
    fails: np.ndarray
    codes: np.ndarray
    volt: np.ndarray
    age: np.ndarray

    @property
    def failures(self):
        return np.flatnonzero(self.fails)

    def state(self, horizons=(24,), most=10**6):
        strata = [self.codes.any(axis=2), ~np.isnan(self.volt)]
        chosen = sample(self.present, before(self.failures, horizons, HOURS), strata, most=most, seed=0)
        flags = sparse.csr_array(self.codes.reshape(-1, 2)[chosen.keys].astype(float))
        return State(
            self.known,
            chosen.quiet,
            WEEKDAY,
            chosen.keys,
            chosen.stands_for,
            Columns(["sign", "noise", "volt"], flags, self.volt.reshape(-1, 1)[chosen.keys]),
            Columns(["age"], sparse.csr_array((TRAINS, 0)), self.age[:, None]),
            Columns(list(WEEKDAYS), sparse.eye_array(7, format="csr"), np.empty((7, 0))),
        )

    def judged(self, horizon=24, **options):
        return judge(REQUEST, self.state(**options), self.failures, CUTS, horizon, lambda *_: None)

    def every_hour(self, block, horizon):
        features, labels = [], []
        for train, hour in product(block.trains, block.hours):
            if self.present[train, hour] and hour + horizon < HOURS and self.known[train, hour + horizon]:
                weekday = [day == WEEKDAY[hour] for day in range(7)]
                features.append([*self.codes[train, hour], *weekday, self.volt[train, hour], self.age[train]])
                labels.append(self.fails[train, hour + horizon])
        return np.array(features, float), np.array(labels)


def planted(seed, *, announced=1.0):
    """The code `sign` comes 24 hours before this share of the failures."""
    random, shape = np.random.default_rng(seed), (TRAINS, HOURS)
    fails, codes = random.random(shape) < 0.015, random.random((*shape, 2)) < [0.001, 0.03]
    codes[:, :-24, 0] |= (fails & (random.random(shape) < announced))[:, 24:]
    volt = np.where(random.random(shape) < 0.2, random.normal(170, 15, shape), np.nan)
    present, known = random.random((2, *shape)) < 0.95
    return Fleet(present, known, fails, codes, volt, random.uniform(0, 20, TRAINS))


def slow_fold(fleet, fold, horizon):
    (learn, taught), (test, fails) = (fleet.every_hour(block, horizon) for block in (fold.learn, fold.test))
    mean, deviation = np.nanmean(learn[:, -2:], axis=0), np.nanstd(learn[:, -2:], axis=0)
    for rows in (learn, test):
        rows[:, -2:] = np.nan_to_num((rows[:, -2:] - mean) / deviation)
    model = LogisticRegression(class_weight={False: 1, True: 100}, solver="newton-cholesky", tol=1e-12)
    risk = model.fit(learn, taught).predict_proba(test)[:, 1].round(12)
    confusion = metrics.confusion_matrix(fails, risk > 0.5, normalize="true")
    figures = {
        "roc_auc": metrics.roc_auc_score(fails, risk),
        "pr_auc": metrics.average_precision_score(fails, risk),
        "precision": metrics.precision_score(fails, risk > 0.5),
        "accuracy": metrics.accuracy_score(fails, risk > 0.5),
        "base_rate": fails.mean(),
        "recall": confusion[1, 1],
        "false_positive_rate": confusion[0, 1],
    }
    return figures, [*model.intercept_, *model.coef_[0]], confusion.ravel(), fails


@pytest.mark.parametrize(("seed", "horizon"), [(1, 24), (2, 24), (3, 5)])
def test_collapsed_rows_give_what_a_row_per_hour_gives(seed, horizon):
    fleet = planted(seed, announced=0.6)
    fast = fleet.judged(horizon, horizons=(5, 24))[0]
    slow = [slow_fold(fleet, fold, horizon) for fold in folds(TRAINS, HOURS, CUTS, horizon)]
    figures, weights, confusions, fails = zip(*slow, strict=True)

    for name in figures[0]:
        assert getattr(fast, name) == pytest.approx(np.mean([one[name] for one in figures]), abs=1e-6)
    expected = dict(zip(["constant", *NAMES], np.mean(weights, axis=0), strict=True))
    assert fast.weights == pytest.approx(expected, abs=1e-4)
    assert list(fast.confusion.model_dump().values()) == pytest.approx(np.mean(confusions, axis=0))
    assert (fast.rows, fast.positives) == (sum(map(len, fails)), sum(map(sum, fails)))


@pytest.mark.parametrize("count", [1, 3, 10])
def test_a_fold_tests_on_other_trains_after_its_last_label(count):
    made = folds(23, 1000, even_cuts(1000, count), 48)
    for fold in made:
        assert fold.learn.trains[-1] < fold.test.trains[0]
        assert fold.learn.hours[-1] + 48 < fold.test.hours[0]
    tested = [train for fold in made for train in fold.test.trains]
    assert [*made[0].learn.trains, *tested] == list(range(23))


def test_trains_are_ordered_by_their_numbers():
    assert in_natural_order(["10", "ICE 10", "2", "ICE 9", "02"]) == ["02", "2", "10", "ICE 9", "ICE 10"]


def test_a_planted_sign_is_found_at_its_horizon_only():
    fleet = planted(4)
    for result in fleet.judged(24):
        assert result.recall == 1
        assert result.false_positive_rate < 0.005
        assert next(name for name in result.weights if name != "constant") == "sign"
    assert fleet.judged(48, horizons=(48,))[0].roc_auc == pytest.approx(0.5, abs=0.1)


def test_the_reduced_set_owes_nothing_to_the_test_rows():
    fleet = planted(5)
    whole, reduced = fleet.judged()
    assert reduced.features < whole.features == len(NAMES)
    fleet.codes[:, CUTS[-1] :] = fleet.codes[:, CUTS[-1] :, ::-1]
    misled = fleet.judged()[1]
    assert misled.weights == reduced.weights
    assert misled.recall < reduced.recall


def test_a_sample_keeps_every_failing_hour_and_stands_for_all_the_rest():
    fleet = planted(6)
    fleet.known[:] = True
    everything, state = Block(range(TRAINS), range(HOURS)), fleet.state(most=100)
    rows, (_, fails) = state.rows(everything, 24, fleet.failures), fleet.every_hour(everything, 24)
    assert len(state.keys) == 200 + fails.sum()
    assert rows.hours[rows.fails].tolist() == [1] * fails.sum()
    assert state.stands_for.sum() + state.quiet.sum() == pytest.approx(fleet.present.sum())


def test_folds_without_failures_are_left_out_with_a_note():
    fleet = planted(7)
    fleet.fails[:, CUTS[-1] :] = False
    assert all(one.recall == 1 and "1 of 2 folds" in one.note for one in fleet.judged())
    too_far = fleet.judged(HOURS + 1, horizons=(HOURS + 1,))
    assert all(one.roc_auc is None and "2 of 2 folds" in one.note for one in too_far)


def test_a_cell_gives_the_same_from_its_files(tmp_path):
    fleet = planted(8)
    fleet.state().save(tmp_path / STATE)
    np.savez(tmp_path / FAILURES, doors=fleet.failures)
    cell = {"horizon": 24, "component": "door", "failures": "doors", "cuts": CUTS}
    results = run_cell(REQUEST, cell, tmp_path.joinpath, lambda *_: None)
    assert results == [one.model_copy(update={"component": "door"}) for one in fleet.judged()]
