"""Reading the audit log."""

from datetime import UTC, datetime, time

from fastapi import APIRouter, Response
from sqlmodel import col, select

from infra.api.base import Id, Name
from infra.api.keys import AuditEntry
from infra.upkeep.audit import AuditRow
from infra.web.app import ADMIN, ALL_FLEETS
from infra.web.lists import InPeriod, Paged, page_of

router = APIRouter(tags=["Operations"])


@router.get("/audit", openapi_extra=ADMIN | ALL_FLEETS, **page_of(AuditEntry))
def list_changes(
    page: Paged,
    period: InPeriod,
    fleet: Name | None = None,
    classifier: Name | None = None,
    key: Id | None = None,
) -> Response:
    """Every request that changed something or started a job, the latest first. Its days are those of UTC."""
    first, last = period.bounds
    asked = {"fleet": fleet, "classifier": classifier, "key": key}
    entries = (
        select(AuditRow)
        .filter_by(**{name: value for name, value in asked.items() if value})
        .where(
            col(AuditRow.time).between(
                datetime.combine(first, time.min, UTC), datetime.combine(last, time.max, UTC)
            )
        )
        .order_by(col(AuditRow.id).desc())
    )
    return page.of_query(entries, lambda row: AuditEntry(**row.model_dump()), AuditEntry)
