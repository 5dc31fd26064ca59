"""The announcements that concern all of the service: a fleet has changed, or it or a type is going."""

from sqlmodel import col, delete, select

from infra.database import reading
from infra.fleet_data import snapshot
from infra.jobs.queue import NoArguments, announce
from infra.jobs.run import Run, handles
from infra.messages.jobs import FORGET_MODELS, FORGET_TYPE, RECOGNISE, RESCORE, WATCH, OfFailureType
from model_service.alerts.tables import AlertRow, WebhookRow
from model_service.chronicles.tables import ForecastsRow, delete_chronicles, forecasts_of
from model_service.monitors.tables import delete_monitor, monitors_of
from model_service.predictions.tasks import rescore
from model_service.studies.tables import delete_study, studies_of
from model_service.tables import ModelRow, ScheduleRow, delete_model


@handles(RESCORE)
def catch_up(run: Run, _: NoArguments) -> None:
    with reading() as session:
        followers = [(WATCH, monitors_of(session, run.fleet)), (RECOGNISE, forecasts_of(session, run.fleet))]
    for kind in (kind for kind, concerned in followers if concerned):
        # Jobs of their own, so that they never wait for a long scoring.
        with run.holding() as (session, _job):
            announce(session, kind, run.fleet)
    _forget_deleted_trains(run)
    rescore(run)


def _forget_deleted_trains(run: Run) -> None:
    theirs = col(AlertRow.fleet) == run.fleet
    with reading() as session:
        alerted = set(session.exec(select(AlertRow.train).where(theirs).distinct()))
    if alerted and (
        gone := alerted.difference(*(held.trains for held in snapshot(run.fleet).holdings.values()))
    ):
        with run.holding() as (session, _job):
            session.exec(delete(AlertRow).where(theirs, col(AlertRow.train).in_(gone)))


@handles(FORGET_TYPE)
def delete_failure_type(run: Run, deleted: OfFailureType) -> None:
    with run.finish() as session:
        for row in session.exec(
            select(ModelRow).where(ModelRow.fleet == run.fleet, ModelRow.failure_type == deleted.failure_type)
        ).all():
            delete_model(session, row)
        for schedule in session.exec(select(ScheduleRow).where(ScheduleRow.fleet == run.fleet)).all():
            if schedule.settings["failure_type"] == deleted.failure_type:
                session.delete(schedule)
        for study in studies_of(session, run.fleet):
            if study.failure_type == deleted.failure_type:
                delete_study(session, study)
        if forecasts := session.get(ForecastsRow, (run.fleet, deleted.failure_type)):
            delete_chronicles(session, forecasts)


@handles(FORGET_MODELS)
def delete_fleet(run: Run, _: NoArguments) -> None:
    with run.finish() as session:
        for row in session.exec(select(ModelRow).where(ModelRow.fleet == run.fleet)).all():
            delete_model(session, row)
        for monitor in monitors_of(session, run.fleet):
            delete_monitor(session, monitor)
        for forecasts in forecasts_of(session, run.fleet):
            delete_chronicles(session, forecasts)
        for study in studies_of(session, run.fleet):
            delete_study(session, study)
        for table in (ScheduleRow, WebhookRow, AlertRow):
            session.exec(delete(table).where(col(table.fleet) == run.fleet))
