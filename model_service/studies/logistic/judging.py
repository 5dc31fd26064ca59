"""One horizon and component, learned and judged in each fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from infra.api.studies import Confusion, LogisticStudy, StudyResult
from infra.clock import Integers
from infra.jobs.run import Progress
from model_service.studies.logistic import regression
from model_service.studies.logistic.folds import folds
from model_service.studies.logistic.state import Flags, Floats, Rows, State
from model_service.studies.plan import Cell, Files

STATE, FAILURES = "state.npz", "failures.npz"
MARKED = 0.1
"""The reduced set keeps the features whose weight is at least this share of the largest."""
_MOST_WEIGHTS = 100


@dataclass(frozen=True)
class Outcome:
    """Of one fold."""

    weights: dict[str, float]
    figures: dict[str, float]
    """By their names in `StudyResult`. Without an alarm there is no precision."""
    rows: float
    positives: float


def run_cell(request: LogisticStudy, cell: Cell, files: Files, progress: Progress) -> list[StudyResult]:
    with np.load(files(FAILURES)) as file:
        failures = file[cell["failures"]]
    results = judge(request, State.load(files(STATE)), failures, cell["cuts"], cell["horizon"], progress)
    return [result.model_copy(update={"component": cell["component"]}) for result in results]


def judge(
    request: LogisticStudy,
    state: State,
    failures: Integers,
    cuts: Sequence[int],
    horizon: int,
    progress: Progress,
) -> list[StudyResult]:
    trains, hours = state.known.shape
    judged = []
    for at, fold in enumerate(folds(trains, hours, cuts, horizon)):
        pulse = partial(progress, at / len(cuts), f"Fold {at + 1} of {len(cuts)}")
        pulse()
        learn, test = (state.rows(block, horizon, failures) for block in (fold.learn, fold.test))
        if all(rows.fails.any() and not rows.fails.all() for rows in (learn, test)):
            judged.append(_outcomes(request, learn, test, pulse))
    note = None
    if skipped := len(cuts) - len(judged):
        note = (
            f"{skipped} of {len(cuts)} folds could not be judged: each needs failing and healthy hours, "
            "both to learn from and to test on."
        )
    return [
        StudyResult(learner="logistic", horizon_hours=horizon, feature_set=name, note=note).model_copy(
            update=_averaged([outcomes[at] for outcomes in judged]) if judged else {}
        )
        for at, name in enumerate(["all", "reduced"] if request.reduced else ["all"])
    ]


def _outcomes(request: LogisticStudy, learn: Rows, test: Rows, pulse: Callable[[], None]) -> list[Outcome]:
    """With all features, and then with the reduced set."""
    scales = regression.scales(learn)
    learned, tested = (regression.design(rows.columns, *scales) for rows in (learn, test))
    names = np.array(["constant", *learn.columns.names])
    importance = learn.hours * np.where(learn.fails, request.failure_weight, 1)

    def outcome(kept: Integers) -> Outcome:
        weights = regression.fit(learned[:, kept], learn.fails, importance, pulse)
        return Outcome(
            dict(zip(names[kept].tolist(), weights.tolist(), strict=True)),
            _figures(test, tested[:, kept] @ weights),
            test.hours.sum(),
            test.hours[test.fails].sum(),
        )

    whole = outcome(np.arange(len(names)))
    if not request.reduced:
        return [whole]
    sizes = np.abs([whole.weights[name] for name in names[1:]])
    return [whole, outcome(np.flatnonzero(np.append(True, sizes >= MARKED * sizes.max(initial=0))))]


def _figures(test: Rows, log_odds: Floats) -> dict[str, float]:
    def share(of: Flags, among: Flags | slice = slice(None)) -> float:
        return float(np.average(of[among], weights=test.hours[among]))

    alarm = log_odds > 0
    return {
        "roc_auc": float(roc_auc_score(test.fails, log_odds, sample_weight=test.hours)),
        "pr_auc": float(average_precision_score(test.fails, log_odds, sample_weight=test.hours)),
        "base_rate": share(test.fails),
        "recall": share(alarm, test.fails),
        "false_positive_rate": share(alarm, ~test.fails),
        "accuracy": share(alarm == test.fails),
    } | ({"precision": share(test.fails, alarm)} if alarm.any() else {})


def _averaged(outcomes: Sequence[Outcome]) -> dict[str, object]:
    """A feature that a fold left out has the weight 0 there."""
    figures = {
        name: fmean(one.figures[name] for one in outcomes if name in one.figures)
        for name in {name for one in outcomes for name in one.figures}
    }
    weights = {
        name: fmean(one.weights.get(name, 0) for one in outcomes)
        for name in {name for one in outcomes for name in one.weights}
    }
    ranked = sorted(weights, key=lambda name: (-abs(weights[name]), name))
    recall, false_positive = figures["recall"], figures["false_positive_rate"]
    return {
        **figures,
        "rows": round(sum(one.rows for one in outcomes)),
        "positives": round(sum(one.positives for one in outcomes)),
        "features": len(weights) - 1,
        "confusion": Confusion(
            true_negative=1 - false_positive,
            false_positive=false_positive,
            false_negative=1 - recall,
            true_positive=recall,
        ),
        "weights": {
            name: round(weights[name], 4)
            for at, name in enumerate(ranked)
            if at < _MOST_WEIGHTS or name == "constant"
        },
    }
