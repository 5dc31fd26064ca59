"""Features and scores of a group of trains: in this process, or as a job's part on another worker."""

import math
from collections.abc import Collection, Iterator
from datetime import datetime

import pyarrow as pa
from pydantic import BaseModel

from infra.api.models import DataSnapshot
from infra.database import now, reading
from infra.errors import Problem
from infra.fleet_data import snapshot
from infra.jobs.queue import JobKind
from infra.jobs.run import Run, handles
from infra.messages.fleet import FleetSnapshot
from infra.messages.truth import NEVER
from infra.settings import settings
from model_service.features.loading import load_panel
from model_service.models.stored import StoredModel, load_model
from model_service.predictions import scoring
from model_service.predictions.seen import Seen
from model_service.predictions.sheets import SHARDS, shard_of, write_sheet
from model_service.tables import ModelDetails, ModelRow
from model_service.upstream import Upstream


class Group(BaseModel):
    model: int
    trains: list[str]


class Scored(BaseModel):
    model: int
    sheets: dict[str, str] = {}
    seen: Seen | None = None
    """What these sheets rest on. It names only their trains."""

    def standing(self, seen: Seen) -> set[str]:
        """The trains whose inputs have not changed since."""
        if self.seen is None or self.seen.ends != seen.ends:
            return set()
        return self.seen.trains.keys() - seen.changed_trains(self.seen)


SCORE_GROUP = JobKind("model.score_trains", Group)


def whole_trains(
    upstream: Upstream,
    model: StoredModel,
    marks: pa.Table,
    trains: list[str],
    moment: datetime,
    first: int = -NEVER,
) -> dict[str, pa.Table]:
    if not trains:
        return {}
    panel = load_panel(upstream.fleet, upstream.days(trains), marks, model.codes, model.keys)
    return scoring.score(model, panel, panel.day >= first, moment)


def inputs_of(fleet: FleetSnapshot, row: ModelRow, details: ModelDetails) -> tuple[Upstream, pa.Table, Seen]:
    upstream = Upstream.as_trained(
        fleet, row.failure_type, DataSnapshot.model_validate(details.described["data"])
    )
    marks = upstream.marks()
    seen = Seen.of(upstream, marks, (details.threshold, details.settings.alerting.consecutive_days))
    seen.active = row.active
    return upstream, marks, seen


def groups_of(fleet: FleetSnapshot, model: int, trains: Collection[str]) -> Iterator[Group]:
    """None, if the work is too small to be worth spreading."""
    records = sum(
        own.records for held in fleet.holdings.values() for one in trains if (own := held.trains.get(one))
    )
    count = min(math.ceil(records / settings().spread_rows), SHARDS // 2)
    for number in range(count if count > 1 else 0):
        if some := sorted(train for train in trains if int(shard_of(train)) % count == number):
            yield Group(model=model, trains=some)


@handles(SCORE_GROUP)
def score_group(run: Run, group: Group) -> None:
    with reading() as session:
        row, details = session.get(ModelRow, group.model), session.get(ModelDetails, group.model)
    scored = Scored(model=group.model)
    try:
        if row and details:
            upstream, marks, seen = inputs_of(snapshot(run.fleet), row, details)
            seen.trains = {train: seen.trains[train] for train in group.trains if train in seen.trains}
            sheets = whole_trains(upstream, load_model(details.file), marks, list(seen.trains), now())
            scored.seen, scored.sheets = seen, {shard: write_sheet(rows) for shard, rows in sheets.items()}
    except Problem as problem:
        # The whole job meets any other problem too, and reports it without holding up the other models.
        if problem.status == 503:
            raise
    run.hand_over(scored)
