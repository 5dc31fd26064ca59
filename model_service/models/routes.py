from fastapi import APIRouter, Response
from sqlmodel import Session, col, select

from infra.api.base import Id, Name
from infra.api.jobs import Job
from infra.api.models import Alerting, Model, ModelHealth, ModelRequest, Schedule, ScheduleRequest
from infra.database import now, reading, writing
from infra.errors import Problem, quoted
from infra.fleet_data import snapshot
from infra.jobs.queue import NoArguments, announce, enqueue
from infra.messages.jobs import RESCORE
from infra.web.lists import Paged, page_of
from model_service.learning.thresholds import threshold_for
from model_service.models.jobs import TRAIN, Training
from model_service.tables import (
    ModelDetails,
    ModelRow,
    ScheduleRow,
    activate,
    delete_model,
    model_or_raise,
    predictor_or_raise,
    rivals,
)
from model_service.truth_types import definition_of

router = APIRouter(prefix="/fleets/{fleet}", tags=["Models"])


def _public(session: Session, row: ModelRow) -> Model:
    return session.get_one(ModelDetails, row.id).public(row)


@router.post("/models", status_code=202)
def train_model(fleet: Name, request: ModelRequest) -> Job:
    """Train, test on later days, and score every day.

    The job's result is `{model, verdict, active, message}`.
    """
    definition_of(fleet, request.failure_type)
    with writing() as session:
        return enqueue(session, TRAIN, Training(request=request), fleet=fleet).public()


@router.get("/models", **page_of(Model))
def list_models(fleet: Name, page: Paged, failure_type: Name | None = None) -> Response:
    """Newest first."""
    snapshot(fleet)
    with reading() as session:
        rows = session.exec(
            select(ModelRow).where(ModelRow.fleet == fleet).order_by(col(ModelRow.id).desc())
        ).all()
        return page.of_items(
            [_public(session, row) for row in rows if failure_type in (None, row.failure_type)], Model
        )


@router.get("/models/{model}")
def get_model(fleet: Name, model: Id) -> Model:
    with reading() as session:
        return _public(session, model_or_raise(session, fleet, model))


@router.post("/models/{model}/activate")
def activate_model(fleet: Name, model: Id) -> Model:
    """Make it the active one for its type and horizon. Activating an earlier one is how to roll back."""
    with writing() as session:
        activate(session, row := model_or_raise(session, fleet, model))
        announce(session, RESCORE, fleet)
        return _public(session, row)


@router.delete("/models/{model}", status_code=204)
def remove_model(fleet: Name, model: Id) -> None:
    """Delete it with its predictions, past ones too."""
    with writing() as session:
        row = model_or_raise(session, fleet, model)
        if row.active and len(rivals(session, fleet, row.failure_type, row.task, row.horizon_days)) > 1:
            raise Problem("This is the active model. Activate another first, so that predictions go on.", 409)
        delete_model(session, row)


@router.put("/models/{model}/alerting", status_code=202)
def set_alerting(fleet: Name, model: Id, alerting: Alerting) -> Job:
    """Change when its risks are alerts.

    Its evaluation keeps the figures of the setting that it was trained with.
    """
    with writing() as session:
        row = predictor_or_raise(session, fleet, model)
        if row.verdict != "useful":
            raise Problem(f"The model's verdict is {row.verdict}, so it raises no alerts.", 409)
        details = session.get_one(ModelDetails, model)
        details.threshold = threshold_for(alerting, details.public(row).evaluation.trade_off)
        details.described = details.described | {
            "settings": details.settings.model_copy(update={"alerting": alerting})
        }
        return enqueue(session, RESCORE, NoArguments(), fleet=fleet).public()


@router.get("/models/{model}/health")
def get_model_health(fleet: Name, model: Id) -> ModelHealth:
    """Drift in its inputs, and how its risks and alerts have fared since it was trained."""
    from model_service.models.track_record import health  # Loads libraries that no other route needs.

    with reading() as session:
        row, details = predictor_or_raise(session, fleet, model), session.get_one(ModelDetails, model)
    return health(row, details)


@router.put("/schedules/{schedule}")
def put_schedule(fleet: Name, schedule: Name, request: ScheduleRequest) -> Schedule:
    """Retrain now and then every so many days.

    A new model takes over only if it is no worse on recent days.
    """
    definition_of(fleet, request.failure_type)
    with writing() as session:
        return session.merge(
            ScheduleRow(fleet=fleet, name=schedule, settings=request.model_dump(mode="json"), next_run=now())
        ).public()


@router.get("/schedules", **page_of(Schedule))
def list_schedules(fleet: Name, page: Paged) -> Response:
    snapshot(fleet)
    with reading() as session:
        rows = session.exec(select(ScheduleRow).where(ScheduleRow.fleet == fleet).order_by(ScheduleRow.name))
        return page.of_items([row.public() for row in rows], Schedule)


@router.delete("/schedules/{schedule}", status_code=204)
def delete_schedule(fleet: Name, schedule: Name) -> None:
    with writing() as session:
        row = session.get(ScheduleRow, (fleet, schedule))
        if row is None:
            raise Problem(f"The fleet has no schedule {quoted(schedule)}.", 404)
        session.delete(row)
