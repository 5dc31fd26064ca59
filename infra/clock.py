"""Wall clocks, instants and days of one time zone, over whole arrays.

Times are microseconds and days are whole days, both since 1970.
"""

from datetime import UTC, date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
EPOCH = date(1970, 1, 1)
_UTC_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Integers = NDArray[np.int64]


def day_number(day: date) -> int:
    return (day - EPOCH).days


def day_of(number: int) -> date:
    return EPOCH + timedelta(days=int(number))


def micros(span: timedelta) -> int:
    return span // timedelta(microseconds=1)


def utc(instant: int) -> datetime:
    return _UTC_EPOCH + timedelta(microseconds=int(instant))


class Zone:
    def __init__(self, name: str) -> None:
        self._zone = ZoneInfo(name)
        changes, offsets = self._clock_changes()
        self._changes = np.array(changes, dtype=np.int64) * SECOND
        self._offsets = np.array(offsets, dtype=np.int64) * SECOND
        minutes = [offset // 60 for offset in offsets]
        self._suffixes = pa.array(
            [f"{'-' if one < 0 else '+'}{abs(one) // 60:02}:{abs(one) % 60:02}" for one in minutes]
        )

    def _offset_at(self, second: int) -> int:
        offset = datetime.fromtimestamp(second, self._zone).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    def _clock_changes(self) -> tuple[list[int], list[int]]:
        # zoneinfo does not list its changes. No zone changes twice in six days, so probing finds them all.
        step, year_2100 = 6 * 86400, 4_102_444_800
        changes, offsets = [], [self._offset_at(0)]
        for probe in range(step, year_2100, step):
            if self._offset_at(probe) != offsets[-1]:
                before, after = probe - step, probe
                while after - before > 1:
                    middle = (before + after) // 2
                    before, after = (
                        (middle, after) if self._offset_at(middle) == offsets[-1] else (before, middle)
                    )
                changes.append(after)
                offsets.append(self._offset_at(after))
        return changes, offsets

    def today(self) -> date:
        return datetime.now(UTC).astimezone(self._zone).date()

    def instant(self, moment: date, *, day_end: bool = False) -> int:
        """Of a time, in this zone unless it has an offset; or of a day's first or last microsecond."""
        if isinstance(moment, datetime):
            return micros(moment.replace(tzinfo=moment.tzinfo or self._zone) - _UTC_EPOCH)
        return int(self.midnights(np.array(day_number(moment) + day_end))) - day_end

    def time(self, instant: int) -> datetime:
        return utc(instant).astimezone(self._zone)

    def day(self, instant: int) -> int:
        return int(self.days(np.array(instant)))

    def offsets(self, instants: Integers) -> Integers:
        return self._offsets[np.searchsorted(self._changes, instants, side="right")]

    def instants(self, wall: Integers, *, second_pass: bool = False) -> Integers:
        """A repeated wall time is its first pass unless asked; a skipped one keeps the earlier offset."""
        before, after = self._offsets[:-1], self._offsets[1:]
        switch = self._changes + (after if second_pass else np.maximum(before, after))
        return wall - self._offsets[np.searchsorted(switch, wall, side="right")]

    def days(self, instants: Integers) -> Integers:
        return (instants + self.offsets(instants)) // DAY

    def midnights(self, days: Integers) -> Integers:
        """The instants at which these days begin."""
        return self.instants(days * DAY)

    def iso(self, instants: pa.Array, is_date: pa.Array) -> pa.Array:
        """Stored times as the API answers them: with this zone's offset, or as a bare date."""
        values = instants.cast(pa.int64()).fill_null(0).to_numpy()
        period = np.searchsorted(self._changes, values, side="right")
        day, within = np.divmod(values + self._offsets[period], DAY)
        # Each part is looked up, which is several times as fast as formatting every time.
        days = pa.array(day.astype(np.int32), pa.date32()).dictionary_encode()
        days = days.dictionary.cast(pa.string()).take(days.indices)
        clock = _clock_faces().take(within // SECOND) if not (within % SECOND).any() else _exact_clock(within)
        times = pc.binary_join_element_wise(days, clock, self._suffixes.take(period), "")
        return pc.if_else(instants.is_valid(), pc.if_else(is_date.fill_null(False), days, times), None)


def _exact_clock(within: Integers) -> pa.Array:
    faces = pc.replace_substring(pa.array(within, pa.time64("us")).cast(pa.string()), ".000000", "")
    return pc.binary_join_element_wise("T", faces, "")


@cache
def _clock_faces() -> pa.Array:
    return _exact_clock(np.arange(0, DAY, SECOND))


@cache
def zone(name: str) -> Zone:
    return Zone(name)
