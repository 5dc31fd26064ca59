"""Stored predictions as the API answers them."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json

from infra import store
from infra.clock import day_of
from model_service.chronicles.forecast_files import sheet_in
from model_service.features.panel import STATUSES
from model_service.features.wording import Phrase
from model_service.predictions.sheets import PLACES, SCHEMA, read_sheet, shard_of

Item = dict[str, Any]


class Source(NamedTuple):
    """One model's predictions. Files never change, so equal sources have equal predictions."""

    model: int
    failure_type: str
    horizon_days: int
    verdict: str
    phrases_file: str
    sheets: tuple[tuple[str, str], ...]
    last_day: int
    superseded: tuple[str, ...] = ()
    as_of: datetime | None = None
    forecasts_file: str | None = None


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


@lru_cache(maxsize=64)
def _phrases(key: str) -> list[Phrase]:
    return [Phrase(*one) for one in from_json(store.path(key).read_bytes())]


def _trains(source: Source, train: str | None) -> Iterator[tuple[str, _Sheet]]:
    keys = [key for shard, key in source.sheets if train is None or shard == shard_of(train)]
    for sheet in [_past(source)] if source.as_of else map(_present, keys):
        yield from (
            (name, sheet) for name in (sheet.trains if train is None else sheet.trains.keys() & {train})
        )


def items_of(source: Source, rows: pa.Table) -> list[Item]:
    phrases, cells = _phrases(source.phrases_file), rows.drop_columns("issued").to_pydict()
    issued = np.datetime_as_string(rows["issued"].to_numpy(), timezone="UTC").tolist()
    reasons = [
        zip(*(cells[f"{name}_{place}"] for name in ("reason", "figure", "contribution")), strict=True)
        for place in PLACES
    ]
    forecasts = sheet_in(source.forecasts_file) if source.forecasts_file else None
    named = (cells[name] for name in ("train", "day", "status", "risk", "alert", "in_sample"))
    return [
        {
            "train": train,
            "day": day_of(day).isoformat(),
            "failure_type": source.failure_type,
            "model": source.model,
            "horizon_days": source.horizon_days,
            "verdict": source.verdict,
            "status": STATUSES[status],
            "risk": risk and round(risk, 8),
            "alert": alert,
            "reasons": [
                _reason(phrases[at], figure, contribution) for at, figure, contribution in why if at >= 0
            ],
            "forecasts": list(map(forecasts.item, forecasts.standing(train, day, day))) if forecasts else [],
            "in_sample": in_sample,
            "issued": moment,
        }
        for train, day, status, risk, alert, in_sample, moment, *why in zip(
            *named, issued, *reasons, strict=True
        )
    ]


@lru_cache(maxsize=50_000)
def _worded(phrase: Phrase, figure: float) -> Item:
    value = None if figure != figure else float(f"{figure:.6g}")
    return {"text": phrase.text(figure), "subject": phrase.subject, "value": value, "usual": phrase.usual}


def _reason(phrase: Phrase, figure: float, contribution: float) -> Item:
    return _worded(phrase, figure) | {"contribution": round(contribution, 3)}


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

    def build(self, start: int, stop: int) -> list[Item]:
        items: list[Item] = []
        at = bisect_right(self._before, start) - 1
        while len(items) < stop - start:
            _, source, sheet, begin, end = self._runs[at]
            begin += max(start - self._before[at], 0)
            items += items_of(
                self._sources[source], sheet.rows.slice(begin, min(end - begin, stop - start - len(items)))
            )
            at += 1
        return items


def latest(sources: tuple[Source, ...], train: str | None) -> list[Item]:
    """Each train's latest risk, the highest first; stale ones last,
    and after them those that never had one.
    """
    items = []
    for source in sources:
        picked: dict[int, tuple[_Sheet, list[int]]] = {}
        for name, sheet in _trains(source, train):
            picked.setdefault(id(sheet), (sheet, []))[1].append(sheet.latest[name])
        last_day = int(_past(source).day.max(initial=0)) if source.as_of else source.last_day
        for sheet, rows in picked.values():
            for item, day in zip(
                items_of(source, sheet.rows.take(rows)), sheet.day[rows].tolist(), strict=True
            ):
                age = None if item["risk"] is None else last_day - day
                items.append(
                    item | {"data_age_days": age, "stale": age is None or age >= source.horizon_days}
                )
    return sorted(
        items,
        key=lambda item: (
            item["stale"],
            item["risk"] is None,
            -(item["risk"] or 0),
            item["train"],
            item["model"],
        ),
    )
