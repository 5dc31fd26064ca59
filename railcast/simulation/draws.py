"""Seeded random streams, and the array types that are drawn from them."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

T = TypeVar("T")


class Stream(IntEnum):
    """One for each part of each train, so that an option such as telemetry changes no other file."""

    CATALOGUE = 0
    TRAIN = 1
    HISTORY = 2
    OPERATION = 3
    EVENTS = 4
    DOWNLOADS = 5
    PAPERWORK = 6
    TELEMETRY = 7
    FAULT_TEXTS = 8

    def seeded(self, seed: int, train: int = 0) -> Generator:
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(self.value, train)))


def pick(rng: Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def between(rng: Generator, least: int, most: int) -> int:
    """Both ends are included."""
    return int(rng.integers(least, most + 1))


def spread(rng: Generator, sigma: float, size: int) -> Floats:
    """Skewed factors with a mean of 1, which make things differ without changing their total."""
    return rng.lognormal(-(sigma**2) / 2, sigma, size)
