"""Keeping every model's predictions in step with the fleet's records."""

from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlmodel import Session, select

from infra import store
from infra.clock import day_of, zone
from infra.database import now, reading
from infra.errors import Problem
from infra.fleet_data import snapshot
from infra.jobs.queue import enqueue
from infra.jobs.run import Run
from infra.messages.truth import NEVER
from model_service.alerts import repairs
from model_service.alerts.episodes import Episode
from model_service.alerts.life import Told, reconcile
from model_service.features.loading import bare_panel
from model_service.models.stored import StoredModel, load_model
from model_service.predictions import scoring
from model_service.predictions.alerting import episodes_in
from model_service.predictions.answers import Source
from model_service.predictions.groups import SCORE_GROUP, Group, Scored, groups_of, inputs_of, whole_trains
from model_service.predictions.seen import Seen
from model_service.predictions.sheets import read_sheet, shard_of, write_sheet
from model_service.tables import ModelDetails, ModelRow, SupersededSheet
from model_service.upstream import Upstream


@dataclass
class _Update:
    model: int
    seen: Seen
    moment: datetime
    sheets: dict[str, str] = field(default_factory=dict)
    superseded: str | None = None
    told: Told | None = None

    def commit(self, session: Session) -> None:
        row = session.get(ModelRow, self.model)
        if row is None:
            store.discard(session, [*self.sheets.values(), self.superseded])
            return
        store.discard(session, map(row.sheets.get, self.sheets))
        row.sheets, row.last_day = row.sheets | self.sheets, self.seen.ends[1]
        session.get_one(ModelDetails, self.model).scored = self.seen.model_dump(mode="json")
        if self.told:
            reconcile(session, row.fleet, self.told)
        if self.superseded:
            session.add(SupersededSheet(model=self.model, file=self.superseded, superseded=self.moment))


def rescore(run: Run) -> None:
    with reading() as session:
        models = session.exec(
            select(ModelRow, ModelDetails)
            .join(ModelDetails)
            .where(ModelRow.fleet == run.fleet, ModelRow.task == "failure")
        ).all()
    handed = None if run.notes is None else run.gathered(Scored)
    may_spread = handed is None and bool(models) and run.has_company()
    updates, groups, stuck = [], list[Group](), []
    for done, (row, details) in enumerate(models):
        run.progress(done / len(models), "scoring")
        try:
            upstream, marks, seen = inputs_of(snapshot(run.fleet), row, details)
            changed = seen.changed_trains(Seen.model_validate(details.scored))
            if may_spread and (own := list(groups_of(upstream.fleet, row.id, changed))):
                groups += own
            else:
                ready = [one for one in handed or () if one.model == row.id]
                updates.append(_catch_up(upstream, marks, seen, row, details, ready))
        except Problem as problem:
            if problem.status == 503:
                raise
            # One model's trouble, such as a deleted classifier, must not leave the others behind.
            stuck.append(Problem(f"Model {row.id} could not be scored. {problem.detail}", problem.status))
    with run.wait_for_parts() if groups else run.finish(failure=stuck[0] if stuck else None) as session:
        for update in filter(None, updates):
            update.commit(session)
        for group in groups:
            enqueue(session, SCORE_GROUP, group, fleet=run.fleet, parent=run.id)
        store.discard(session, [file for one in handed or () for file in one.sheets.values()])


def _catch_up(
    upstream: Upstream, marks: pa.Table, seen: Seen, row: ModelRow, details: ModelDetails, ready: list[Scored]
) -> _Update | None:
    before = Seen.model_validate(details.scored)
    if seen == before:
        return None
    update, model = _Update(row.id, seen, now()), load_model(details.file)
    changed, open_from = seen.changed_trains(before), seen.open_from(before)
    scored, left = [], set(changed)
    for group in ready:
        left -= (standing := group.standing(seen) & changed)
        theirs = pc.field("train").isin(pa.array(standing, pa.string()))
        scored.append({shard: read_sheet(file).filter(theirs) for shard, file in group.sheets.items()})
    scored.append(whole_trains(upstream, model, marks, sorted(left), update.moment))
    shards = set(map(shard_of, changed))
    if open_from != NEVER:
        scored += _new_days(
            upstream, model, marks, sorted(seen.trains.keys() - changed), open_from, update.moment
        )
    if open_from != NEVER or seen.alerting != before.alerting:
        shards |= set(map(shard_of, seen.trains))
    superseded = []
    for shard in shards:
        old = read_sheet(row.sheets.get(shard))
        new = scoring.merged(old, [sheets[shard] for sheets in scored if shard in sheets], changed, open_from)
        new, gone, differs = scoring.reissued(old, scoring.with_alerts(new, *seen.alerting), update.moment)
        if differs:
            update.sheets[shard] = write_sheet(new)
            superseded.append(gone)
    if any(superseded):
        update.superseded = write_sheet(pa.concat_tables(superseded))
    if row.active:
        anew = not before.active or seen.alerting != before.alerting
        with_risk = (
            sheet["train"].filter(sheet["risk"].is_valid()) for sheets in scored for sheet in sheets.values()
        )
        trains = changed.union(
            *([seen.trains, before.trains] if anew else (pc.unique(one).to_pylist() for one in with_risk))
        )
        update.told = _told(upstream, row, row.sheets | update.sheets, trains)
    return update


def _told(upstream: Upstream, row: ModelRow, sheets: dict[str, str], trains: set[str]) -> Told:
    fleet, episodes = upstream.fleet, {train: list[Episode]() for train in sorted(trains)}
    source = Source(
        row.id, row.failure_type, row.horizon_days, row.verdict, row.phrases_file, (), row.last_day
    )
    for shard in set(map(shard_of, trains)) if row.verdict == "useful" else ():
        for train, episode in episodes_in(
            read_sheet(sheets.get(shard)), trains, source, zone(fleet.settings.timezone)
        ):
            episodes[train].append(episode)
    mended = (
        repairs.of_cases(fleet, upstream.cases(), trains) if any(episodes.values()) else repairs.Repairs(list)
    )
    return Told("model", row.rule, fleet.settings.timezone, episodes, mended)


def _new_days(
    upstream: Upstream, model: StoredModel, marks: pa.Table, trains: list[str], first: int, moment: datetime
) -> list[dict[str, pa.Table]]:
    """Another train's new day adds a row to these. Only where that has a risk is their history needed."""
    days = upstream.days(trains, day_of(first))
    with_risk = pc.unique(days["train"].filter(pc.equal(days["status"], "ok")))
    silent = bare_panel(upstream.fleet, days.filter(pc.invert(pc.is_in(days["train"], with_risk))))
    return [
        scoring.score(model, silent, np.ones(len(silent.day), np.bool_), moment),
        whole_trains(upstream, model, marks, with_risk.to_pylist(), moment, first),
    ]
