"""How a model has done on days that it did not learn from, and whether its inputs have drifted."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.models import DataSnapshot, Drift, ModelHealth
from infra.fleet_data import snapshot
from model_service.features.computing import compute
from model_service.features.loading import load_panel
from model_service.features.panel import Floats, Panel
from model_service.learning.alarms import Record
from model_service.learning.ranking import pr_auc
from model_service.learning.training import rows_where
from model_service.models.describing import shares
from model_service.models.stored import StoredModel, load_model
from model_service.predictions.sheets import read_sheet
from model_service.tables import ModelDetails, ModelRow
from model_service.truth_types import definition_of
from model_service.upstream import Upstream

_RECENT_DAYS = 30
_MARKED_SHIFT = 0.25


def unseen_risks(panel: Panel, sheets: Iterable[pa.Table]) -> Floats:
    """The sheets' out-of-sample risks on the panel's rows; NaN elsewhere."""
    risk = np.full(len(panel.day), np.nan, np.float32)
    for sheet in sheets:
        train = pc.index_in(sheet["train"], pa.array(panel.trains, pa.string()))
        usable = pc.and_not(train.is_valid(), sheet["in_sample"])
        sheet, trains = sheet.filter(usable), train.filter(usable).to_numpy()
        rows = panel.rows_of(trains, sheet["day"].to_numpy())
        inside = (rows >= panel.starts[trains]) & (rows < panel.starts[trains + 1])
        risk[rows[inside]] = sheet["risk"].to_numpy()[inside]
    return risk


def health(row: ModelRow, details: ModelDetails) -> ModelHealth:
    data, settings = DataSnapshot.model_validate(details.described["data"]), details.settings
    upstream, model = (
        Upstream.as_trained(snapshot(row.fleet), row.failure_type, data),
        load_model(details.file),
    )
    days = upstream.days()
    panel = load_panel(upstream.fleet, days, upstream.marks(), model.codes)
    labels = upstream.labels(panel, days, settings, None)
    risk = unseen_risks(panel, map(read_sheet, row.sheets.values()))
    rows = rows_where(labels.evaluable & (panel.day > model.learned_until) & ~np.isnan(risk))
    record = Record(panel, labels, rows, risk[rows], row.horizon_days, settings.alerting.consecutive_days)
    warning, drift = labels.warning[rows], _drift(model, panel)
    return ModelHealth(
        drifted=any(one.shift > _MARKED_SHIFT for one in drift),
        drift=drift,
        unseen_code_share=_unseen_code_share(model, panel),
        live_days=len(rows),
        live_failures=record.failures,
        live_base_rate=round(float(warning.mean()), 4) if len(rows) else None,
        live_pr_auc=round(pr_auc(risk[rows], warning), 4) if warning.any() else None,
        live=record.catch(details.threshold) if len(rows) and details.threshold else None,
        definition_changed=definition_of(row.fleet, row.failure_type) != data.definition,
    )


def _drift(model: StoredModel, panel: Panel) -> list[Drift]:
    rows = rows_where(panel.ok & (panel.day > panel.day.max(initial=0) - _RECENT_DAYS))
    if model.final is None or len(rows) == 0:
        return []
    found = []
    for spread, values in zip(
        model.spreads,
        compute(panel, [model.final.features[one.feature] for one in model.spreads], rows),
        strict=True,
    ):
        then, recent = np.array(spread.shares) + 0.005, shares(values, spread.edges) + 0.005
        # So much comes by chance in a small fleet, whose successive days are nearly the same.
        chance = 3 * len(then) * model.final.features[spread.feature].days / len(rows)
        shift = max(float((recent - then) @ np.log(recent / then)) - chance, 0)
        found.append(Drift(feature=spread.name, shift=round(shift, 3)))
    return sorted(found, key=lambda one: -one.shift)


def _unseen_code_share(model: StoredModel, panel: Panel) -> float | None:
    first, known = panel.day.max(initial=0) - _RECENT_DAYS, set(model.codes_seen)
    counts = {
        key.name: float(one.values[panel.day[one.rows] > first].sum())
        for key, one in panel.series.items()
        if key[::2] == ("code", "count")
    }
    total = sum(counts.values())
    return (
        round(sum(count for code, count in counts.items() if code not in known) / total, 4)
        if total and known
        else None
    )
