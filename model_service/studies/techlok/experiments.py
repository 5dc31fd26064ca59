"""The days, classes and folds of each experiment (Techlok, 7.1, 7.2 and 7.5)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.studies import LayoverStudy, PredictionStudy, SamplingStudy
from infra.errors import Problem
from model_service.features.panel import Flags, Panel, Rows
from model_service.learning.labels import Labels, warning_windows
from model_service.learning.training import rows_where
from model_service.learning.trees import Doubles
from model_service.studies.techlok.drawing import at_most, far_from_failures, thinned
from model_service.studies.techlok.trials import Trial, by_time, by_train, stratified

NOT_DAILY_USE = (
    "This does not estimate daily use: half of these days precede a failure, and the others are far from any."
)
_FEWEST_CASES = 5
Labeller = Callable[[int, int | None], Labels]
"""From the warning period and the window. Without a window, the quarantine and buffer are the default."""


@dataclass(frozen=True)
class Experiment:
    rows: Rows
    """Of the panel: those that get the paper's features."""
    trial: Callable[[int | None, int | None], Trial]
    """From the warning period and the window. It is over `rows`; without a window, over all the panel's."""
    notes: list[str]


def _require(count: int, what: str) -> None:
    if count < _FEWEST_CASES:
        raise Problem(f"The study needs at least {_FEWEST_CASES} {what}, and the fleet has {count}.")


def prediction(request: PredictionStudy, panel: Panel, labeller: Labeller, most_rows: int) -> Experiment:
    random = np.random.default_rng(request.seed)
    periods = [labeller(days, None) for days in sorted(request.warning_days)]
    evaluable = np.logical_or.reduce([one.evaluable for one in periods])
    days, failure_trains = rows_where(evaluable), periods[0].failure_trains
    foreseeable = warning_windows(panel, periods[0], days, max(request.warning_days))[0]
    _require(len(foreseeable), "failures with logs in the warning period")
    if request.split == "trains" and len(np.unique(panel.train[days])) < 2:
        raise Problem('Folds of trains need at least two trains. Use "split": "time".')
    kept, weight = thinned(most_rows, np.sum([one.warning[days] for one in periods], axis=0), random)
    of_trains = by_train(panel.train, failure_trains, request.folds, random)
    first_judged = int(np.quantile(np.unique(panel.day[days]), 1 - request.test_share, method="higher"))

    def over(rows: Rows, weight: Doubles, period: int, window: int | None) -> Trial:
        labels = labeller(period, window)
        learned, judged = of_trains if request.split == "trains" else by_time(panel.day, first_judged, period)
        return Trial(
            labels.warning[rows],
            weight,
            learned[:, rows] & labels.learnable[rows],
            judged[:, rows] & labels.evaluable[rows],
        )

    def trial(period: int | None, window: int | None) -> Trial:
        assert period is not None
        if window is None:
            return over(np.arange(len(panel.day), dtype=np.int32), np.ones(len(panel.day)), period, None)
        return over(days[kept], weight, period, window)

    notes = [
        "The labels leave out the failure's own day, unlike the paper's: a warning then comes too late.",
        "PR-AUC grows with the base rate, so a longer warning period tends to rank higher.",
    ]
    if len(kept) < len(days):
        notes.append(
            f"The paper's learners see a sample of {len(kept):,} of the {len(days):,} days, weighted so "
            "that the figures are those of all days."
        )
    return Experiment(days[kept], trial, notes)


def layover(request: LayoverStudy, panel: Panel, cases: pa.Table, most_rows: int) -> Experiment:
    random = np.random.default_rng(request.seed)
    failure, needless = (_days_before(panel, cases, kind) for kind in ("failure", "unnecessary_layover"))
    needless &= ~failure
    _require(int(failure.sum()), "failures with a valid day before")
    _require(int(needless.sum()), "unnecessary layovers with a valid day before")
    every = rows_where(failure | needless)
    rows = at_most(most_rows, every, random)
    trial = stratified(needless[rows], [np.arange(len(rows), dtype=np.int32)], request.folds, random)
    note = (
        f"Uses {len(rows):,} of the {len(every):,} settled cases with a valid day before. The unnecessary "
        "layover is the positive class."
    )
    return Experiment(rows, lambda *_: trial, [note])


def _days_before(panel: Panel, cases: pa.Table, kind: str) -> Flags:
    cases = cases.filter(pc.and_(pc.equal(cases["kind"], kind), pc.invert(cases["pending"])))
    train = pc.index_in(cases["train"], pa.array(panel.trains, pa.string()))
    trains, days = train.drop_null().to_numpy(), cases["day"].filter(train.is_valid()).to_numpy()
    rows, before = panel.rows_of(trains, days - 1), np.zeros(len(panel.day), np.bool_)
    before[rows[(rows >= panel.starts[trains]) & (rows < panel.starts[trains + 1])]] = True
    return before & panel.ok & panel.valid


def sampling(request: SamplingStudy, panel: Panel, labels: Labels, most_rows: int) -> Experiment:
    """`labels` are those of a warning period of one day."""
    random, usable = np.random.default_rng(request.seed), labels.evaluable & panel.valid
    every = rows_where(usable & labels.warning)
    _require(len(every), "failures with a valid day before")
    far = far_from_failures(panel, labels.failure_trains, labels.failure_rows, request.buffer_days)
    before = at_most(most_rows // 2, every, random)
    healthy = at_most(most_rows - len(before), rows_where(usable & far & ~labels.warning), random)
    if len(healthy) < len(before):
        raise Problem(
            f"Only {len(healthy):,} valid days lie more than {request.buffer_days} days from a failure, "
            f"for {len(before):,} failures. Use a smaller buffer_days."
        )
    draws = [np.union1d(before, at_most(len(before), healthy, random)) for _ in range(request.repeats)]
    rows = np.unique(np.concatenate(draws))
    places = [np.searchsorted(rows, draw).astype(np.int32) for draw in draws]
    trial = stratified(labels.warning[rows], places, request.folds, random)
    note = (
        f"Each repeat sets {len(before):,} of the {len(every):,} failures with a valid day before against "
        f"as many days, drawn from {len(healthy):,} outside the buffer."
    )
    return Experiment(rows, lambda *_: trial, [NOT_DAILY_USE, note])
