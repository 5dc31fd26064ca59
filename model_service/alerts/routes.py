from collections import Counter
from typing import Annotated, get_args
from zoneinfo import ZoneInfo

import sqlalchemy
from fastapi import APIRouter, Body, Query, Response
from sqlmodel import Session, col, func, select

from infra.api.alerts import Acknowledgement, Alert, AlertSource, AlertState, Closing, Outcomes
from infra.api.base import Id, Name, Word
from infra.clock import utc, zone
from infra.database import glance, now, reading, writing
from infra.errors import Problem
from infra.fleet_data import snapshot
from infra.web.caller import CallerOfRequest
from infra.web.lists import InPeriod, Paged, page_of
from model_service.alerts.outbox import Outbox
from model_service.alerts.tables import AlertRow

router = APIRouter(prefix="/fleets/{fleet}/alerts", tags=["Alerts"])


@router.get("", **page_of(Alert))
def list_alerts(
    fleet: Name,
    page: Paged,
    period: InPeriod,
    state: Annotated[list[AlertState] | None, Query()] = None,
    train: Word | None = None,
    source: AlertSource | None = None,
    rule: Word | None = None,
) -> Response:
    """The latest first.

    `from` and `to` take those that touch the period. To hear of changes, set a webhook.
    """
    timezone = snapshot(fleet).settings.timezone
    asked = {"fleet": fleet, "train": train, "source": source, "rule": rule}
    theirs = select(AlertRow).filter_by(**{name: value for name, value in asked.items() if value})
    if state:
        theirs = theirs.where(col(AlertRow.state).in_(state))
    if period.first:
        theirs = theirs.where(AlertRow.end >= utc(zone(timezone).instant(period.first)))
    if period.last:
        theirs = theirs.where(AlertRow.start <= utc(zone(timezone).instant(period.last, day_end=True)))

    ordered = theirs.order_by(
        col(AlertRow.opened).desc(), col(AlertRow.start).desc(), AlertRow.train, col(AlertRow.id)
    )
    return page.of_query(ordered, lambda row: row.public(ZoneInfo(timezone)), Alert)


@router.get("/outcomes", **page_of(Outcomes))
def count_outcomes(
    fleet: Name,
    page: Paged,
    live: Annotated[bool, Query(description="Leave out those found in the history.")] = False,
) -> Response:
    """What came of each source's alerts."""
    snapshot(fleet)
    kinds = col(AlertRow.source), col(AlertRow.closed_by), col(AlertRow.outcome), col(AlertRow.prevented)
    counted = sqlalchemy.select(*kinds, func.count()).where(col(AlertRow.fleet) == fleet).group_by(*kinds)
    counts = {source: Counter[str]() for source in get_args(AlertSource)}
    for source, closed_by, outcome, prevented, count in glance(
        counted.where(col(AlertRow.live)) if live else counted
    ):
        fate = outcome or ("no_outcome" if closed_by else "open")
        counts[source].update({"alerts": count, fate: count, "prevented": count * prevented})
    return page.of_items([Outcomes(source=source, **own) for source, own in counts.items()], Outcomes)


def _alert_or_raise(session: Session, fleet: str, alert: int) -> AlertRow:
    row = session.get(AlertRow, alert)
    if row is None or row.fleet != fleet:
        raise Problem(f"The fleet has no alert {alert}.", 404)
    return row


@router.get("/{alert}")
def get_alert(fleet: Name, alert: Id) -> Alert:
    timezone = ZoneInfo(snapshot(fleet).settings.timezone)
    with reading() as session:
        return _alert_or_raise(session, fleet, alert).public(timezone)


@router.post("/{alert}/acknowledge")
def acknowledge_alert(
    fleet: Name, alert: Id, caller: CallerOfRequest, said: Annotated[Acknowledgement | None, Body()] = None
) -> Alert:
    """Say that someone is seeing to it."""
    timezone = snapshot(fleet).settings.timezone
    with writing() as session:
        row = _alert_or_raise(session, fleet, alert)
        if row.state == "closed":
            raise Problem("The alert is closed already.", 409)
        row.handled_by, row.note = caller.name, (said and said.note) or row.note
        if row.state == "open":
            row.state, row.acknowledged = "acknowledged", now()
            Outbox(session, fleet, timezone).changed(row, "alert.acknowledged")
        return row.public(ZoneInfo(timezone))


@router.post("/{alert}/close")
def close_alert(fleet: Name, alert: Id, caller: CallerOfRequest, said: Closing) -> Alert:
    """It stays closed however long its condition lasts.

    On a closed one, this records the outcome; it then counts as `live`, and as closed by a person.
    """
    timezone = snapshot(fleet).settings.timezone
    with writing() as session:
        row = _alert_or_raise(session, fleet, alert)
        row.state, row.closed, row.closed_by, row.outcome = (
            "closed",
            row.closed or now(),
            "person",
            said.outcome,
        )
        row.handled_by, row.note, row.live = caller.name, said.note or row.note, True
        row.prevented &= said.outcome == "fault_found"
        Outbox(session, fleet, timezone).changed(row, "alert.closed")
        return row.public(ZoneInfo(timezone))
