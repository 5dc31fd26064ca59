from fastapi import APIRouter

from infra.api.base import Name
from infra.api.fleets import Quality
from ingest_service.fleets.snapshot import current_snapshot
from ingest_service.quality.report import quality

router = APIRouter(tags=["Fleets"])


@router.get("/fleets/{fleet}/quality")
def get_quality(fleet: Name) -> Quality:
    """Coverage and gaps, overdue logs, constant variables, new codes, and train ids that look wrong."""
    return quality(current_snapshot(fleet))
