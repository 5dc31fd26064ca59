"""A walk forward through the calls, and the verdict that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from infra.api.models import Evaluation, WavedThrough
from infra.clock import day_of
from model_service.features.panel import Feature, Flags, Floats, Rows
from model_service.layover.adviser import PARTS, Adviser, fit
from model_service.learning import ranking
from model_service.learning.blending import blend
from model_service.learning.judging import Judgement

EACH_NEEDED = 15
_FEWEST_TO_LEARN, _FEWEST_TESTED = 5, 8
_PERIODS = (0.3, 0.44, 0.58, 0.72, 0.86)
_THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_CANNOT_TELL = "Its advice is that it cannot tell."


@dataclass(frozen=True)
class Calls:
    train: Rows
    day: Rows
    known_from: Rows
    no_fault: Flags
    texts: Sequence[dict[str, str]]
    features: Sequence[Feature]
    values: Floats


class Walk:
    """Each period's calls are judged by a model of those whose outcome was known before it began."""

    def __init__(self, calls: Calls) -> None:
        self._calls, self._tested = calls, np.empty(0, np.intp)
        self._votes, self._chance, self._base = np.empty((2, 0)), np.empty(0), np.empty(0)
        if min(calls.no_fault.sum(), (~calls.no_fault).sum()) < EACH_NEEDED:
            return
        for first, after in pairwise(
            np.unique([*np.quantile(calls.day, _PERIODS).astype(int), calls.day.max() + 1])
        ):
            known = calls.known_from < first
            if min((known & calls.no_fault).sum(), (known & ~calls.no_fault).sum()) >= _FEWEST_TO_LEARN:
                adviser, signs = self.fitted(known)
                later = np.flatnonzero((calls.day >= first) & (calls.day < after))
                seen = [calls.texts[at] for at in later.tolist()], calls.values[signs][:, later]
                self._tested, self._votes = (
                    np.append(self._tested, later),
                    np.hstack([self._votes, adviser.votes(*seen)]),
                )
                self._chance = np.append(self._chance, expit(adviser.log_odds(*seen)))
                self._base = np.append(self._base, np.full(len(later), expit(adviser.prior)))

    def fitted(self, known: Flags) -> tuple[Adviser, list[int]]:
        calls, rows = self._calls, np.flatnonzero(known)
        adviser, signs = fit(
            [calls.texts[at] for at in rows.tolist()],
            calls.features,
            calls.values[:, rows],
            calls.no_fault[rows],
        )
        settled = known[self._tested]
        weights, adviser.bias = blend(
            PARTS, self._votes[:, settled].astype(np.float32), calls.no_fault[self._tested[settled]], 1
        )
        adviser.blend = list(weights.values())
        return adviser, signs

    def judgement(self) -> Judgement:
        calls, chance = self._calls, self._chance.astype(np.float32)
        no_fault, day = calls.no_fault[self._tested], calls.day[self._tested]
        faults, layovers = int((~calls.no_fault).sum()), int(calls.no_fault.sum())
        evaluation = Evaluation(
            failures=faults,
            layovers=layovers,
            failures_needed=EACH_NEEDED,
            days=len(day),
            tested_failures=int((~no_fault).sum()),
        )
        if min(no_fault.sum(), evaluation.tested_failures) < _FEWEST_TESTED:
            message = (
                f"Too few calls to learn from: {faults} real faults and {layovers} unnecessary layovers "
                f"have fresh logs, and {EACH_NEEDED} of each are needed, spread over time. {_CANNOT_TELL}"
            )
            return Judgement("too_few_failures", message, evaluation)
        area, base_rate = ranking.pr_auc(chance, no_fault), float(no_fault.mean())
        brier, base_brier = (float(np.square(one - no_fault).mean()) for one in (self._chance, self._base))
        evaluation.first_day, evaluation.last_day = day_of(day.min()), day_of(day.max())
        evaluation.pr_auc, evaluation.base_rate, evaluation.brier = (
            round(area, 4),
            round(base_rate, 4),
            round(brier, 5),
        )
        evaluation.roc_auc = round(ranking.roc_auc(chance, no_fault), 4)
        evaluation.pr_auc_interval, gain = ranking.intervals(
            chance, 0 * chance, no_fault, calls.train[self._tested], day
        )
        evaluation.gain_interval, evaluation.calibration = (
            gain,
            ranking.calibration(chance, no_fault, (0.25, 0.5, 0.75)),
        )
        evaluation.waved_through = [
            WavedThrough(
                threshold=threshold,
                layovers_avoided=int(no_fault[chance >= threshold].sum()),
                faults_waved_through=int((~no_fault[chance >= threshold]).sum()),
            )
            for threshold in _THRESHOLDS
        ]
        figures = f"PR-AUC {area:.3f} on {len(day)} later calls, against {base_rate:.3f} by chance"
        if gain[0] <= 0 or brier >= base_brier:
            message = f"No better than the base rate, beyond what luck could give: {figures}. {_CANNOT_TELL}"
            return Judgement("no_better_than_baseline", message, evaluation)
        even = evaluation.waved_through[_THRESHOLDS.index(0.5)]
        return Judgement(
            "useful",
            f"Useful: {figures}. Letting trains run on from a probability of 0.5 would have avoided "
            f"{even.layovers_avoided} of {no_fault.sum()} unnecessary layovers, and waved through "
            f"{even.faults_waved_through} of {evaluation.tested_failures} real faults.",
            evaluation,
        )
