"""Training as a walk forward in time.

The later three fifths of the labelled days are three periods. Each is scored by a model whose features,
weights and calibration come only from the days that end one horizon before it. Those scores are the
evaluation, and are what the predictions show for those days. The model for new days learns from all.
"""

import zlib
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from infra.api.models import Recipe
from infra.jobs.run import Progress
from model_service.features.panel import Flags, Floats, Panel, Rows
from model_service.learning.blending import blend
from model_service.learning.fitting import fit, fit_baseline, learners_of
from model_service.learning.labels import Labels, warning_windows
from model_service.learning.predictor import Predictor, Scores

FAILURES_NEEDED = 20
_FEWEST_TO_LEARN = 5
_PERIODS = (0.4, 0.6, 0.8)


@dataclass
class Period:
    first_day: int
    last_day: int
    predictor: Predictor
    baseline: Predictor
    rows: Rows
    """Every day of the period that has a risk."""
    scores: Scores


@dataclass
class Walk:
    failures: int
    periods: list[Period] = field(default_factory=list)
    unseen_trains: tuple[Rows, Floats] | None = None


def rows_where(chosen: Flags) -> Rows:
    return np.flatnonzero(chosen).astype(np.int32)


class Trainer:
    def __init__(self, panel: Panel, labels: Labels, recipe: Recipe, progress: Progress) -> None:
        self._panel, self._labels, self._recipe, self._progress = panel, labels, recipe, progress
        self._horizon = recipe.horizon_days
        self.considered = 0

    def _failures(self, chosen: Flags) -> int:
        return len(warning_windows(self._panel, self._labels, rows_where(chosen), self._horizon)[0])

    def _can_learn(self, chosen: Flags) -> bool:
        learnable = chosen & self._labels.learnable
        return (
            self._failures(learnable) >= _FEWEST_TO_LEARN and (learnable & ~self._labels.warning).sum() >= 20
        )

    def baseline(self, chosen: Flags | bool = True) -> Predictor:
        return fit_baseline(
            self._panel, self._labels, rows_where(chosen & self._labels.evaluable), self._horizon
        )

    def _blend(self, periods: list[Period]) -> tuple[dict[str, float], float]:
        names, labels = learners_of(self._recipe.method), self._labels
        votes = [
            np.empty((len(names), 0), np.float32),
            *(one.scores.votes[:, labels.evaluable[one.rows]] for one in periods),
        ]
        rows = np.concatenate(
            [np.empty(0, np.int32), *(one.rows[labels.evaluable[one.rows]] for one in periods)]
        )
        return blend(names, np.concatenate(votes, axis=1), labels.warning[rows], self._horizon)

    def _fit(
        self, chosen: Flags | bool, baseline: Predictor, weights: dict[str, float], bias: float
    ) -> Predictor:
        rows = rows_where(chosen & self._labels.learnable)
        predictor, self.considered = fit(
            self._panel, self._labels, rows, self._recipe, baseline, weights, bias
        )
        return predictor

    def walk(self) -> Walk:
        panel, labels = self._panel, self._labels
        walk = Walk(self._failures(labels.evaluable))
        if walk.failures < FAILURES_NEEDED:
            return walk
        days = panel.day[labels.evaluable]
        cuts = np.unique([*np.quantile(days, _PERIODS).astype(int), days.max() + 1]).tolist()
        for first, after in pairwise(cuts):
            self._progress(0.15 + 0.15 * cuts.index(first), "testing on later days")
            if self._can_learn(earlier := panel.day < first - self._horizon):
                baseline = self.baseline(earlier)
                predictor = self._fit(earlier, baseline, *self._blend(walk.periods))
                rows = rows_where(panel.ok & (panel.day >= first) & (panel.day < after))
                walk.periods.append(
                    Period(first, after - 1, predictor, baseline, rows, predictor.score(panel, rows))
                )
        if walk.periods:
            self._progress(0.6, "testing on unseen trains")
            walk.unseen_trains = self._unseen_trains(walk.periods)
        return walk

    def _unseen_trains(self, periods: list[Period]) -> tuple[Rows, Floats] | None:
        """Each half of the fleet in the last period, scored by a model of the other half's earlier days."""
        panel, first = self._panel, periods[-1].first_day
        known = np.unique(panel.train[self._labels.evaluable]).tolist()
        half = np.isin(panel.train, sorted(known, key=lambda at: zlib.crc32(panel.trains[at].encode()))[::2])
        earlier, later = panel.day < first - self._horizon, self._labels.evaluable & (panel.day >= first)
        if not (self._can_learn(earlier & half) and self._can_learn(earlier & ~half)):
            return None
        risk = np.zeros(len(panel.day), np.float32)
        for learned in (half, ~half):
            predictor = self._fit(
                earlier & learned, self.baseline(earlier & learned), *_chosen(*self._blend(periods[:-1]))
            )
            risk[later & ~learned] = predictor.score(panel, rows_where(later & ~learned), explain=False).risk
        return rows_where(later), risk[later]

    def final(self, walk: Walk) -> Predictor:
        self._progress(0.7, "learning from all days")
        return self._fit(True, self.baseline(), *_chosen(*self._blend(walk.periods)))


def _chosen(weights: dict[str, float], bias: float) -> tuple[dict[str, float], float]:
    return {name: weight for name, weight in weights.items() if weight}, bias
