from collections import Counter
from itertools import combinations
from math import log2, sqrt

import numpy as np
import pyarrow as pa
import pytest

from infra.api.models import Recipe
from infra.api.studies import LayoverStudy, PredictionStudy, SamplingStudy, StudyResult
from infra.errors import Problem
from model_service.features.panel import Key, Panel, Series
from model_service.learning.labels import Cases, label
from model_service.studies.techlok import experiments, run_cell, settings, sharing, slopes
from model_service.studies.techlok.bayes import bayes
from model_service.studies.techlok.cfs import cfs
from model_service.studies.techlok.discretising import binned, mdl_cuts
from model_service.studies.techlok.figures import with_figures
from model_service.studies.techlok.folding import cross_validate
from model_service.studies.techlok.lesson import Lesson
from model_service.studies.techlok.relieff import relieff, relieff_weights
from model_service.studies.techlok.settings import Setting, settings_of
from model_service.studies.techlok.trials import stratified

TRAINS, DAYS = 12, 200
FAILURES = [(train, day + 3 * train) for train in range(TRAINS) for day in (5, 70, 150)]
PRECURSOR = Key("code", "4110", "count")


def ignore(*_):
    pass


def entropy(*columns):
    counts = Counter(zip(*columns, strict=True)).values()
    return -sum(count / sum(counts) * log2(count / sum(counts)) for count in counts)


def slow_cuts(values, classes):
    distinct = np.unique(values).astype(float)
    if len(distinct) < 2:
        return []

    def left_over(cut):
        return sum(side.mean() * entropy(classes[side]) for side in (values < cut, values > cut))

    cut = min((distinct[1:] + distinct[:-1]) / 2, key=lambda one: round(left_over(one), 10))
    below, above = values < cut, values > cut
    whole, left, right = (len(set(one)) * entropy(one) for one in (classes, classes[below], classes[above]))
    delta = log2(3 ** len(set(classes)) - 2) - (whole - left - right)
    if entropy(classes) - left_over(cut) <= (log2(len(values) - 1) + delta) / len(values):
        return []
    return [*slow_cuts(values[below], classes[below]), cut, *slow_cuts(values[above], classes[above])]


def slow_merit(bins, positive):
    def uncertainty(one, other):
        return 2 - 2 * entropy(one, other) / (entropy(one) + entropy(other))

    between = sum(uncertainty(*pair) for pair in combinations(bins, 2))
    return sum(uncertainty(one, positive) for one in bins) / sqrt(len(bins) + 2 * between)


def slow_relieff(values, positive):
    values = values.astype(float) / np.ptp(values, axis=0)
    weights = np.zeros(values.shape[1])
    for at, row in enumerate(values):
        others = sorted(set(range(len(values))) - {at}, key=lambda other: abs(values[other] - row).sum())
        hits = [other for other in others if positive[other] == positive[at]][:10]
        misses = [other for other in others if positive[other] != positive[at]][:10]
        weights += abs(values[misses] - row).mean(axis=0) - abs(values[hits] - row).mean(axis=0)
    return weights / len(values)


def noise(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)


def judged(values, positive, selector, learner, folds=3):
    trial = stratified(positive, [np.arange(len(positive))], folds, np.random.default_rng(0))
    setting = Setting(warning_days=None, window_days=1, selector=selector, learners=[learner])
    names = [f"sensor {at}" for at in range(values.shape[1])]
    scored = cross_validate(setting, trial, values, names, 0, ignore)
    return with_figures(StudyResult(learner=learner), trial, scored[learner])


@pytest.fixture
def panel():
    """The precursor is logged on the day before each failure, and never else."""
    size, random = TRAINS * DAYS, np.random.default_rng(0)
    before = np.array([train * DAYS + day - 1 for train, day in FAILURES], np.int32)
    ones, every = np.ones(len(before), np.float32), np.arange(size, dtype=np.int32)
    return Panel(
        trains=[f"T{train}" for train in range(TRAINS)],
        starts=np.arange(TRAINS + 1, dtype=np.int32) * DAYS,
        day=every % DAYS,
        status=np.zeros(size, np.int8),
        valid=(random.random(size) < 0.9) | np.isin(every, before),
        arrived=np.full(size, -1, np.int32),
        series={
            PRECURSOR: Series.known_at_once(before, ones),
            Key("variable", "heat", "mean"): Series.known_at_once(every, noise(size, 1)[:, 0]),
            Key("mark", "failure", "count"): Series(before + 3, ones, before + 1, before + 1),
        },
        attributes={Key("attribute", "age", "value"): np.arange(TRAINS, dtype=np.float32)},
        titles={PRECURSOR.subject: "Compressor runs long", ("variable", "heat"): "Wärme"},
    )


