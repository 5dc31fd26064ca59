"""Cross-validation that keeps repeated texts on one side, and the figures that follow from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_fscore_support

from infra.api.text import TextEvaluation, TextLabelFigures
from text_service.learning.confidence import calibrate, is_uncertain, probabilities
from text_service.learning.fitting import fit
from text_service.learning.terms import Floats, Indices, numbered

FOLDS = 5


def repeats(texts: Sequence[Sequence[str]]) -> Indices:
    """A number for each text, shared by those that differ only in spelling, punctuation or stop words."""
    keys = ["\n".join(terms) for terms in texts]
    numbers = numbered(keys)
    return np.array([numbers[key] for key in keys])


def deal_folds(groups: Indices, labels: Indices) -> Indices:
    """Deals the groups out label by label. scikit-learn's splitters refuse labels with few rows."""
    _, first = np.unique(groups, return_index=True)
    order = np.lexsort((np.random.default_rng(0).random(len(first)), labels[first]))
    return (np.argsort(order) % FOLDS)[groups]


@dataclass(frozen=True)
class HeldOut:
    """Every row's scores from the model that did not see it."""

    labels: Indices
    groups: Indices
    scores: Floats
    familiarity: Floats
    learnable: NDArray[np.bool_]
    """Whether that model knew the row's label."""

    def sharpness(self) -> float:
        # A text that was pasted a thousand times is one piece of evidence, not a thousand.
        _, once = np.unique(np.column_stack([self.groups, self.labels]), axis=0, return_index=True)
        rows = once[self.learnable[once]]
        return calibrate(self.scores[rows], self.familiarity[rows], self.labels[rows])

    def evaluation(self, names: Sequence[str], sharpness: float) -> TextEvaluation:
        given = np.where(self.familiarity > 0, self.scores.argmax(axis=1), -1)
        right = given == self.labels
        certain = ~is_uncertain(probabilities(self.scores, self.familiarity, sharpness), self.familiarity)
        precision, recall, f1, rows = np.round(
            precision_recall_fscore_support(self.labels, given, labels=range(len(names)), zero_division=0), 4
        )
        distinct = int(self.groups.max()) + 1
        return TextEvaluation(
            folds=min(FOLDS, distinct),
            distinct_texts=distinct,
            accuracy=round(right.mean(), 4),
            macro_f1=round(f1.mean(), 4),
            majority_accuracy=round(rows.max() / len(right), 4),
            uncertain_share=round(1 - certain.mean(), 4),
            accuracy_when_certain=round(right[certain].mean(), 4) if certain.any() else None,
            labels=[
                TextLabelFigures(
                    label=name, rows=rows[at], precision=precision[at], recall=recall[at], f1=f1[at]
                )
                for at, name in enumerate(names)
            ],
        )


def cross_validate(
    texts: Sequence[Sequence[str]], labels: Indices, label_count: int, on_fold: Callable[[int], None]
) -> HeldOut:
    """There must be two distinct texts or more."""
    groups, size = repeats(texts), len(texts)
    folds = deal_folds(groups, labels)
    scores, familiarity, learnable = np.zeros((size, label_count)), np.zeros(size), np.zeros(size, np.bool_)
    for fold in range(folds.max() + 1):
        on_fold(fold)
        seen, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        svm = fit([texts[at] for at in seen.tolist()], labels[seen], label_count)
        for some in np.array_split(held, len(held) // 1000 + 1):
            scored = svm.score([texts[at] for at in some.tolist()])
            scores[some], familiarity[some] = scored.scores, scored.familiarity
        learnable[held] = np.isin(labels[held], labels[seen])
    return HeldOut(labels, groups, scores, familiarity, learnable)
