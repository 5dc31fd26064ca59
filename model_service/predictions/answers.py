"""A sheet's rows as a table of `Prediction`s. Whatever takes Python is done once for each different value."""

from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic_core import from_json

from infra import store
from model_service.chronicles.forecast_files import sheet_in
from model_service.features.panel import STATUSES
from model_service.features.wording import Phrase, as_shown, significant
from model_service.predictions.sheets import PLACES

_TEXT = pa.string()
_MATCHED = pa.list_(pa.struct({"codes": pa.list_(_TEXT), "time": _TEXT}))
_FORECAST = pa.struct(
    {"train": _TEXT, "failure_type": _TEXT, "chronicle": pa.int64(), "text": _TEXT, "precision": pa.float64()}
    | {
        "issued": _TEXT,
        "earliest": _TEXT,
        "latest": _TEXT,
        "matched": _MATCHED,
        "failed": _TEXT,
        "in_sample": pa.bool_(),
    }
)
_REASON = pa.struct(
    {"text": _TEXT, "subject": _TEXT} | dict.fromkeys(("value", "usual", "contribution"), pa.float64())
)
ANSWERS = pa.schema(
    {
        "train": _TEXT,
        "day": pa.date32(),
        "failure_type": _TEXT,
        "model": pa.int64(),
        "horizon_days": pa.int64(),
        "verdict": _TEXT,
        "status": _TEXT,
        "risk": pa.float64(),
        "alert": pa.bool_(),
        "reasons": pa.list_(_REASON),
        "forecasts": pa.list_(_FORECAST),
        "in_sample": pa.bool_(),
        "issued": _TEXT,
    }
)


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


def answers(source: Source, rows: pa.Table) -> pa.Table:
    cells, size = {name: rows[name].combine_chunks() for name in rows.column_names}, len(rows)
    moments, moment = np.unique(cells["issued"].to_numpy(), return_inverse=True)
    return pa.table(
        {
            "train": cells["train"],
            "day": cells["day"].cast(pa.date32()),
            **{
                name: pa.repeat(getattr(source, name), size)
                for name in ("failure_type", "model", "horizon_days", "verdict")
            },
            "status": pa.array(STATUSES).take(cells["status"]),
            "risk": pa.array(
                np.round(cells["risk"].to_numpy(zero_copy_only=False).astype(np.float64), 8), from_pandas=True
            ),
            "alert": cells["alert"],
            "reasons": _reasons(_phrases(source.phrases_file), cells),
            "forecasts": _forecasts(source.forecasts_file, cells["train"], cells["day"].to_numpy()),
            "in_sample": cells["in_sample"],
            "issued": pa.array(np.datetime_as_string(moments, timezone="UTC").tolist(), _TEXT).take(moment),
        },
        schema=ANSWERS,
    )


@lru_cache(maxsize=64)
def _phrases(key: str) -> list[Phrase]:
    return [Phrase(*one) for one in from_json(store.path(key).read_bytes())]


_worded = lru_cache(maxsize=50_000)(Phrase.text)


def _reasons(phrases: list[Phrase], cells: dict[str, pa.Array]) -> pa.Array:
    said, figures, contributions = (
        np.column_stack([cells[f"{name}_{place}"].to_numpy() for place in PLACES])
        for name in ("reason", "figure", "contribution")
    )
    given = said >= 0
    said, figures = said[given].astype(np.int64), figures[given].astype(np.float64)
    shown = as_shown(figures)
    _, first, which = np.unique(
        said << 32 | shown.astype(np.float32).view(np.uint32), return_index=True, return_inverse=True
    )
    distinct = [phrases[at] for at in said[first].tolist()]
    columns = {
        "text": pa.array(map(_worded, distinct, shown[first].tolist()), _TEXT).take(which),
        "subject": pa.array([one.subject for one in distinct], _TEXT).take(which),
        "value": pa.array(significant(figures, 6), from_pandas=True),
        "usual": pa.array([one.usual for one in distinct], pa.float64()).take(which),
        "contribution": pa.array(np.round(contributions[given].astype(np.float64), 3)),
    }
    return _lists(given.sum(axis=1), pa.StructArray.from_arrays(list(columns.values()), list(columns)))


def _forecasts(file: str | None, trains: pa.Array, days: NDArray[np.int32]) -> pa.Array:
    items, rows = [], [np.empty(0, np.int64)]
    if file:
        sheet, runs, begin = sheet_in(file), pc.run_end_encode(trains), 0
        for train, end in zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True):
            own = days[begin:end]
            for at in sheet.standing(train, own.min(), own.max()):
                items.append(sheet.item(at))
                rows.append(
                    begin + np.flatnonzero((own >= sheet.first_day[at]) & (own <= sheet.last_day[at]))
                )
            begin = end
    row, item = np.concatenate(rows), np.repeat(np.arange(len(items)), [len(one) for one in rows[1:]])
    by_row = item[np.argsort(row, kind="stable")]
    return _lists(np.bincount(row, minlength=len(days)), pa.array(items, _FORECAST).take(by_row))


def _lists(sizes: NDArray[np.int64], values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(sizes)).astype(np.int32), values)
