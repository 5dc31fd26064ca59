"""From outliers to the episodes that people hear of: the paper's quiet period after a report."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from infra.clock import Integers, micros
from model_service.monitors.readings import FOREVER, Outliers

QUIET_TIME = timedelta(minutes=5)
QUIET_READINGS = 10


@dataclass(frozen=True)
class Episodes:
    outliers: Outliers
    """Those that lived long enough to be reported."""
    bounds: Integers
    """Where each episode begins among them, and where the last ends."""
    lasting: bool
    """Whether the last is not over yet."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, number: int) -> Outliers:
        return self.outliers[self.bounds[number] : self.bounds[number + 1]]


def episodes_of(outliers: Outliers, quiet: int | timedelta | None, *, count: int, last_time: int) -> Episodes:
    """`count` and `last_time` are those of all the readings."""
    readings = quiet if isinstance(quiet, int) else QUIET_READINGS if quiet is None else 1
    time = micros(quiet if isinstance(quiet, timedelta) else QUIET_TIME if quiet is None else timedelta(0))
    reported = outliers[outliers["reported"] != FOREVER]
    # The last is over if the very next reading, were it an outlier, could not join it.
    over = (np.diff(reported["index"], append=count) > readings) & (
        np.diff(reported["time"], append=last_time) > time
    )
    lasting = bool(len(over)) and not over[-1]
    over[-1:] = True
    return Episodes(reported, np.append(0, np.flatnonzero(over) + 1), lasting)
