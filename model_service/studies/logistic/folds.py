"""Folds that test on later hours of trains that were never learned from (the paper's section 2.3)."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from model_service.studies.logistic.state import Block


@dataclass(frozen=True)
class Fold:
    learn: Block
    test: Block


def in_natural_order(trains: Iterable[str]) -> list[str]:
    """2 comes before 10."""

    def key(train: str) -> tuple[list[str | int], str]:
        return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", train))], train

    return sorted(trains, key=key)


def even_cuts(size: int, count: int) -> list[int]:
    return [size * at // (count + 1) for at in range(1, count + 1)]


def folds(trains: int, hours: int, cuts: Sequence[int], horizon: int) -> list[Fold]:
    """Learning ends a horizon before its cut, so that no label reaches into the test period."""
    groups, periods = [*even_cuts(trains, len(cuts)), trains], [*cuts, hours]
    return [
        Fold(
            Block(range(groups[at]), range(cut - horizon)),
            Block(range(groups[at], groups[at + 1]), range(cut, periods[at + 1])),
        )
        for at, cut in enumerate(cuts)
    ]
