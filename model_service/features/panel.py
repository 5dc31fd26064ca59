"""A fleet's history as arrays: a row for each train and day, and sparse series over those rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int32]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
STATUSES = ("ok", "in_workshop", "no_data", "not_in_service")
NO_MARK = -(2**30)

Source = Literal["code", "system", "state", "variable", "usage", "mark", "attribute", "calendar"]
Measure = Literal["count", "hours", "length", "mean", "min", "max", "variance", "value", "is"]


class Key(NamedTuple):
    """Names a series.

    A count or a sum of hours is 0 on a day without an entry; any other measure is unknown.
    """

    source: Source
    name: str
    measure: Measure

    @property
    def adds_up(self) -> bool:
        return self.measure in ("count", "hours")

    @property
    def subject(self) -> tuple[str, str]:
        return self.source, self.name


ALL_EVENTS, DISTINCT_CODES = Key("usage", "events", "count"), Key("usage", "codes", "count")
DISTANCE, ACTIVE_HOURS = Key("usage", "distance", "mean"), Key("usage", "hours", "mean")
WEEKDAY = Key("calendar", "weekday", "value")


class Series(NamedTuple):
    rows: Rows
    """Ascending: where each entry became known."""
    values: Floats
    happened: Rows
    """The row on which it happened. A failure is known later; a withdrawn one is a second entry of -1."""
    latest: Rows
    """After each entry, the row of the latest that stands, or `NO_MARK`."""

    @classmethod
    def known_at_once(cls, rows: Rows, values: Floats) -> "Series":
        return cls(rows, values, rows, rows)


NOTHING = Series.known_at_once(np.empty(0, np.int32), np.empty(0, np.float32))


@dataclass
class Panel:
    trains: list[str]
    starts: Rows
    """Each train's first row, and at the end the number of rows. A train's days follow without a gap."""
    day: Rows
    status: NDArray[np.int8]
    valid: Flags
    arrived: Rows
    """The day on which a row's logs arrived, or -1 where that is not known."""
    series: dict[Key, Series]
    attributes: dict[Key, Floats]
    """By train."""
    titles: dict[tuple[str, str], str]
    """Each subject in the depot's words."""

    @cached_property
    def train(self) -> Rows:
        return np.repeat(np.arange(len(self.trains), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def first_row(self) -> Rows:
        """Of each row's train."""
        return self.starts[self.train]

    @cached_property
    def ok(self) -> Flags:
        return np.equal(self.status, STATUSES.index("ok"))

    @cached_property
    def ones(self) -> Floats:
        return np.ones(len(self.day), np.float32)

    @cached_property
    def observed(self) -> Series:
        rows = np.flatnonzero(self.ok).astype(np.int32)
        return Series.known_at_once(rows, self.ones[: len(rows)])

    @cached_property
    def odometer(self) -> NDArray[np.int64]:
        """Whole kilometres summed over all rows; only differences within a train mean anything."""
        distance, driven = self.series.get(DISTANCE, NOTHING), np.zeros(len(self.day), np.int64)
        driven[distance.rows] = np.rint(distance.values)
        return np.cumsum(driven)

    def rows_of(self, trains: Rows, days: Rows) -> NDArray[np.int64]:
        """Where these days of these trains lie, or would lie if the trains' rows went on."""
        first = self.starts[trains].astype(np.int64)
        return first + days - self.day[first]


Transform = Literal[
    "sum",
    "per_hour",
    "tf_idf",
    "slope",
    "decayed",
    "against_own",
    "days_since",
    "km_since",
    "cycle",
    "level",
    "daily_mean",
    "own_rate",
    "fixed",
]


class Feature(NamedTuple):
    key: Key
    transform: Transform
    days: int = 1
    usual: float = 0
    """The fleet's daily mean of the series, frozen with the model."""
    parameter: float = 0
    """Of `tf_idf`, the idf. Of `own_rate`, how many failures' worth the fleet's rate counts."""
