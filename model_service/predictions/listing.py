"""Picking the stored predictions that a request asks for."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.clock import day_of
from model_service.predictions.answers import ANSWERS, Source, answers
from model_service.predictions.sheets import SCHEMA, read_sheet, shard_of

Item = dict[str, Any]
_AT_ONCE = 30_000


@dataclass(frozen=True)
class _Sheet:
    rows: pa.Table
    day: np.typing.NDArray[np.int32]
    trains: dict[str, range]
    latest: dict[str, int]
    """Each train's last row that has a risk, or else its last row."""

    @classmethod
    def of(cls, rows: pa.Table) -> "_Sheet":
        runs = pc.run_end_encode(rows["train"].combine_chunks())
        ends = runs.run_ends.to_pylist()
        trains = {
            train: range(start, end)
            for train, start, end in zip(runs.values.to_pylist(), [0, *ends], ends, strict=False)
        }
        scored = np.maximum.accumulate(np.where(rows["risk"].is_valid().to_numpy(), np.arange(len(rows)), -1))
        latest = {
            train: int(scored[own[-1]]) if scored[own[-1]] >= own.start else own[-1]
            for train, own in trains.items()
        }
        return cls(rows, rows["day"].to_numpy(), trains, latest)


@lru_cache(maxsize=96)
def _present(key: str) -> _Sheet:
    return _Sheet.of(read_sheet(key))


@lru_cache(maxsize=2)
def _past(source: Source) -> _Sheet:
    rows = pa.concat_tables(
        [SCHEMA.empty_table(), *map(read_sheet, [*dict(source.sheets).values(), *source.superseded])]
    )
    rows = rows.filter(pc.less_equal(rows["issued"], pa.scalar(source.as_of, SCHEMA.field("issued").type)))
    return _Sheet.of(rows.sort_by([("train", "ascending"), ("day", "ascending")]).combine_chunks())


def _trains(source: Source, train: str | None) -> Iterator[tuple[str, _Sheet]]:
    keys = [key for shard, key in source.sheets if train is None or shard == shard_of(train)]
    for sheet in [_past(source)] if source.as_of else map(_present, keys):
        yield from (
            (name, sheet) for name in (sheet.trains if train is None else sheet.trains.keys() & {train})
        )


class History:
    """By train, model and day."""

    def __init__(self, sources: tuple[Source, ...], train: str | None, first: int, last: int) -> None:
        self._runs: list[tuple[str, int, _Sheet, int, int]] = []
        self._sources = sources
        for at, source in enumerate(sources):
            for name, sheet in _trains(source, train):
                own = sheet.trains[name]
                shift = own.start - int(sheet.day[own.start])
                begin, end = max(own.start, first + shift), min(own.stop, last + shift + 1)
                if begin < end:
                    self._runs.append((name, at, sheet, begin, end))
        self._runs.sort(key=lambda run: run[:2])
        self._before = [0, *accumulate(end - begin for *_, begin, end in self._runs)]

    def __len__(self) -> int:
        return self._before[-1]

    @property
    def trains(self) -> int:
        return len(self._runs)

    def risk_rows(self, start: int, stop: int) -> list[Item]:
        return [
            {
                "train": train,
                "failure_type": self._sources[source].failure_type,
                "model": self._sources[source].model,
                "horizon_days": self._sources[source].horizon_days,
                "first_day": day_of(sheet.day[begin]).isoformat(),
                "risks": pc.round(sheet.rows["risk"][begin:end].cast(pa.float64()), 4).to_pylist(),
                "alerts": np.flatnonzero(sheet.rows["alert"][begin:end].to_numpy()).tolist(),
            }
            for train, source, sheet, begin, end in self._runs[start:stop]
        ]

    def fetch(self, offset: int, most: int | None) -> Iterator[pa.Table]:
        stop = len(self) if most is None else min(offset + most, len(self))
        for start in range(min(offset, stop), stop, _AT_ONCE):
            yield self._between(start, min(start + _AT_ONCE, stop))
        if offset >= stop:
            yield ANSWERS.empty_table()

    def _between(self, start: int, stop: int) -> pa.Table:
        pieces, places = defaultdict(list), defaultdict(list)
        for at in range(bisect_right(self._before, start) - 1, bisect_left(self._before, stop)):
            _, source, sheet, begin, _ = self._runs[at]
            first, last = max(start, self._before[at]), min(stop, self._before[at + 1])
            pieces[source].append(sheet.rows.slice(begin + first - self._before[at], last - first))
            places[source].append(np.arange(first, last))
        table = pa.concat_tables(
            answers(self._sources[one], pa.concat_tables(rows)) for one, rows in pieces.items()
        )
        if len(pieces) > 1:
            table = table.take(np.argsort(np.concatenate([one for own in places.values() for one in own])))
        return table.combine_chunks()


def _aged(table: pa.Table, ages: pa.Array) -> pa.Table:
    ages = pc.if_else(table["risk"].is_valid(), ages, None)
    stale = pc.greater_equal(ages, table["horizon_days"]).fill_null(True)
    return table.append_column("data_age_days", ages).append_column("stale", stale)


def latest(sources: tuple[Source, ...], train: str | None) -> pa.Table:
    """Each train's latest risk, the highest first; then the stale ones, and last those without any."""
    tables = [_aged(ANSWERS.empty_table(), pa.array([], pa.int64()))]
    for source in sources:
        picked: dict[int, tuple[_Sheet, list[int]]] = {}
        for name, sheet in _trains(source, train):
            picked.setdefault(id(sheet), (sheet, []))[1].append(sheet.latest[name])
        rows = pa.concat_tables(
            [SCHEMA.empty_table(), *(sheet.rows.take(some) for sheet, some in picked.values())]
        )
        last_day = int(_past(source).day.max(initial=0)) if source.as_of else source.last_day
        tables.append(_aged(answers(source, rows), pc.subtract(last_day, rows["day"].cast(pa.int64()))))
    order = {"stale": "ascending", "risk": "descending", "train": "ascending", "model": "ascending"}
    return pa.concat_tables(tables).sort_by(list(order.items()))
