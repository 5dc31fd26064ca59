"""A fitted model: its features, its learners, and the blend that makes their log-odds a calibrated risk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from infra.threads import in_threads
from model_service.features.computing import compute
from model_service.features.panel import Feature, Floats, Panel, Rows
from model_service.features.wording import Phrase, shown_as
from model_service.learning.trees import Doubles, Trees

REASONS = 3
_SLIGHTEST_REASON = 0.05
_BLOCK = 16_384


@dataclass(frozen=True)
class Scaling:
    """Features for a linear model: counts and ages as logarithms, standardised, without extremes."""

    unit: Floats
    """The feature is taken as log(1 + value / unit), unless this is 0."""
    unknown: Floats
    mean: Floats
    scale: Floats

    def apply(self, values: Floats) -> Floats:
        scaled = np.empty_like(values)
        for at, row in enumerate(values):
            row = np.log1p(np.maximum(row, 0) / self.unit[at]) if self.unit[at] else row
            np.clip(
                (np.where(np.isnan(row), self.unknown[at], row) - self.mean[at]) / self.scale[at],
                -6,
                6,
                out=scaled[at],
            )
        return scaled


@dataclass(frozen=True)
class Learner:
    name: str
    bias: float
    weights: Floats | None = None
    """Of the scaled features, or of the plain ones where there is no scaling."""
    trees: Trees | None = None
    votes: bool = False
    """The trees give a probability, not log-odds."""

    def log_odds(self, values: Floats, scaled: Floats, shares: Floats, weight: float) -> Doubles:
        """Also adds each feature's part in them, times `weight`, to `shares`."""
        total = np.full(values.shape[1], self.bias, np.float64)
        if self.weights is not None:
            # Feature by feature, because a matrix product rounds differently for batches of different size.
            for at in np.flatnonzero(self.weights):
                total += (part := self.weights[at] * scaled[at])
                shares[at] += np.float32(weight) * part
        elif self.trees and not self.votes:
            total += self.trees.total(values, shares, weight)
        elif self.trees:
            parts, usual = np.zeros_like(shares), self.trees.value[self.trees.roots].sum()
            share = self.trees.total(values, parts, 1.0).clip(1e-3, 1 - 1e-3)
            total += logit(share)
            apart = np.where(abs(share - usual) > 1e-9, share - usual, 1)
            shares += parts * (weight * (logit(share) - logit(usual)) / apart)
        return total


@dataclass
class Scores:
    risk: Floats
    votes: Floats
    """Each learner's own log-odds."""
    reasons: np.typing.NDArray[np.int16]
    """For each place, strongest first: a feature's index, or -1."""
    contributions: Floats
    figures: Floats
    importance: Doubles
    """Each feature's absolute contributions, summed."""


@dataclass(frozen=True)
class Predictor:
    features: list[Feature]
    phrases: list[Phrase]
    """For each feature, how it reads as a reason."""
    scaling: Scaling | None
    learners: list[Learner]
    blend: list[float]
    bias: float

    @cached_property
    def _subjects(self) -> list[Rows]:
        groups: dict[tuple[str, str], list[int]] = {}
        for at, feature in enumerate(self.features):
            groups.setdefault(feature.key.subject, []).append(at)
        return [np.array(group, np.int32) for group in groups.values()]

    def score(self, panel: Panel, rows: Rows, *, explain: bool = True) -> Scores:
        blocks = (rows[start : start + _BLOCK] for start in range(0, max(len(rows), 1), _BLOCK))
        parts = list(in_threads(lambda block: self._score(panel, block, explain), blocks))
        names = ("risk", "votes", "reasons", "contributions", "figures")
        joined = {name: np.concatenate([getattr(part, name) for part in parts], axis=-1) for name in names}
        return Scores(**joined, importance=np.sum([part.importance for part in parts], axis=0))

    def _score(self, panel: Panel, rows: Rows, explain: bool) -> Scores:
        values = compute(panel, self.features, rows)
        scaled = self.scaling.apply(values) if self.scaling else values
        shares, total = np.zeros_like(values), np.full(len(rows), self.bias, np.float64)
        votes = np.empty((len(self.learners), len(rows)), np.float32)
        for at, (learner, weight) in enumerate(zip(self.learners, self.blend, strict=True)):
            votes[at] = learner.log_odds(values, scaled, shares, weight)
            total += weight * votes[at]
        scores = Scores(
            risk=expit(total).astype(np.float32),
            votes=votes,
            reasons=np.full((REASONS, len(rows)), -1, np.int16),
            contributions=np.zeros((REASONS, len(rows)), np.float32),
            figures=np.zeros((REASONS, len(rows)), np.float32),
            importance=np.abs(shares).sum(axis=1, dtype=np.float64),
        )
        if explain and self.features:
            self._explain(panel, rows, shares, scores)
        return scores

    def _explain(self, panel: Panel, rows: Rows, shares: Floats, scores: Scores) -> None:
        """A reason is a subject whose features together raise the risk, told by the strongest of them."""
        totals = np.stack([sum(shares[at] for at in group) for group in self._subjects], axis=1)
        every = np.arange(len(rows))
        for place in range(REASONS):
            subject = totals.argmax(axis=1)
            strong = totals[every, subject] >= _SLIGHTEST_REASON
            scores.contributions[place, strong] = totals[every, subject][strong]
            totals[every, subject] = -1
            for at in np.unique(subject[strong]):
                own, group = np.flatnonzero(strong & (subject == at)), self._subjects[at]
                scores.reasons[place, own] = group[shares[np.ix_(group, own)].argmax(axis=0)]
        for at in np.unique(scores.reasons[scores.reasons >= 0]):
            own, places = np.nonzero((scores.reasons == at).T)
            scores.figures[places, own] = compute(panel, [shown_as(self.features[at])], rows[own])[0]
