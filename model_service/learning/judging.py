"""The evaluation, and the verdict that follows from it."""

from dataclasses import dataclass

import numpy as np

from infra.api.models import Evaluation, Recipe, Verdict
from infra.clock import day_of
from model_service.features.panel import Panel
from model_service.learning import ranking
from model_service.learning.alarms import Record
from model_service.learning.labels import Labels
from model_service.learning.thresholds import threshold_for
from model_service.learning.training import FAILURES_NEEDED, Walk

_FEWEST_TESTED = 8
_LEAST_GAIN = 1.05
_SERVES_BASELINE = "The risks shown are each train's own past rate, and it raises no alerts."


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    message: str
    evaluation: Evaluation
    threshold: float | None = None


def judge(panel: Panel, labels: Labels, walk: Walk, recipe: Recipe) -> Judgement:
    evaluation = Evaluation(failures=walk.failures, failures_needed=FAILURES_NEEDED)
    if not walk.periods:
        return _too_few(evaluation)
    tested = [(one, labels.evaluable[one.rows]) for one in walk.periods]
    rows = np.concatenate([one.rows[some] for one, some in tested])
    order = np.argsort(rows, kind="stable")
    risk = np.concatenate([one.scores.risk[some] for one, some in tested])[order]
    own_rate = np.concatenate(
        [one.baseline.score(panel, one.rows[some], explain=False).risk for one, some in tested]
    )[order]
    rows = rows[order]
    record = Record(panel, labels, rows, risk, recipe.horizon_days, recipe.alerting.consecutive_days)
    evaluation.tested_failures = record.failures
    if record.failures < _FEWEST_TESTED:
        return _too_few(evaluation)

    warning, day = labels.warning[rows], panel.day[rows]
    evaluation.first_day, evaluation.last_day, evaluation.days = (
        day_of(day.min()),
        day_of(day.max()),
        len(rows),
    )
    area, base_rate, own_area = (
        ranking.pr_auc(risk, warning),
        float(warning.mean()),
        ranking.pr_auc(own_rate, warning),
    )
    evaluation.pr_auc, evaluation.base_rate, evaluation.own_rate_pr_auc = (
        round(area, 4),
        round(base_rate, 4),
        round(own_area, 4),
    )
    evaluation.pr_auc_interval, gain = ranking.intervals(risk, own_rate, warning, panel.train[rows], day)
    evaluation.gain_interval = gain
    evaluation.roc_auc = round(ranking.roc_auc(risk, warning), 4)
    evaluation.brier = round(float(np.square(risk - warning).mean(dtype=np.float64)), 5)
    evaluation.calibration = ranking.calibration(risk, warning)
    evaluation.top_precision = ranking.top_precision(risk, warning, day)
    if walk.unseen_trains and (unseen := labels.warning[walk.unseen_trains[0]]).any():
        evaluation.unseen_trains_pr_auc = round(ranking.pr_auc(walk.unseen_trains[1], unseen), 4)
        evaluation.unseen_trains_base_rate = round(float(unseen.mean()), 4)
    evaluation.trade_off = record.trade_off()

    figures = (
        f"PR-AUC {area:.3f} on later days, against {base_rate:.3f} by chance and {own_area:.3f} by each "
        "train's own past rate"
    )
    if gain[0] <= 0 or area < _LEAST_GAIN * max(base_rate, own_area):
        message = f"No better than the baselines, beyond what luck could give: {figures}. {_SERVES_BASELINE}"
        return Judgement("no_better_than_baseline", message, evaluation)
    threshold = threshold_for(recipe.alerting, evaluation.trade_off)
    evaluation.at_threshold, evaluation.with_lag = record.catch(threshold), record.with_lag(threshold)
    return Judgement("useful", f"Useful: {figures}. {_in_practice(evaluation)}", evaluation, threshold)


def _too_few(evaluation: Evaluation) -> Judgement:
    found = f"found {evaluation.failures} with a labelled day before them, and {FAILURES_NEEDED} are needed"
    if evaluation.failures >= FAILURES_NEEDED:
        found = (
            f"found {evaluation.failures}, but too close together in time: {_FEWEST_TESTED} are needed on "
            f"later days than those learned from, and there are {evaluation.tested_failures}"
        )
    serves = _SERVES_BASELINE if evaluation.failures else "Without any, no risk can be given."
    return Judgement("too_few_failures", f"Too few failures to learn from: {found}. {serves}", evaluation)


def _in_practice(evaluation: Evaluation) -> str:
    catch, late = evaluation.at_threshold, {one.lag_days: one.share_caught for one in evaluation.with_lag}
    assert catch
    if not catch.failures_caught:
        return (
            f"At a threshold of {catch.threshold:.3g} its alerts would have caught no failure, so use it "
            "to rank trains."
        )
    plural = "" if catch.median_warning_days == 1 else "s"
    said = (
        f"Its alerts would have caught {catch.failures_caught} of {evaluation.tested_failures} failures, "
        f"typically {catch.median_warning_days:g} day{plural} ahead, with "
        f"{catch.false_alarms_per_train_year:.2g} false alarms per train and year."
    )
    if None in late and late[None] < catch.share_caught / 2:
        return (
            f"{said} But the logs arrive too late to help: as delivered, it would have caught "
            f"{late[None]:.0%} in time."
        )
    if too_late := [lag for lag, share in late.items() if lag and share < catch.share_caught / 2]:
        return f"{said} Logs that arrive {too_late[0]} or more days late lose most of that."
    return said
