from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from cachetools import LRUCache
from fastapi import APIRouter, Query, Response
from sqlalchemy import text
from sqlmodel import col, select
from starlette.concurrency import run_in_threadpool

from infra.api.base import Id, Name, Word
from infra.api.models import Prediction, RiskRow
from infra.clock import day_number
from infra.database import glance, reading
from infra.errors import Problem, quoted
from infra.fleet_data import snapshot
from infra.web.lists import InPeriod, Paged, Paging, Period, page_of
from model_service.chronicles.tables import forecasts_of
from model_service.predictions.answers import Source
from model_service.predictions.listing import History, latest
from model_service.tables import ModelRow, SupersededSheet, predictor_or_raise
from model_service.truth_types import definition_of

router = APIRouter(tags=["Predictions"])
_STATE = text(
    "SELECT id, active, last_day, CAST(sheets AS TEXT), file FROM model "
    "LEFT JOIN forecasts USING (fleet, failure_type) WHERE fleet = :fleet ORDER BY id"
)
_LARGEST_KEPT = 2_000_000
_answered = LRUCache[object, bytes | memoryview](100_000_000, getsizeof=lambda body: len(body) + 5000)


def _sources(
    fleet: str, failure_type: str | None, model: int | None, as_of: datetime | None
) -> tuple[Source, ...]:
    with reading() as session:
        if model:
            rows = [predictor_or_raise(session, fleet, model)]
            if failure_type not in (None, rows[0].failure_type):
                raise Problem(f"Model {model} is of the failure type {quoted(rows[0].failure_type)}.")
        else:
            query = (
                select(ModelRow)
                .where(ModelRow.fleet == fleet, ModelRow.task == "failure")
                .order_by(col(ModelRow.id))
            )
            rows = [
                row
                for row in session.exec(query if as_of else query.where(ModelRow.active))
                if failure_type in (None, row.failure_type)
            ]
            rows = [row for row in rows if as_of is None or row.was_active(as_of)]
        sources, forecasts = [], {one.failure_type: one.file for one in forecasts_of(session, fleet)}
        for row in rows:
            since = select(SupersededSheet.file).where(SupersededSheet.model == row.id)
            superseded = tuple(session.exec(since.where(SupersededSheet.superseded > as_of))) if as_of else ()
            sheets = tuple(row.sheets.items())
            sources.append(
                Source(
                    row.id,
                    row.failure_type,
                    row.horizon_days,
                    row.verdict,
                    row.phrases_file,
                    sheets,
                    row.last_day,
                    superseded,
                    as_of,
                    None if as_of else forecasts.get(row.failure_type),
                )
            )
    if not sources:
        # An empty list must not pass for an answer about a fleet or a type that does not exist.
        definition_of(fleet, failure_type) if failure_type else snapshot(fleet)
    return tuple(sources)


@router.get("/fleets/{fleet}/predictions", **page_of(Prediction, bulk=True))
async def list_predictions(
    fleet: Name,
    page: Paged,
    period: InPeriod,
    failure_type: Name | None = None,
    train: Word | None = None,
    model: Id | None = None,
    as_of: Annotated[datetime | None, Query(description="What this list showed at that time.")] = None,
) -> Response:
    """With `from` or `to`, every day of every train. Without, each train's latest risk, the highest first."""
    question = fleet, page, period, failure_type, train, model, as_of
    if page.as_csv or page.as_parquet or as_of:
        return await run_in_threadpool(_answer, *question)
    # The answer depends on nothing but the models' state and their files, which never change.
    state = glance(_STATE, fleet=fleet)
    if (body := _answered.get((question, state))) is None:
        body = (await run_in_threadpool(_answer, *question)).body
        if state and len(body) < _LARGEST_KEPT and state == glance(_STATE, fleet=fleet):
            _answered[question, state] = body
    return Response(body, media_type="application/json")


@router.get("/fleets/{fleet}/risks", **page_of(RiskRow))
def list_risks(
    fleet: Name, page: Paged, period: InPeriod, failure_type: Name | None = None, train: Word | None = None
) -> Response:
    """The active models' risks alone, a row for each train and model: far smaller than the predictions."""
    history = History(_sources(fleet, failure_type, None, None), train, *map(day_number, period.bounds))
    return page.of_slices(history.trains, history.risk_rows, RiskRow)


def _answer(
    fleet: str,
    page: Paging,
    period: Period,
    failure_type: str | None,
    train: str | None,
    model: int | None,
    as_of: datetime | None,
) -> Response:
    if as_of and as_of.tzinfo is None:
        as_of = as_of.replace(tzinfo=ZoneInfo(snapshot(fleet).settings.timezone))
    if as_of and not 1970 < as_of.year < 2200:
        raise Problem("as_of: write a time such as 2024-03-05T08:00:00+01:00.")
    sources = _sources(fleet, failure_type, model, as_of)
    if period.first or period.last:
        history = History(sources, train, *map(day_number, period.bounds))
        return page.of_rows(history.fetch)
    return page.of_table(latest(sources, train))
