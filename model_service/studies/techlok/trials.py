"""Which rows each fold learns from, and which it is judged on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_service.features.panel import Flags, Rows
from model_service.learning.trees import Doubles

FEWEST_TO_LEARN = 2


@dataclass(frozen=True)
class Trial:
    positive: Flags
    weight: Doubles
    """How many days each row stands for."""
    learned: Flags
    """Fold by row."""
    judged: Flags

    def folds(self) -> Iterator[tuple[Rows, Rows]]:
        for learned, judged in zip(self.learned, self.judged, strict=True):
            if judged.any():
                yield np.flatnonzero(learned).astype(np.int32), np.flatnonzero(judged).astype(np.int32)

    def obstacle(self) -> str | None:
        """Why it cannot be judged."""
        if _of_rarer_class(self.positive[self.judged.any(axis=0)]) == 0:
            return "Not judged: the days to judge on do not hold both classes."
        if any(_of_rarer_class(self.positive[learned]) < FEWEST_TO_LEARN for learned, _ in self.folds()):
            return f"Not judged: a fold has fewer than {FEWEST_TO_LEARN} days of one class to learn from."
        return None


def _of_rarer_class(positive: Flags) -> int:
    return int(min(positive.sum(), (~positive).sum()))


def dealt(strata: NDArray[np.integer] | Flags, folds: int, random: np.random.Generator) -> Flags:
    """Fold by item: each item is in one fold, and each fold has its share of every stratum."""
    fold = np.empty(len(strata), np.intp)
    fold[np.lexsort((random.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return np.equal(fold, np.arange(folds)[:, None])


def by_train(
    train: Rows, failure_trains: Rows, folds: int, random: np.random.Generator
) -> tuple[Flags, Flags]:
    """What each fold may learn from and be judged on. The failures are spread evenly over the folds."""
    judged = dealt(np.bincount(failure_trains, minlength=train.max() + 1), folds, random)[:, train]
    return ~judged, judged


def by_time(day: Rows, first_judged: int, gap: int) -> tuple[Flags, Flags]:
    """The gap keeps a failure of the judged days out of the labels that are learned."""
    return (day < first_judged - gap)[None], (day >= first_judged)[None]


def stratified(positive: Flags, draws: list[Rows], folds: int, random: np.random.Generator) -> Trial:
    """A cross-validation within each draw of rows."""
    learned, judged = np.zeros((2, len(draws), folds, len(positive)), np.bool_)
    for at, rows in enumerate(draws):
        held_out = dealt(positive[rows], folds, random)
        learned[at][:, rows], judged[at][:, rows] = ~held_out, held_out
    return Trial(positive, np.ones(len(positive)), np.concatenate(learned), np.concatenate(judged))
