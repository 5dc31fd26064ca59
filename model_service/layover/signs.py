"""What is known at a call, as numbers. This one code path serves training and advice.

The history counts up to the end of the day before. Where the call has a time, so do that day's events before
it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from infra.clock import day_number
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot
from model_service.features.computing import compute
from model_service.features.panel import Feature, Flags, Floats, Key, Panel, Rows

FRESH_DAYS = 3
"""Logs that end earlier before the call cannot tell how the train is now."""
_MOST_SERIES = 1500


class Moments(NamedTuple):
    train: list[str]
    day: Rows
    time: list[int | None]


def today(code: str) -> Feature:
    return Feature(Key("code", code, "count"), "sum", days=0)


def rows_before(
    fleet: FleetSnapshot, panel: Panel, days: pa.Table, calls: Moments, *, silent_is_normal: bool
) -> Rows:
    """The panel's row that each call rests on, or -1 without fresh logs."""
    recorded = (
        days["events"].to_numpy() > 0 if fleet.holdings["logs"].trains else days["readings"].to_numpy() > 0
    )
    known = recorded | (panel.ok & silent_is_normal)
    latest = np.maximum.accumulate(np.where(known, np.arange(len(known)), -1))
    position, rows = (
        {train: at for at, train in enumerate(panel.trains)},
        np.full(len(calls.day), -1, np.int32),
    )
    for at, (name, day) in enumerate(zip(calls.train, calls.day.tolist(), strict=True)):
        if (train := position.get(name)) is not None:
            first, end = panel.starts[train : train + 2]
            row = min(first + day - 1 - panel.day[first], end - 1)
            if row >= first and latest[row] >= first and day - panel.day[latest[row]] <= FRESH_DAYS:
                rows[at] = row
    return rows


def candidates(panel: Panel, rows: Rows, codes_today: Sequence[str]) -> list[Feature]:
    """Every code's recent counts, every variable against the train's normal, and the train's past cases."""
    until = panel.day[rows].max()
    sizes = {key: int((panel.day[series.rows] <= until).sum()) for key, series in panel.series.items()}
    usable = [key for key in sizes if sizes[key] and key.measure in ("count", "mean", "min", "max")]
    features = [today(code) for code in codes_today]
    for key in sorted(usable, key=lambda key: (key.source != "mark", -sizes[key], key))[:_MOST_SERIES]:
        if key.source == "mark":
            features.append(Feature(key, "sum", 90))
        elif key.adds_up:
            features += [Feature(key, "sum", 3), Feature(key, "sum", 14)]
        else:
            features.append(Feature(key, "against_own", 2))
    return features


def counts_today(fleet: FleetSnapshot, calls: Moments) -> tuple[dict[str, Floats], Flags]:
    """Each code's count before each call, and the calls for which the logs can show that."""
    logs, data = fleet.holdings["logs"], FleetData(fleet, set(calls.train))
    reach = {train: own.covered and own.covered[1] for train, own in logs.trains.items()}
    known = np.array(
        [
            bool(time and (last := reach.get(train)) and day_number(last) >= day)
            for train, day, time in zip(*calls, strict=True)
        ],
        np.bool_,
    )
    counts: dict[str, Floats] = {}
    if known.any():
        data.cursor.register(
            "calls", pa.table({**calls._asdict(), "call": np.arange(len(known))}).filter(known)
        )
        for (
            code,
            call,
            count,
        ) in data.rows(f"""SELECT code, call, count(*) FROM {data.records("logs")} AS event JOIN calls
                ON event.train = calls.train AND start_day = DATE '1970-01-01' + calls.day::INT
                WHERE epoch_us(start) < calls.time AND NOT start_is_date GROUP BY ALL"""):
            counts.setdefault(code, np.zeros(len(known), np.float32))[call] = count
    return counts, known


def values_of(
    panel: Panel, features: Sequence[Feature], rows: Rows, counts: dict[str, Floats], known: Flags
) -> Floats:
    """A row for each feature and a column for each call. NaN is unknown."""
    distinct, back = np.unique(rows, return_inverse=True)
    history = [at for at, feature in enumerate(features) if feature.days]
    values = np.empty((len(features), len(rows)), np.float32)
    values[history] = compute(panel, [features[at] for at in history], distinct)[:, back]
    for at, feature in enumerate(features):
        if not feature.days:
            values[at] = np.where(known, counts.get(feature.key.name, 0), np.nan)
    return values
