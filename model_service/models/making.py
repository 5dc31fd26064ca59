"""From a fleet's records to a model, its description and its first predictions. Nothing is stored here."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from infra.api.models import ModelRequest
from infra.clock import day_of
from infra.database import now
from infra.errors import Problem
from infra.jobs.run import Progress
from infra.messages.fleet import FleetSnapshot
from model_service.features.loading import code_book, load_panel
from model_service.features.panel import Panel
from model_service.learning.judging import Judgement, judge
from model_service.learning.labels import Labels
from model_service.learning.predictor import Predictor
from model_service.learning.training import Trainer, rows_where
from model_service.models import describing
from model_service.models.stored import Era, StoredModel
from model_service.predictions import scoring
from model_service.predictions.seen import Seen
from model_service.upstream import Upstream


@dataclass(frozen=True)
class Made:
    model: StoredModel
    judgement: Judgement
    described: dict[str, Any]
    sheets: dict[str, pa.Table]
    seen: Seen
    panel: Panel
    labels: Labels


def make_model(fleet: FleetSnapshot, request: ModelRequest, progress: Progress) -> Made:
    upstream, outline = Upstream.pinned(fleet, request.failure_type, request.train_until)
    days, marks, codes = upstream.days(), upstream.marks(), code_book(fleet, request)
    if len(days) == 0:
        raise Problem(
            "The fleet has no logs or telemetry, so there is nothing to predict from. Upload some first."
        )
    progress(0.05, "computing features")
    # Features look only backwards, so later days may lie in the panel. It is the labels that stop at
    # `train_until`.
    panel = load_panel(fleet, days, marks, codes, until=request.train_until)
    labels = upstream.labels(panel, days, request, request.train_until)
    if labels.counts.days == 0:
        raise Problem(
            f"train_until ({request.train_until}) is before the fleet's first day, {day_of(panel.day.min())}."
        )
    trainer = Trainer(panel, labels, request, progress)
    walk = trainer.walk()
    judgement = judge(panel, labels, walk, request)
    useful, rows = judgement.verdict == "useful", rows_where(labels.evaluable)
    final = trainer.final(walk) if useful else trainer.baseline() if walk.failures else None

    progress(0.8, "scoring every day")
    sample = rows[:: len(rows) // 5000 + 1]
    by_feature = final.score(panel, sample, explain=False).importance if final else np.zeros(0)
    learned_until = int(panel.day[rows].max(initial=-1))
    model = StoredModel(
        final=final,
        eras=[
            Era(one.first_day, one.last_day, one.predictor if useful else one.baseline)
            for one in walk.periods
        ],
        learned_until=learned_until,
        codes=codes,
        codes_seen=sorted(
            key.name
            for key, one in panel.series.items()
            if key[::2] == ("code", "count") and panel.day[one.rows].min() <= learned_until
        ),
        spreads=describing.spreads(final, by_feature, panel, sample) if final else [],
        needs=describing.needs(final, by_feature, panel, sample) if final else [],
    )
    alerting = judgement.threshold, request.alerting.consecutive_days
    sheets = scoring.score(
        model, panel, np.ones(len(panel.day), np.bool_), now(), [one.scores for one in walk.periods if useful]
    )
    data = upstream.data_snapshot(outline, panel.day[rows], trains=len(np.unique(panel.train[rows])))
    described = _described(final, by_feature) | {
        "method": request.method,
        "message": " ".join([judgement.message, *outline.notes, *upstream.notes(panel, request.train_until)]),
        "evaluation": judgement.evaluation,
        "labels": labels.counts,
        "features_considered": trainer.considered,
        "settings": request,
        "data": data,
    }
    sheets = {shard: scoring.with_alerts(sheet, *alerting) for shard, sheet in sheets.items()}
    return Made(model, judgement, described, sheets, Seen.of(upstream, marks, alerting), panel, labels)


def _described(final: Predictor | None, by_feature: np.typing.NDArray[np.float64]) -> dict[str, Any]:
    if final is None:
        return {"blend": {}, "features_used": 0, "importance": [], "weights": []}
    return {
        "blend": {learner.name: weight for learner, weight in zip(final.learners, final.blend, strict=True)},
        "features_used": int((by_feature > 0).sum()),
        "importance": describing.importance(final, by_feature),
        "weights": describing.weights(final),
    }