@pytest.fixture
def labeller(panel):
    train, day = np.array(FAILURES, np.int32).T
    no = np.zeros(len(day), np.bool_)
    cases = Cases(train, day, day, np.full(len(day), "failure"), no, ~no, no)

    def labels(period, _window):
        recipe = Recipe(failure_type="any", horizon_days=period)
        return label(panel, cases, recipe, covered=(0, DAYS), needs_own_logs=False, until=DAYS)

    return labels


def predicting(**options):
    return PredictionStudy(kind="prediction", failure_type="any", **options)


@pytest.mark.parametrize("seed", range(5))
def test_mdl_cuts_equal_the_definition(seed):
    values = noise(150, 4, seed).round(1)
    positive = (abs(values[:, 0]) + 0.3 * values[:, 1] > 0.7) | (values[:, 2] > 1.2)
    cuts = mdl_cuts(values, positive)
    assert len(cuts[0]) >= 1
    for column, own in zip(values.T, cuts, strict=True):
        assert own.tolist() == pytest.approx(slow_cuts(column, positive))


@pytest.mark.parametrize("seed", range(4))
def test_cfs_finds_the_subset_of_the_greatest_merit(seed):
    values = noise(200, 6, seed)
    values[:, 4] = values[:, 0] + 0.2 * values[:, 4]
    positive = values[:, :4] @ [1, 1, 0.7, 0.5] > 0
    cuts = mdl_cuts(values, positive)
    bins = dict(zip(np.flatnonzero([len(own) for own in cuts]), binned(values, cuts), strict=True))
    subsets = [one for size in range(1, 7) for one in combinations(bins, size)]
    best = max(subsets, key=lambda one: slow_merit([bins[at] for at in one], positive))
    assert tuple(cfs(values, positive)) == best


def test_relieff_weights_equal_the_definition():
    values = noise(60, 5)
    positive = values[:, 0] > 1
    assert relieff_weights(values, positive, np.arange(60)) == pytest.approx(slow_relieff(values, positive))


def test_relieff_keeps_features_that_matter_only_together():
    values = np.sign(noise(600, 80))
    assert {70, 71} <= set(relieff(values, values[:, 70] == values[:, 71], np.random.default_rng(0)))


def test_bayes_adds_a_half_to_every_count():
    values = np.repeat([0, 1], [30, 10]).astype(np.float32)[:, None]
    fitted = bayes(Lesson(values, values[:, 0] > 0, ["x"], 0))
    positive, negative = 10.5 * 10.5 / 11, 30.5 * 0.5 / 31
    assert fitted.probability(values[-1:]) == pytest.approx([positive / (positive + negative)])


@pytest.mark.parametrize("learner", ["ripper", "forest", "bayes", "auto", "boosted", "logistic"])
def test_each_learner_finds_a_planted_signal_and_repeats_itself(learner):
    values = noise(240, 8)
    result = judged(values, values[:, 3] > 0.5, "none", learner, folds=2)
    assert result.roc_auc > 0.9
    assert result == judged(values, values[:, 3] > 0.5, "none", learner, folds=2)
    if learner == "ripper":
        assert result.rules[0].startswith("If [sensor 3] > 0.")


@pytest.mark.parametrize("selector", ["cfs", "relieff", "none"])
def test_no_selector_finds_a_signal_in_shuffled_labels(selector):
    """With so many features and so few rows, selecting before the folds would score far above chance."""
    positive = np.arange(80) % 2 == 0
    results = [judged(noise(80, 1000, seed), positive, selector, "logistic") for seed in range(4)]
    assert np.mean([one.roc_auc for one in results]) == pytest.approx(0.5, abs=0.08)


def test_sampling_the_lesson_does_not_raise_the_probabilities():
    trial = stratified(np.arange(12_000) % 10 == 0, [np.arange(12_000)], 3, np.random.default_rng(0))
    setting = Setting(warning_days=None, window_days=1, selector="none", learners=["bayes"])
    scored = cross_validate(setting, trial, noise(12_000, 1), ["x"], 0, ignore)
    assert scored["bayes"][0].probability == pytest.approx(0.1, abs=0.001)


def test_without_a_feature_that_varies_nothing_is_flagged():
    result = judged(np.zeros((120, 1), np.float32), np.arange(120) % 10 == 0, "relieff", "forest")
    assert (result.features, result.precision, result.roc_auc) == (0, None, 0.5)


def test_folds_never_share_a_train_and_judge_each_day_once(panel, labeller):
    experiment = experiments.prediction(predicting(folds=5), panel, labeller, 10_000)
    trial, train = experiment.trial(7, 2), panel.train[experiment.rows]
    for learned, held_out in trial.folds():
        assert not set(train[learned]) & set(train[held_out])
        assert labeller(7, 2).learnable[experiment.rows[learned]].all()
    assert trial.judged.sum(axis=0).max() == 1
    assert trial.judged.sum() == labeller(7, 2).evaluable.sum()


