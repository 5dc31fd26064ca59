"""From a history to the chronicles that precede its failures."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from model_service.chronicles.history import Failures, History, Pattern
from model_service.chronicles.judging import Figures
from model_service.chronicles.matching import FREE
from model_service.chronicles.miner import Budget


class Settings(NamedTuple):
    lookback: int
    min_support: float | None
    """A share of the sequences, or None to have it chosen."""
    intervals: Literal["robust", "min_max"]
    selection: Literal["predictive", "all"]
    test_share: float
    """The share of the failures, the latest, that mining does not see. With 0 nothing is tested."""
    most_items: int | None
    budget: Budget


class Found(NamedTuple):
    pattern: Pattern
    sequences: int
    """Those that hold it with its gaps."""
    support: float
    figures: Figures | None
    """On the test period."""
    predictive: bool


class Discovery(NamedTuple):
    found: list[Found]
    """The best first."""
    sequences: int
    test_failures: int
    cut: int
    """Where the test period begins."""
    closed: int
    """How many patterns were mined."""
    items_kept: int
    min_support: float
    too_few: bool


def cut_of(failures: Failures, test_share: float) -> int:
    """Just after the last failure that mining may see, or `FREE` if it sees them all."""
    tested = round(len(failures.train) * test_share)
    if tested == 0:
        return FREE
    times = np.sort(failures.earliest)
    seen = times[times < times[-tested]]
    return int(seen[-1]) + 1 if len(seen) else int(times[0])


def discover(history: History, settings: Settings, progress: Callable[[float, str], None]) -> Discovery:
    raise NotImplementedError
