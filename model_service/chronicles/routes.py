from typing import Annotated

from fastapi import APIRouter, Body, Response

from infra.api.base import Id, Name, Word
from infra.api.chronicles import (
    BacktestPeriod,
    Chronicle,
    ChroniclePage,
    Forecast,
    MiningRequest,
    Switch,
    WrittenChronicle,
)
from infra.api.jobs import Job
from infra.clock import day_number
from infra.database import reading, writing
from infra.fleet_data import snapshot
from infra.jobs.queue import announce, enqueue
from infra.messages.jobs import RECOGNISE
from infra.web.lists import InPeriod, Paged, Period, page_of
from model_service.chronicles.forecast_files import sheet_in
from model_service.chronicles.jobs import BACKTEST, MINE, WRITE, Mining, Testing, Writing
from model_service.chronicles.tables import ForecastsRow, chronicle_or_raise, chronicles_of, forecasts_of
from model_service.truth_types import definition_of

router = APIRouter(prefix="/fleets/{fleet}", tags=["Chronicles"])
_OF_TYPE = "/failure-types/{type}/chronicles"


@router.post(_OF_TYPE, status_code=202)
def mine_chronicles(fleet: Name, type: Name, request: Annotated[MiningRequest | None, Body()] = None) -> Job:
    """Mine the type's chronicles, which replace those mined before. The result's `message` sums them up."""
    definition_of(fleet, type)
    with writing() as session:
        return enqueue(
            session, MINE, Mining(failure_type=type, request=request or MiningRequest()), fleet=fleet
        ).public()


@router.get(_OF_TYPE, **page_of(Chronicle, ChroniclePage))
def list_chronicles(fleet: Name, type: Name, page: Paged) -> Response:
    """The mined ones, best first, and then the written ones."""
    definition = definition_of(fleet, type).model_dump(mode="json")
    with reading() as session:
        rows, state = chronicles_of(session, fleet, type), session.get(ForecastsRow, (fleet, type))
    notes = [state.message if state and state.message else "This failure type has not been mined yet."]
    if outdated := [str(row.id) for row in rows if row.definition != definition]:
        notes.append(
            f"The failure type has been redefined, so the figures of chronicles {', '.join(outdated[:10])} "
            "are of other failures. Mine or write them again."
        )
    return page.of_slices(
        len(rows), lambda start, stop: [row.public() for row in rows[start:stop]], Chronicle, notes=notes
    )


@router.post(f"{_OF_TYPE}/written", status_code=202)
def write_chronicle(fleet: Name, type: Name, chronicle: WrittenChronicle) -> Job:
    """Add one of your own. The job's result is the chronicle, back-tested on all of the history."""
    definition_of(fleet, type)
    with writing() as session:
        return enqueue(session, WRITE, Writing(failure_type=type, chronicle=chronicle), fleet=fleet).public()


@router.get(_OF_TYPE + "/{chronicle}")
def get_chronicle(fleet: Name, type: Name, chronicle: Id) -> Chronicle:
    with reading() as session:
        return chronicle_or_raise(session, fleet, type, chronicle).public()


@router.patch(_OF_TYPE + "/{chronicle}")
def switch_chronicle(fleet: Name, type: Name, chronicle: Id, switch: Switch) -> Chronicle:
    """Only those that are on give forecasts and alerts."""
    with writing() as session:
        row = chronicle_or_raise(session, fleet, type, chronicle)
        row.enabled, row.switched = switch.enabled, True
        announce(session, RECOGNISE, fleet)
        return row.public()


@router.delete(_OF_TYPE + "/{chronicle}", status_code=204)
def delete_chronicle(fleet: Name, type: Name, chronicle: Id) -> None:
    with writing() as session:
        session.delete(chronicle_or_raise(session, fleet, type, chronicle))
        announce(session, RECOGNISE, fleet)


@router.post(_OF_TYPE + "/{chronicle}/backtest", status_code=202)
def backtest_chronicle(
    fleet: Name, type: Name, chronicle: Id, period: Annotated[BacktestPeriod | None, Body()] = None
) -> Job:
    """The job's result is its evaluation on that period, or on all of the history."""
    period = period or BacktestPeriod()
    Period(period.first, period.last).check()
    with writing() as session:
        chronicle_or_raise(session, fleet, type, chronicle)
        return enqueue(
            session, BACKTEST, Testing(failure_type=type, chronicle=chronicle, period=period), fleet=fleet
        ).public()


@router.get("/forecasts", **page_of(Forecast))
def list_forecasts(
    fleet: Name, page: Paged, period: InPeriod, failure_type: Name | None = None, train: Word | None = None
) -> Response:
    """Those that stood in the period, or without one on the fleet's last day. The latest come first."""
    first, last = period.bounds
    if failure_type:
        definition_of(fleet, failure_type)
    now = not (period.first or period.last)
    if (today := snapshot(fleet).last_day) and now:
        first = last = today
    with reading() as session:
        sheets = [
            sheet_in(row.file)
            for row in forecasts_of(session, fleet)
            if row.file and failure_type in (None, row.failure_type)
        ]
    found = sorted(
        (-fired, number, at)
        for number, sheet in enumerate(sheets)
        for rows in [sheet.standing(train, day_number(first), day_number(last))]
        for at, fired in zip(rows.tolist(), sheet.rows["fired"].take(rows).to_pylist(), strict=True)
        if not (now and sheet.rows["failed"][at].as_py() >= 0)
    )
    return page.of_slices(
        len(found),
        lambda start, stop: [sheets[number].item(at) for _, number, at in found[start:stop]],
        Forecast,
    )
