"""Cross-validation that keeps repeated texts on one side, and the figures that follow from it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from infra.api.text import TextEvaluation, TextLabelFigures
from infra.threads import in_threads
from text_service.learning.confidence import calibrate, is_uncertain, probabilities
from text_service.learning.examples import Examples
from text_service.learning.scoring import Scorer
from text_service.learning.terms import Floats, Indices

FOLDS = 5
LEAST_SUSPICION = 0.7

FitEach = Callable[[Sequence[Sequence[str]], Indices, int], Iterable[Scorer]]
"""From texts, their labels and the number of labels to a model for each option."""


class Suspect(NamedTuple):
    """A row that looks mislabelled."""

    row: int
    suggested: str
    confidence: float


def label_figures(labels: Indices, given: Indices) -> Floats:
    """Precision, recall, F1 and rows, of each label that has rows."""
    return np.array(precision_recall_fscore_support(labels, given, labels=np.unique(labels), zero_division=0))


@dataclass(frozen=True)
class HeldOut:
    """Every row's scores from the model that did not see it."""

    examples: Examples
    scores: Floats
    familiarity: Floats
    learnable: NDArray[np.bool_]
    """Whether that model knew the row's label."""

    @cached_property
    def sharpness(self) -> float:
        labels = self.examples.labels
        # A text that was pasted a thousand times is one piece of evidence, not a thousand.
        _, once = np.unique(np.column_stack([self.examples.groups, labels]), axis=0, return_index=True)
        rows = once[self.learnable[once]]
        # A handful of texts cannot show that any answer is sure.
        trust = len(rows) / (len(rows) + 3)
        return trust * calibrate(self.scores[rows], self.familiarity[rows], labels[rows])

    @cached_property
    def given(self) -> Indices:
        """Each row's answer, or -1 for none."""
        return np.where(self.familiarity > 0, self.scores.argmax(axis=1), -1)

    @cached_property
    def chances(self) -> Floats:
        return probabilities(self.scores, self.familiarity, self.sharpness)

    def macro_f1(self) -> float:
        return round(float(label_figures(self.examples.labels, self.given)[2].mean()), 4)

    def suspects(self) -> list[Suspect]:
        """The surest first. A label that the model could not know is no sign of a mistake."""
        examples, confidence = self.examples, self.chances.max(axis=1)
        wrong = self.learnable & (self.given != examples.labels) & (confidence >= LEAST_SUSPICION)
        return [
            Suspect(int(examples.rows[at]), examples.names[self.given[at]], round(float(confidence[at]), 4))
            for at in np.argsort(-confidence, kind="stable")
            if wrong[at]
        ]

    def evaluation(self, candidates: dict[str, float]) -> TextEvaluation:
        right = self.given == self.examples.labels
        certain = ~is_uncertain(self.chances, self.familiarity)
        precision, recall, f1, rows = label_figures(self.examples.labels, self.given).round(4)
        distinct = int(self.examples.groups.max()) + 1
        return TextEvaluation(
            folds=min(FOLDS, distinct),
            distinct_texts=distinct,
            accuracy=round(right.mean(), 4),
            macro_f1=self.macro_f1(),
            majority_accuracy=round(rows.max() / len(right), 4),
            uncertain_share=round(1 - certain.mean(), 4),
            accuracy_when_certain=round(right[certain].mean(), 4) if certain.any() else None,
            labels=[
                TextLabelFigures(
                    label=name, rows=rows[at], precision=precision[at], recall=recall[at], f1=f1[at]
                )
                for at, name in enumerate(self.examples.names)
            ],
            confusion=self._confusion(),
            candidates=candidates,
        )

    def _confusion(self) -> dict[str, dict[str, int]]:
        """A row with no known word gets no label, and so is in no cell."""
        names = self.examples.names
        confusion: dict[str, dict[str, int]] = {name: {} for name in names}
        cells = Counter(zip(self.examples.labels.tolist(), self.given.tolist(), strict=True))
        for (label, given), rows in sorted(cells.items()):
            if given >= 0:
                confusion[names[label]][names[given]] = rows
        return confusion


def cross_validate(examples: Examples, fit: FitEach, progress: Callable[[float], None]) -> list[HeldOut]:
    """One for each option. There must be two distinct texts or more."""
    folds, size, label_count = examples.folds(FOLDS), len(examples.texts), len(examples.names)
    learnable = np.zeros(size, np.bool_)
    trials: dict[int, HeldOut] = {}

    def hold_out(fold: int) -> None:
        seen, held = examples.only(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold)
        learnable[held] = np.isin(examples.labels[held], seen.labels)
        for option, model in enumerate(fit(seen.texts, seen.labels, label_count)):
            empty = HeldOut(examples, np.zeros((size, label_count)), np.zeros(size), learnable)
            trial = trials.setdefault(option, empty)
            for some in np.array_split(held, len(held) // 500 + 1):
                scored = model.score(examples.only(some).texts)
                trial.scores[some], trial.familiarity[some] = scored.scores, scored.familiarity

    # One fold's features are made in Python while the other's SVM is fitted outside it.
    for done, _ in enumerate(in_threads(hold_out, range(folds.max() + 1), threads=2), 1):
        progress(done / FOLDS)
    return list(trials.values())
