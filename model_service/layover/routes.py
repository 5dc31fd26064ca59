from fastapi import APIRouter
from sqlmodel import select

from infra.api.base import Name
from infra.api.layover import Advice, Call
from infra.database import reading
from infra.fleet_data import snapshot
from infra.web.app import READ
from model_service.tables import ModelDetails, ModelRow

router = APIRouter(tags=["Layover advice"])


@router.post("/fleets/{fleet}/failure-types/{type}/layover-advice", openapi_extra=READ)
def layover_advice(fleet: Name, type: Name, call: Call) -> Advice:
    """How likely the workshop is to find nothing, from the active model of the task `layover`."""
    from model_service.layover.advising import advise  # Loads the numeric libraries, which few routes need.

    with reading() as session:
        theirs = ModelRow.fleet == fleet, ModelRow.failure_type == type, ModelRow.task == "layover"
        active = session.exec(
            select(ModelRow, ModelDetails).join(ModelDetails).where(*theirs, ModelRow.active)
        ).first()
    return advise(snapshot(fleet), type, call, active)
