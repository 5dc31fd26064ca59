"""One train's readings, and the outliers among them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from infra.clock import Integers

Values = NDArray[np.float64]
Outliers = NDArray[np.void]
FOREVER = 2**62
OUTLIER = np.dtype(
    [
        ("index", np.int64),  # Among the readings that count.
        ("time", np.int64),
        ("dated", np.bool_),
        ("reported", np.int64),  # When it had lived long enough to be reported, or FOREVER.
        ("score", np.float64),
        ("variable", np.int16),
        ("value", np.float64),
    ]
)


@dataclass(frozen=True)
class Readings:
    """In time order, one to a time, with a value for every variable."""

    time: Integers
    day: Integers
    dated: NDArray[np.bool_]
    """Known by its day alone. It then stands at the day's last second."""
    values: Values

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, some: slice) -> "Readings":
        return Readings(self.time[some], self.day[some], self.dated[some], self.values[some])

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        return cls(*(np.concatenate([getattr(one, field.name) for one in pieces]) for field in fields(cls)))

    def outliers(self, rows: Integers, *, first_index: int, score: Values, variable: Integers) -> Outliers:
        found = np.empty(len(rows), OUTLIER)
        found["index"], found["dated"] = first_index + rows, self.dated[rows]
        found["time"] = found["reported"] = self.time[rows]
        found["score"], found["variable"], found["value"] = score, variable, self.values[rows, variable]
        return found
