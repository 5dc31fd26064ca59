from fastapi import APIRouter, Response

from gt_service.days.validity import train_days
from infra.api.base import Name, Word
from infra.api.truth import DayPage, TrainDay
from infra.fleet_data import snapshot
from infra.messages.truth import DaysQuestion
from infra.web.arrow import arrow_response
from infra.web.lists import InPeriod, Paged, page_of

router = APIRouter(tags=["Ground truth"])
internal = APIRouter()


@router.get("/fleets/{fleet}/days", **page_of(TrainDay, DayPage, bulk=True))
def list_days(fleet: Name, page: Paged, period: InPeriod, train: Word | None = None) -> Response:
    """Each train's days: which have a risk, and which a model may learn from."""
    held = snapshot(fleet)
    days = train_days(
        held, DaysQuestion(trains=None if train is None else [train], first=period.first, last=period.last)
    )
    return page.of_table(
        days.select(list(TrainDay.model_fields)), silent_days="normal" if held.silent_is_normal else "missing"
    )


@internal.post("/fleets/{fleet}/days")
def days_as_arrow(fleet: str, question: DaysQuestion) -> Response:
    return arrow_response(train_days(snapshot(fleet), question))
