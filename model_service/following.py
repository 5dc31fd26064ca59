"""The two announcements that concern all of the service: a fleet has changed, or is going."""

from sqlmodel import col, delete, select

from infra.database import reading
from infra.jobs.queue import NoArguments, announce
from infra.jobs.run import Run, handles
from infra.messages.jobs import FORGET_MODELS, RESCORE, WATCH
from model_service.alerts.tables import AlertRow
from model_service.monitors.tables import delete_monitor, monitors_of
from model_service.predictions.tasks import rescore
from model_service.tables import ModelRow, ScheduleRow, delete_model


@handles(RESCORE)
def catch_up(run: Run, _: NoArguments) -> None:
    with reading() as session:
        watched = bool(monitors_of(session, run.fleet))
    if watched:
        # A job of their own, so that sensors never wait for a long scoring.
        with run.holding() as (session, _job):
            announce(session, WATCH, run.fleet)
    rescore(run)


@handles(FORGET_MODELS)
def delete_fleet(run: Run, _: NoArguments) -> None:
    with run.finish() as session:
        for row in session.exec(select(ModelRow).where(ModelRow.fleet == run.fleet)).all():
            delete_model(session, row)
        for monitor in monitors_of(session, run.fleet):
            delete_monitor(session, monitor)
        for table in (ScheduleRow, AlertRow):
            session.exec(delete(table).where(col(table.fleet) == run.fleet))
