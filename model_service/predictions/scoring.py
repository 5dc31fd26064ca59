"""Scoring a panel's days with a stored model, and merging new scores into a sheet."""

from collections.abc import Collection, Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from model_service.features.computing import silent
from model_service.features.panel import STATUSES, Flags, Panel
from model_service.learning.alarms import sustained
from model_service.learning.predictor import REASONS, Scores
from model_service.learning.training import rows_where
from model_service.models.stored import StoredModel
from model_service.predictions.sheets import SCHEMA, issued_at, shard_of


def score(
    model: StoredModel, panel: Panel, wanted: Flags, moment: datetime, ready: Sequence[Scores] = ()
) -> dict[str, pa.Table]:
    """The wanted rows, by shard, without alerts.

    `ready` are the eras' scores, where training has just made them.
    """
    size = len(panel.day)
    risk, reasons = np.full(size, np.nan, np.float32), np.full((REASONS, size), -1, np.int16)
    contributions, figures = np.zeros((REASONS, size), np.float32), np.zeros((REASONS, size), np.float32)
    whose = np.zeros(size, np.int8)
    for at, era in enumerate(model.eras, 1):
        whose[(panel.day >= era.first_day) & (panel.day <= era.last_day)] = at
    first_phrase = 0
    for at, predictor in enumerate(model.predictors):
        if len(rows := rows_where(wanted & panel.ok & (whose == at))):
            scores = ready[at - 1] if at and ready else predictor.score(panel, rows)
            risk[rows], contributions[:, rows], figures[:, rows] = (
                scores.risk,
                scores.contributions,
                scores.figures,
            )
            reasons[:, rows] = np.where(scores.reasons >= 0, scores.reasons + first_phrase, -1)
        first_phrase += len(predictor.phrases)
    # A model whose main sensors are silent would find nothing wrong, and that is no sign of health.
    rows = rows_where(wanted & panel.ok)
    missing = sum((share * silent(panel, key, rows) for key, share in model.needs), np.zeros(len(rows)))
    blind = rows[(missing >= 0.5) | np.isnan(risk[rows])]
    status = panel.status.copy()
    status[blind], risk[blind], reasons[:, blind] = STATUSES.index("no_data"), np.nan, -1
    in_sample = ~np.isnan(risk) & (whose == 0) & (panel.day <= model.learned_until)

    trains, shards = (
        pa.array(panel.trains, pa.string()),
        np.array([shard_of(train) for train in panel.trains]),
    )
    sheets = {}
    for shard in np.unique(shards):
        rows = rows_where(wanted & (shards == shard)[panel.train])
        columns = [
            trains.take(panel.train[rows]),
            panel.day[rows],
            status[rows],
            pa.array(risk[rows], from_pandas=True),
        ]
        columns += [
            np.zeros(len(rows), np.bool_),
            in_sample[rows],
            *reasons[:, rows],
            *contributions[:, rows],
            *figures[:, rows],
        ]
        sheets[str(shard)] = pa.table([*columns, issued_at(moment, len(rows))], schema=SCHEMA)
    return sheets


def with_alerts(sheet: pa.Table, threshold: float | None, consecutive_days: int) -> pa.Table:
    risk, alert = sheet["risk"].to_numpy(), np.zeros(len(sheet), np.bool_)
    if threshold is not None:
        scored = ~np.isnan(risk)
        train = sheet["train"].combine_chunks().dictionary_encode().indices.to_numpy()
        alert[scored] = sustained(risk[scored], train[scored], consecutive_days) >= np.float32(threshold)
    return sheet.set_column(SCHEMA.get_field_index("alert"), "alert", pa.array(alert))


def _keys(sheet: pa.Table, trains: pa.Array) -> np.typing.NDArray[np.int64]:
    train = pc.index_in(sheet["train"], trains).to_numpy().astype(np.int64)
    return np.asarray((train << 32) + sheet["day"].to_numpy())


def merged(old: pa.Table, new: list[pa.Table], changed: Collection[str], open_from: int) -> pa.Table:
    """`new` stands for all days of the changed trains, and for every train's days from `open_from` on."""
    stays = pc.and_not(
        pc.less(old["day"], open_from), pc.is_in(old["train"], pa.array(list(changed), pa.string()))
    )
    rows = pa.concat_tables([old.filter(stays), *new])
    return rows.take(np.argsort(_keys(rows, pc.unique(rows["train"]).sort()), kind="stable")).combine_chunks()


def reissued(old: pa.Table, new: pa.Table, moment: datetime) -> tuple[pa.Table, pa.Table, bool]:
    """The sheet, with unchanged rows' times of issue kept; the superseded rows; whether anything differs."""
    trains = pc.unique(pa.chunked_array([*old["train"].chunks, *new["train"].chunks], pa.string())).sort()
    _, was, now = np.intersect1d(
        _keys(old, trains), _keys(new, trains), assume_unique=True, return_indices=True
    )
    same = np.ones(len(was), np.bool_)
    for name in SCHEMA.names[2:-1]:
        before, after = old[name].to_numpy()[was], new[name].to_numpy()[now]
        same &= (before == after) | ((before != before) & (after != after))
    issued = issued_at(moment, len(new)).cast(pa.int64()).to_numpy().copy()
    issued[now[same]] = old["issued"].cast(pa.int64()).to_numpy()[was[same]]
    gone = np.ones(len(old), np.bool_)
    gone[was[same]] = False
    sheet = new.set_column(len(SCHEMA) - 1, "issued", pa.array(issued, SCHEMA.field("issued").type))
    return sheet, old.filter(gone), bool(gone.any()) or len(new) != len(old)
