from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response
from sqlmodel import col, func, select

from infra.api.alerts import Alert, AlertSource, AlertState
from infra.api.base import Name, Word
from infra.clock import utc, zone
from infra.database import reading
from infra.fleet_data import snapshot
from infra.web.lists import InPeriod, Paged, page_of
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
    """The latest first. `from` and `to` take those that touch the period."""
    timezone = snapshot(fleet).settings.timezone
    asked = {"fleet": fleet, "train": train, "source": source, "rule": rule}
    theirs = select(AlertRow).filter_by(**{name: value for name, value in asked.items() if value})
    if state:
        theirs = theirs.where(col(AlertRow.state).in_(state))
    if period.first:
        theirs = theirs.where(AlertRow.end >= utc(zone(timezone).instant(period.first)))
    if period.last:
        theirs = theirs.where(AlertRow.start <= utc(zone(timezone).instant(period.last, day_end=True)))

    def build(start: int, stop: int) -> list[Alert]:
        ordered = theirs.order_by(
            col(AlertRow.opened).desc(), col(AlertRow.start).desc(), AlertRow.train, col(AlertRow.id)
        )
        with reading() as session:
            return [row.public(ZoneInfo(timezone)) for row in session.exec(ordered.slice(start, stop))]

    with reading() as session:
        total = session.exec(select(func.count()).select_from(theirs.subquery())).one()
    return page.of_slices(total, build, Alert)
