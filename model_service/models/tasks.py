"""Training, scheduled retraining, and forgetting."""

from datetime import timedelta

import numpy as np
from sqlmodel import Session, select

from infra.api.jobs import UNFINISHED
from infra.api.models import ModelRequest, Recipe, Trained
from infra.database import now, reading, writing
from infra.fleet_data import snapshot
from infra.jobs.queue import announce, enqueue, state_of
from infra.jobs.run import Run, every_tick, handles
from infra.messages.jobs import RESCORE
from infra.threads import in_threads
from model_service.layover.making import MadeAdviser, make_adviser
from model_service.learning.ranking import pr_auc
from model_service.models.jobs import TRAIN, Training
from model_service.models.making import Made, make_model
from model_service.models.track_record import unseen_risks
from model_service.predictions.sheets import read_sheet, write_sheet
from model_service.tables import ModelDetails, ModelRow, ScheduleRow, activate, delete_model, rivals
from model_service.truth_types import definition_of

_LEVEL = 0.98
_RETIRED_KEPT = 3


def _rivals(session: Session, fleet: str, request: Recipe) -> list[ModelRow]:
    return rivals(session, fleet, request.failure_type, request.task, request.horizon_days)


@handles(TRAIN)
def train(run: Run, training: Training) -> None:
    request = training.request
    make = make_adviser if request.task == "layover" else make_model
    made = make(snapshot(run.fleet), request, run.progress)
    result = Trained(model=None, verdict=made.judgement.verdict, active=False, message=made.judgement.message)
    if training.schedule and (why_not := _worse_than_active(run.fleet, request, made)):
        with run.finish(result.model_copy(update={"message": why_not})):
            return
    row = ModelRow(
        fleet=run.fleet,
        verdict=result.verdict,
        phrases_file="",
        sheets={},
        last_day=0,
        **request.model_dump(include={"failure_type", "task", "horizon_days"}),
    )
    if isinstance(made, MadeAdviser):
        file, scored = made.model.save(), {}
    else:
        (file, row.phrases_file), scored = made.model.save(), made.seen.model_dump(mode="json")
        row.sheets = dict(zip(made.sheets, in_threads(write_sheet, made.sheets.values()), strict=True))
        row.last_day = made.seen.ends[1]
    definition_of(run.fleet, request.failure_type)
    with run.finish(result) as session:
        first = not any(rival.active for rival in _rivals(session, run.fleet, request))
        session.add(row)
        session.flush()
        session.add(
            ModelDetails(
                model=row.id,
                file=file,
                described=made.described,
                threshold=made.judgement.threshold,
                scored=scored,
                schedule=training.schedule,
            )
        )
        if first or request.activate:
            activate(session, row)
        if training.schedule:
            _drop_retired(session, row, request, training.schedule)
        result.model, result.active = row.id, row.active
        # Records may have arrived while it trained.
        announce(session, RESCORE, run.fleet)


def _worse_than_active(fleet: str, request: Recipe, made: Made | MadeAdviser) -> str | None:
    """On the latest days for which both have a risk that they did not learn from."""
    with reading() as session:
        active = next((row for row in _rivals(session, fleet, request) if row.active), None)
    if active is None or active.verdict != "useful":
        return None
    kept = f"Model {active.id} stays active, and the new one was dropped."
    if made.judgement.verdict != "useful":
        return f"{kept} {made.judgement.message.rpartition('. ')[0]}."
    if isinstance(made, MadeAdviser):
        return None
    old, new = (
        unseen_risks(made.panel, map(read_sheet, active.sheets.values())),
        unseen_risks(made.panel, made.sheets.values()),
    )
    same = (
        made.labels.evaluable
        & (made.panel.day >= made.model.eras[-1].first_day)
        & ~np.isnan(old)
        & ~np.isnan(new)
    )
    if not (warning := made.labels.warning[same]).any():
        return f"{kept} No recent failure lets the two be compared."
    before, after = pr_auc(old[same], warning), pr_auc(new[same], warning)
    return (
        f"{kept} On the same recent days its PR-AUC is {after:.3f}, against {before:.3f}."
        if after < _LEVEL * before
        else None
    )


def _drop_retired(session: Session, row: ModelRow, request: Recipe, schedule: str) -> None:
    """Every model is kept up to date, so a schedule must not pile them up."""
    retired = [
        one
        for one in _rivals(session, row.fleet, request)
        if not one.active and session.get_one(ModelDetails, one.id).schedule == schedule
    ]
    for one in retired[:-_RETIRED_KEPT]:
        delete_model(session, one)


@every_tick
def start_due_trainings() -> None:
    due = select(ScheduleRow).where(ScheduleRow.next_run <= now())
    with reading() as session:
        if session.exec(due).first() is None:
            return
    with writing() as session:
        for schedule in session.exec(due).all():
            settings = schedule.public().settings
            schedule.next_run = now() + timedelta(days=settings.every_days)
            if schedule.last_job is None or state_of(session, schedule.last_job) not in UNFINISHED:
                request = ModelRequest(**settings.model_dump(exclude={"every_days"}), activate=True)
                schedule.last_job = enqueue(
                    session, TRAIN, Training(request=request, schedule=schedule.name), fleet=schedule.fleet
                ).id
