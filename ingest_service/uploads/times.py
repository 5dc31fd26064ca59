"""From times as written to instants and days of the fleet's zone.

A wall time that the clocks repeat is its first pass, unless that puts an end before its start, or a
train's readings step back to it. One that they skip keeps the offset from before the change.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from infra.clock import DAY, HOUR, Integers, Zone
from infra.tables.cells import Flags
from infra.tables.dates import Moments


@dataclass
class Times:
    instants: Integers
    days: Integers
    is_date: Flags
    present: Flags

    def arrays(self) -> tuple[pa.Array, pa.Array, pa.Array]:
        absent = None if self.present.all() else ~self.present
        return (
            pa.array(self.instants, pa.timestamp("us"), mask=absent),
            pa.array(self.days.astype(np.int32), pa.date32(), mask=absent),
            pa.array(self.is_date, mask=absent),
        )


class Placer:
    def __init__(self, fleet_zone: Zone, file_zone: Zone) -> None:
        self._fleet, self._file = fleet_zone, file_zone

    def place(self, moments: Moments, *, is_end: bool, second_pass: Flags | None = None) -> Times:
        instants = self._file.instants(moments.values)
        if second_pass is not None:
            instants[second_pass] = self._file.instants(moments.values[second_pass], second_pass=True)
        instants[moments.is_instant] = moments.values[moments.is_instant]
        dates = moments.values[moments.is_date] // DAY
        instants[moments.is_date] = self._fleet.midnights(dates + is_end) - is_end
        return Times(instants, self._fleet.days(instants), moments.is_date, moments.readable)

    def skipped(self, moments: Moments) -> Flags:
        instants = self._file.instants(moments.values)
        moved = np.not_equal(instants + self._file.offsets(instants), moments.values)
        return np.asarray(moved & ~moments.is_instant & ~moments.is_date)

    def stepping_back(self, moments: Moments, series: list[pa.Array], seen: dict[object, int]) -> Flags:
        """The readings in a repeated hour whose series has already been there, or further."""
        later = np.zeros(len(moments.values), np.bool_)
        twice = self._file.instants(moments.values, second_pass=True) != self._file.instants(moments.values)
        rows = np.flatnonzero(twice & moments.readable & ~moments.is_instant & ~moments.is_date)
        names = zip(*(column.take(rows).to_pylist() for column in series), strict=True)
        for row, name, wall in zip(rows, names, moments.values[rows].tolist(), strict=True):
            furthest = seen.get((name, wall // DAY), wall - 1)
            later[row] = wall <= furthest
            seen[name, wall // DAY] = wall + 2 * HOUR if later[row] else wall
        return later
