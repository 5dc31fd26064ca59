from datetime import timedelta
from functools import partial
from itertools import product
from math import prod
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import ValidationError
from pydantic_core import to_json
from sqlmodel import Session, col, select

from infra.api.base import Name, Word
from infra.api.jobs import Job
from infra.api.monitors import (
    MOST_CELLS,
    BacktestRequest,
    Monitor,
    MonitorDefinition,
    MonitoredTrain,
    Outlier,
    ReferencePeriod,
    Reset,
    Stretch,
)
from infra.clock import utc, zone
from infra.database import now, reading, writing
from infra.errors import Problem, quoted
from infra.fleet_data import snapshot
from infra.jobs.queue import NoArguments, enqueue
from infra.jobs.table import JobRow
from infra.messages.fleet import FleetSnapshot
from infra.messages.jobs import WATCH
from infra.web.app import causes
from infra.web.lists import InPeriod, Paged, page_of
from model_service.monitors import tables
from model_service.monitors.jobs import BACKTEST, PROPOSE_GATE, Backtesting, OfMonitor
from model_service.monitors.outlier_files import listed
from model_service.monitors.plotting import stretches
from model_service.monitors.series import check, unseen_codes
from model_service.monitors.tables import MonitorRow, StreamRow, monitor_or_raise
from model_service.truth_types import definition_of

router = APIRouter(prefix="/fleets/{fleet}/monitors", tags=["Monitors"])

plots = APIRouter(tags=["Monitors"])


def _check(fleet: FleetSnapshot, definition: MonitorDefinition) -> None:
    check(fleet, definition)
    if isinstance(period := definition.reference, ReferencePeriod):
        clock = zone(fleet.settings.timezone)
        if clock.instant(period.first) >= clock.instant(period.last, day_end=True):
            raise Problem("reference: `from` must be before `to`.")


def _check_train(fleet: FleetSnapshot, train: str) -> None:
    if not any(train in held.trains for held in fleet.holdings.values()):
        raise Problem(f"The fleet has no train {quoted(train)}.", 404)


def _run_again(session: Session, fleet: str) -> JobRow:
    return enqueue(session, WATCH, NoArguments(), fleet=fleet)


@router.put("/{monitor}")
def put_monitor(fleet: Name, monitor: Name, definition: MonitorDefinition) -> Monitor:
    """Make it, or replace its definition. It covers the data already stored and all that follows."""
    _check(snapshot(fleet), definition)
    settings = definition.model_dump(mode="json")
    with writing() as session:
        row = tables.find_monitor(session, fleet, monitor)
        if row is None:
            session.add(row := MonitorRow(fleet=fleet, name=monitor, settings=settings))
        elif row.settings != settings:
            tables.forget_streams(session, row)
            row.settings, row.revision = settings, row.revision + 1
        return row.public(_run_again(session, fleet).id)


@router.get("", **page_of(Monitor))
def list_monitors(fleet: Name, page: Paged) -> Response:
    snapshot(fleet)
    with reading() as session:
        return page.of_items([row.public() for row in tables.monitors_of(session, fleet)], Monitor)


@router.get("/{monitor}")
def get_monitor(fleet: Name, monitor: Name) -> Monitor:
    with reading() as session:
        return monitor_or_raise(session, fleet, monitor).public()


@router.delete("/{monitor}", status_code=204)
def delete_monitor(fleet: Name, monitor: Name) -> None:
    """With its outliers, and the alerts that nobody has dealt with."""
    with writing() as session:
        tables.delete_monitor(session, monitor_or_raise(session, fleet, monitor))


@router.get("/{monitor}/trains", **page_of(MonitoredTrain))
def list_monitored_trains(fleet: Name, monitor: Name, page: Paged, train: Word | None = None) -> Response:
    """Whether each train is watched, and what was chosen from its reference."""
    from model_service.monitors.describing import described  # Loads Numba, which no other route needs.

    records = snapshot(fleet)
    with reading() as session:
        row = monitor_or_raise(session, fleet, monitor)
        theirs = select(StreamRow).where(StreamRow.monitor == row.id).order_by(col(StreamRow.since))
        latest = {
            one.train: one
            for one in session.exec(theirs.where(StreamRow.train == train) if train else theirs)
        }
    trains = {one for kind in ("trains", "logs", "telemetry") for one in records.holdings[kind].trains}
    definition = row.definition
    shown = [
        described(records, definition, one, latest.get(one)) for one in sorted(trains) if train in (None, one)
    ]
    for code in unseen_codes(records, definition):
        for one in shown:
            one.notes.append(f"No train has ever logged the code {quoted(code)}; check its spelling.")
    return page.of_items(shown, MonitoredTrain)