def test_a_split_by_time_leaves_a_gap_of_one_warning_period(panel, labeller):
    experiment = experiments.prediction(predicting(split="time"), panel, labeller, 10_000)
    ((learned, held_out),), day = experiment.trial(14, 2).folds(), panel.day[experiment.rows]
    assert day[held_out].min() == 150
    assert day[learned].max() + 14 == 149


def test_sampled_days_are_weighted_back_to_all_days(panel, labeller):
    experiment = experiments.prediction(predicting(warning_days=[1, 7]), panel, labeller, 400)
    assert len(experiment.rows) == 400
    for period in (1, 7):
        trial, labels = experiment.trial(period, 1), labeller(period, 1)
        assert trial.weight[trial.positive].sum() == pytest.approx(labels.warning.sum())
        assert trial.weight @ trial.judged.any(axis=0) == pytest.approx(labels.evaluable.sum(), rel=0.03)


def test_sampling_sets_each_failure_against_a_valid_day_outside_the_buffer(panel, labeller):
    request = SamplingStudy(kind="sampling", failure_type="any", buffer_days=20)
    experiment = experiments.sampling(request, panel, labeller(1, None), 10_000)
    trial = experiment.trial(None, 1)
    healthy = experiment.rows[~trial.positive]
    gaps = [abs(row % DAYS - day) for row in healthy for train, day in FAILURES if train == row // DAYS]
    assert min(gaps) == 21
    assert panel.valid[healthy].all()
    assert len(healthy) > 5 * len(FAILURES)
    assert not (trial.learned & trial.judged).any()
    for repeat in trial.judged.reshape(20, 5, -1).sum(axis=1):
        assert repeat[trial.positive].sum() == repeat[~trial.positive].sum() == len(FAILURES)
    with pytest.raises(Problem, match="smaller buffer_days"):
        experiments.sampling(request.model_copy(update={"buffer_days": 365}), panel, labeller(1, None), 1000)


def test_the_layover_experiment_takes_the_day_before_each_settled_case(panel):
    kinds = ["failure", "failure", "unnecessary_layover"] * TRAINS
    cases = [
        {"train": f"T{train}", "day": day, "kind": kind, "pending": train == 0}
        for (train, day), kind in zip(FAILURES, kinds, strict=True)
    ]
    strays = [cases[-1] | {"train": "unknown"}, cases[-1] | {"day": 0}]
    request = LayoverStudy(kind="layover", failure_type="any")
    experiment = experiments.layover(request, panel, pa.Table.from_pylist(cases + strays), 1000)
    assert experiment.rows.tolist() == panel.series[PRECURSOR].rows[3:].tolist()
    assert experiment.trial(None, 1).positive.tolist() == [False, False, True] * (TRAINS - 1)
    with pytest.raises(Problem, match="at least 5 unnecessary layovers"):
        experiments.layover(request, panel, pa.Table.from_pylist(cases[:12]), 1000)


def test_the_cap_on_series_spares_rare_codes(panel):
    full = panel.series[Key("variable", "heat", "mean")]
    panel.series |= {Key("variable", str(at), "mean"): full for at in range(4000)}
    keys, note = slopes.series_of(panel)
    assert PRECURSOR in keys
    assert "3,000 of 4,002" in note


def test_a_stored_panel_reads_back_the_same(panel, tmp_path):
    sharing.write_panel(tmp_path / "panel.npz", panel)
    np.testing.assert_equal(vars(sharing.read_panel(tmp_path / "panel.npz")), vars(panel))


def test_a_setting_without_failures_to_learn_from_gives_a_note(panel, labeller, tmp_path):
    request = predicting(split="time", test_share=0.99, warning_days=[7], window_days=[1])
    (setting,) = settings_of(request)
    trial = experiments.prediction(request, panel, labeller, 10_000).trial(7, 1)
    sharing.write_trial(tmp_path / sharing.trial_file(setting), trial)
    (result,) = run_cell(request, setting.model_dump(), tmp_path.joinpath, ignore)
    assert (result.pr_auc, result.servable) == (None, False)
    assert result.note.startswith("Not judged")


def test_own_methods_get_one_cell_per_warning_period():
    cells = settings_of(predicting(learners=["forest", "bayes", "auto"], selectors=["cfs", "none"]))
    assert Counter((one.window_days is None, *one.learners) for one in cells) == {
        (False, "forest", "bayes"): 60,
        (True, "auto"): 6,
    }


def test_a_study_that_cannot_run_is_refused_with_the_cause(monkeypatch):
    days = list(range(1, 13))
    with pytest.raises(Problem, match="432 cells"):
        settings_of(predicting(warning_days=days, window_days=days, selectors=["cfs", "relieff", "none"]))
    monkeypatch.setattr(settings, "find_spec", lambda _: None)
    with pytest.raises(Problem, match="pip install"):
        settings_of(predicting(learners=["ripper"]))
