"""A fleet's records and ground truth as a chronicle's history."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from infra.clock import SECOND, Integers, day_number, zone
from infra.fleet_data import FleetData
from infra.messages.truth import TruthOutline
from model_service.chronicles import sensors
from model_service.chronicles.history import Events, Failures, History, Spans
from model_service.features.kernels import compiled
from model_service.upstream import Upstream


@compiled
def _not_chatter(train: Integers, time: Integers, item: Integers, within: int) -> NDArray[np.bool_]:
    size = item.max() + 1 if len(item) else 0
    last, kept = np.full(size, -1), np.ones(len(item), np.bool_)
    for at in range(len(item)):
        before, last[item[at]] = last[item[at]], at
        kept[at] = before < 0 or train[before] != train[at] or time[at] - time[before] > within
    return kept


def _joined(train: Integers, begin: Integers, end: Integers) -> Spans:
    """Those that follow each other without a break become one."""
    first = np.flatnonzero(np.append(True, (train[1:] != train[:-1]) | (begin[1:] != end[:-1]))[: len(train)])
    return Spans(train[first], begin[first], end[np.append(first[1:], len(end))[: len(first)] - 1])


class Records:
    """Of all trains that have logs or telemetry, or of some."""

    def __init__(self, truth: Upstream, cases: pa.Table, trains: list[str] | None = None) -> None:
        self._truth, self.clock = truth, zone(truth.fleet.settings.timezone)
        self._days, self.data = truth.days(trains), FleetData(truth.fleet, trains)
        self.trains: list[str] = pc.unique(self._days["train"]).to_pylist()
        names = pa.array(self.trains, pa.string())
        self._train = pc.index_in(self._days["train"], names).to_numpy().astype(np.int64)
        self._day = self._days["day"].cast(pa.int32()).to_numpy().astype(np.int64)

        failed = cases.filter(pc.and_(pc.equal(cases["kind"], "failure"), pc.is_in(cases["train"], names)))
        failed = failed.set_column(0, "train", pc.index_in(failed["train"], names))
        failed = failed.sort_by([("train", "ascending"), ("day", "ascending")])
        train, day, last_day, time = (
            failed[name].fill_null(-1).to_numpy().astype(np.int64)
            for name in ("train", "day", "last_day", "time")
        )
        begin, end = self.clock.midnights(day), self.clock.midnights(day + 1) - 1
        self.failures = Failures(
            train,
            np.where(time < 0, begin, time),
            np.where(time < 0, end, time),
            self.clock.midnights(last_day + 1) - 1,
        )
        self._valid_until = self._valid_part(train, day, time)

        recorded = self._days["events"].to_numpy() + self._days["readings"].to_numpy() > 0
        self._last_recorded = np.zeros(len(self.trains), np.int64)
        np.maximum.at(self._last_recorded, self._train[recorded], self._day[recorded])
        valid = pa.table(
            {
                "train": self._days["train"],
                "day": self._days["day"],
                "number": self._train,
                "valid_until": self._valid_until,
                "day_end": self.clock.midnights(self._day + 1) - SECOND,
                "last_recorded": pa.array(self._last_recorded[self._train].astype(np.int32), pa.date32()),
            }
        )
        self.data.cursor.register("valid_days", valid.filter(pa.array(self._valid_until > 0)))

    def _valid_part(self, train: Integers, day: Integers, time: Integers) -> Integers:
        """Until when each day is valid, or 0. A repair must not hide the hours before its failure."""
        until = np.where(self._days["valid"].to_numpy(), self.clock.midnights(self._day + 1), 0)
        keys, wanted = (self._train << 32) + self._day, (train << 32) + day
        found = np.isin(wanted, keys)
        np.maximum.at(until, np.searchsorted(keys, wanted[found]), time[found])
        return until

    @cached_property
    def outline(self) -> TruthOutline:
        return self._truth.outline()

    @cached_property
    def codes(self) -> list[str]:
        listed = f"SELECT DISTINCT value FROM {self.data.rollup('logs', 'codes')} ORDER BY value"
        return [code for (code,) in self.data.rows(listed)]

    def descriptions(self) -> dict[str, str]:
        if not self.data.has("codes"):
            return {}
        return dict(
            self.data.rows(
                f"SELECT code, description FROM {self.data.records('codes')} WHERE description <> ''"
            )
        )

    def events(self, items: Sequence[str], chatter_minutes: float) -> Events:
        """Each item is a code or a sensor's bin, and is known by its place among these."""
        selects = ["SELECT 0::BIGINT AS number, 0::BIGINT AS time, 0::BIGINT AS item WHERE false"]
        if self.data.has("logs"):
            self.data.cursor.register(
                "items", pa.table({"code": pa.array(items, pa.string()), "item": np.arange(len(items))})
            )
            selects.append(f"""SELECT number, epoch_us(start), item
                FROM (SELECT train, code, start, start_day AS day FROM {self.data.records("logs")})
                JOIN items USING (code) JOIN valid_days USING (train, day) WHERE epoch_us(start) <
                    valid_until""")
        if entries := sensors.entries(self.data, items):
            selects.append(
                f"SELECT number, day_end, item FROM {entries} JOIN valid_days USING (train, day) "
                "WHERE day_end < valid_until"
            )
        table = self.data.table(f"{' UNION ALL '.join(selects)} ORDER BY ALL")
        train, time, item = (column.to_numpy() for column in table.columns)
        kept = _not_chatter(train, time, item, round(chatter_minutes * 60 * SECOND))
        return Events(train[kept], time[kept], item[kept])

    def history(self, items: Sequence[str], chatter_minutes: float) -> History:
        outline, status = self.outline, self._days["status"]
        first, last = map(day_number, outline.covered) if outline.covered else (0, -1)
        known = (self._day >= first) & (self._day <= last) & pc.not_equal(status, "not_in_service").to_numpy()
        if outline.covered_per_train and not self._truth.silent_is_normal:
            known &= self._day <= self._last_recorded[self._train]
        valid, begin = self._valid_until > 0, self.clock.midnights(self._day)
        return History(
            self.events(items, chatter_minutes),
            self.failures,
            _joined(self._train[valid], begin[valid], self._valid_until[valid]),
            _joined(self._train[known], begin[known], self.clock.midnights(self._day[known] + 1)),
        )


def dated_by_day(cases: pa.Table) -> bool:
    """Whether most failures have no time."""
    times = cases["time"].filter(pc.equal(cases["kind"], "failure"))
    return bool(2 * times.null_count > len(times))
