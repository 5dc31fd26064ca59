"""One failure type's forecasts as a Parquet file, and as the API lists them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from infra import store
from infra.clock import Integers, day_of, zone

SCHEMA = pa.schema(
    {
        "train": pa.string(),
        "chronicle": pa.int64(),
        "fired": pa.int64(),
        "earliest": pa.int64(),
        "latest": pa.int64(),
        "matched": pa.list_(pa.int64()),
        "failed": pa.int64(),  # When the failure that bore it out came, or -1.
    }
)


class Gist(BaseModel):
    """What a forecast says of its chronicle."""

    text: str
    events: list[list[str]]
    precision: float | None
    mined_until: int | None


class About(BaseModel):
    failure_type: str
    timezone: str
    by_day: bool
    chronicles: dict[int, Gist]


def write_forecasts(rows: pa.Table, about: About) -> str:
    with store.scratch() as scratch:
        pq.write_table(
            rows.replace_schema_metadata({"about": about.model_dump_json()}), scratch / "forecasts.parquet"
        )
        return store.put(scratch / "forecasts.parquet", "forecasts")


def read_forecasts(file: str | None) -> pa.Table:
    return pq.ParquetFile(store.path(file)).read().cast(SCHEMA) if file else SCHEMA.empty_table()


@dataclass(frozen=True)
class Sheet:
    about: About
    rows: pa.Table
    first_day: Integers
    last_day: Integers
    """The days on which each forecast stands: until it runs out, or until the day before its failure."""
    trains: dict[str, Integers]

    @classmethod
    def of(cls, rows: pa.Table, about: About) -> "Sheet":
        clock, (fired, latest, failed) = (
            zone(about.timezone),
            (rows[name].to_numpy() for name in ("fired", "latest", "failed")),
        )
        last_day = np.where(
            failed < 0, clock.days(latest), np.minimum(clock.days(latest), clock.days(failed) - 1)
        )
        trains = defaultdict(list)
        for at, train in enumerate(rows["train"].to_pylist()):
            trains[train].append(at)
        own = {train: np.array(some) for train, some in trains.items()}
        return cls(about, rows, clock.days(fired), np.maximum(last_day, clock.days(fired)), own)

    def standing(self, train: str | None, first: int, last: int) -> Integers:
        rows = np.arange(len(self.rows)) if train is None else self.trains.get(train, np.empty(0, np.int64))
        return rows[(self.first_day[rows] <= last) & (self.last_day[rows] >= first)]

    def item(self, at: int) -> dict[str, Any]:
        [row], clock = self.rows.slice(at, 1).to_pylist(), zone(self.about.timezone)
        gist = self.about.chronicles[row["chronicle"]]

        def bound(instant: int) -> str:
            time = clock.time(instant)
            return time.date().isoformat() if self.about.by_day else time.isoformat(timespec="seconds")

        failed: date | None = day_of(clock.day(row["failed"])) if row["failed"] >= 0 else None
        return {
            "train": row["train"],
            "failure_type": self.about.failure_type,
            "chronicle": row["chronicle"],
            "text": gist.text,
            "precision": gist.precision,
            "issued": clock.time(row["fired"]).isoformat(),
            "earliest": bound(row["earliest"]),
            "latest": bound(row["latest"]),
            "matched": [
                {"codes": codes, "time": clock.time(time).isoformat()}
                for codes, time in zip(gist.events, row["matched"], strict=True)
            ],
            "failed": failed and failed.isoformat(),
            "in_sample": row["fired"] < (gist.mined_until or 0),
        }


@lru_cache(maxsize=32)
def sheet_in(file: str) -> Sheet:
    rows = pq.ParquetFile(store.path(file)).read()
    return Sheet.of(rows, About.model_validate_json(rows.schema.metadata[b"about"]))