@router.get("/{monitor}/outliers", **page_of(Outlier, bulk=True))
def list_outliers(
    fleet: Name, monitor: Name, page: Paged, period: InPeriod, train: Word | None = None
) -> Response:
    """Each reading that was ever an outlier, by train and time."""
    clock = zone(snapshot(fleet).settings.timezone)
    with reading() as session:
        row = monitor_or_raise(session, fleet, monitor)
        theirs = select(StreamRow.train, StreamRow.file, StreamRow.outliers).where(
            StreamRow.monitor == row.id
        )
        theirs = theirs.where(StreamRow.train == train) if train else theirs
        files = session.exec(theirs.order_by(StreamRow.train, col(StreamRow.since))).all()
    first, last = period.bounds
    times = (
        (clock.instant(first), clock.instant(last, day_end=True) + 1) if period.first or period.last else None
    )
    return page.of_rows(partial(listed, files, row.definition.variables, clock, times))


@router.post("/{monitor}/resets", status_code=202)
def reset_reference(fleet: Name, monitor: Name, reset: Reset) -> Job:
    """After maintenance: end the train's alert, and take its readings from then on as the new reference."""
    _check_train(records := snapshot(fleet), reset.train)
    moment = zone(records.settings.timezone).instant(reset.time)
    if utc(moment) > now() + timedelta(days=1):
        raise Problem("time: this lies in the future. Reset the reference once the maintenance is done.")
    with writing() as session:
        row = monitor_or_raise(session, fleet, monitor)
        row.resets = row.resets | {reset.train: sorted({*row.resets.get(reset.train, []), moment})}
        return _run_again(session, fleet).public()


@router.get("/{monitor}/resets", **page_of(Reset))
def list_resets(fleet: Name, monitor: Name, page: Paged) -> Response:
    clock = zone(snapshot(fleet).settings.timezone)
    with reading() as session:
        resets = sorted(monitor_or_raise(session, fleet, monitor).resets.items())
    return page.of_items(
        [Reset(train=train, time=clock.time(at)) for train, times in resets for at in times], Reset
    )


@router.delete("/{monitor}/resets", status_code=202)
def undo_reset(fleet: Name, monitor: Name, train: Word) -> Job:
    """Take back the train's latest reset."""
    with writing() as session:
        row = monitor_or_raise(session, fleet, monitor)
        if not row.resets.get(train):
            raise Problem(f"The train {quoted(train)} has no reset.", 404)
        row.resets = row.resets | {train: row.resets[train][:-1]}
        return _run_again(session, fleet).public()


@router.post("/{monitor}/backtest", status_code=202)
def backtest_monitor(fleet: Name, monitor: Name, request: BacktestRequest) -> Job:
    """Try other parameters on the stored history, changing nothing.

    The job's result is `{rows, failures_known}`, with a row for each combination.
    """
    records = snapshot(fleet)
    if request.failure_type:
        definition_of(fleet, request.failure_type)
    for train in request.trains or ():
        _check_train(records, train)
    with reading() as session:
        row = monitor_or_raise(session, fleet, monitor)
    cells = _cells(records, row.definition, request)
    asked = Backtesting(definition=row.definition, resets=row.resets, request=request, cells=cells)
    with writing() as session:
        return enqueue(session, BACKTEST, asked, fleet=fleet).public()


def _cells(
    fleet: FleetSnapshot, definition: MonitorDefinition, request: BacktestRequest
) -> list[dict[str, Any]]:
    if (size := len(request.variants) * prod(map(len, request.grid.values()))) > MOST_CELLS:
        raise Problem(f"That makes {size:,} combinations, and a back-test takes {MOST_CELLS} at most.")
    cells = [
        variant | dict(zip(request.grid, values, strict=True))
        for variant in request.variants
        for values in product(*request.grid.values())
    ]
    for cell in cells:
        try:
            _check(fleet, definition.but(cell))
        except ValidationError as error:
            raise Problem(
                f"With {to_json(cell).decode()[:300]}: {causes(error.errors())}. "
                "Settings that belong together go into `variants`."
            ) from None
    return cells


@router.post("/{monitor}/gate-proposals", status_code=202)
def propose_gate(fleet: Name, monitor: Name) -> Job:
    """Find the operating states in which its variables are calmest. The result is `{proposals, message}`."""
    with writing() as session:
        row = monitor_or_raise(session, fleet, monitor)
        return enqueue(
            session, PROPOSE_GATE, OfMonitor(definition=row.definition, resets={}), fleet=fleet
        ).public()


@plots.get("/fleets/{fleet}/series", **page_of(Stretch, bulk=True))
def plot_series(
    fleet: Name,
    train: Word,
    variable: Annotated[Word, Query(description="Named as in a monitor.")],
    page: Paged,
    period: InPeriod,
    points: Annotated[
        int, Query(ge=1, le=10_000, description="More readings are grouped into so many.")
    ] = 1000,
) -> Response:
    """One train's readings of a variable for a plot, with its outliers."""
    records = snapshot(fleet)
    _check_train(records, train)
    check(records, MonitorDefinition(variables=[variable]))
    with reading() as session:
        theirs = select(MonitorRow, StreamRow.file).join(StreamRow)
        files = session.exec(theirs.where(MonitorRow.fleet == fleet, StreamRow.train == train)).all()
    return page.of_table(stretches(records, train, variable, period, points, files))
