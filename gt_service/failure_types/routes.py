from typing import Annotated

from fastapi import APIRouter, Body, Response
from sqlmodel import col, delete, select

from gt_service.cases.truth import ground_truth
from gt_service.failure_types.classifier import pinned
from gt_service.failure_types.preview import preview
from gt_service.tables import DecisionRow, FailureTypeRow, failure_type_or_raise
from infra.api.base import Name
from infra.api.jobs import Job
from infra.api.truth import FailureType, FailureTypeDefinition, Preview
from infra.database import reading, writing
from infra.errors import Problem, quoted
from infra.fleet_data import snapshot
from infra.jobs.queue import announce, enqueue
from infra.messages.jobs import FORGET_TYPE, RESCORE, OfFailureType
from infra.messages.truth import TruthQuestion
from infra.spelling import squeezed
from infra.web.app import READ
from infra.web.caller import Caller, CallerOfRequest
from infra.web.lists import Paged, page_of

router = APIRouter(prefix="/fleets/{fleet}/failure-types", tags=["Ground truth"])
internal = APIRouter()


def _checked(definition: FailureTypeDefinition, caller: Caller) -> FailureTypeDefinition:
    for word in (*definition.keywords, *definition.exclude_keywords, *definition.components):
        if not squeezed(word):
            raise Problem(
                f"{quoted(word)} has no letter or digit, so it can match nothing. `{{}}` takes every record."
            )
    if definition.classifier is None:
        return definition
    if not caller.reaches(classifier=definition.classifier.name):
        raise Problem(f"This key is limited, and does not reach {quoted(definition.classifier.name)}.", 403)
    return definition.model_copy(update={"classifier": pinned(definition.classifier)})


@router.put("/{type}")
def put_failure_type(
    fleet: Name, type: Name, definition: FailureTypeDefinition, caller: CallerOfRequest
) -> FailureType:
    """Make a failure type, or replace its definition.

    A model keeps the definition that it was trained with.
    """
    snapshot(fleet)
    row = FailureTypeRow(fleet=fleet, name=type, chosen=_checked(definition, caller).model_dump(mode="json"))
    with writing() as session:
        if session.get(FailureTypeRow, (fleet, type)):
            # Forecasts follow the present definition.
            announce(session, RESCORE, fleet)
        return session.merge(row).public()


@router.get("", **page_of(FailureType))
def list_failure_types(fleet: Name, page: Paged) -> Response:
    snapshot(fleet)
    with reading() as session:
        rows = session.exec(
            select(FailureTypeRow).where(FailureTypeRow.fleet == fleet).order_by(FailureTypeRow.name)
        )
        return page.of_items([row.public() for row in rows], FailureType)


@router.get("/{type}")
def get_failure_type(fleet: Name, type: Name) -> FailureType:
    snapshot(fleet)
    with reading() as session:
        return failure_type_or_raise(session, fleet, type).public()


@router.delete("/{type}", status_code=202)
def delete_failure_type(fleet: Name, type: Name) -> Job:
    """Delete the type with its decisions, its models and their predictions."""
    with writing() as session:
        session.delete(failure_type_or_raise(session, fleet, type))
        session.exec(
            delete(DecisionRow).where(col(DecisionRow.fleet) == fleet, col(DecisionRow.failure_type) == type)
        )
        return enqueue(session, FORGET_TYPE, OfFailureType(failure_type=type), fleet=fleet).public()


@router.post("/{type}/preview", openapi_extra=READ)
def preview_failure_type(
    fleet: Name,
    type: Name,
    caller: CallerOfRequest,
    definition: Annotated[FailureTypeDefinition | None, Body()] = None,
) -> Preview:
    """What the definition in the body would match, or without a body the stored one. Nothing is saved."""
    return preview(
        ground_truth(fleet, type, TruthQuestion(definition=definition and _checked(definition, caller)))
    )


@internal.get("/fleets/{fleet}/failure-types/{type}")
def get_definition(fleet: str, type: str) -> FailureTypeDefinition:
    snapshot(fleet)
    with reading() as session:
        return failure_type_or_raise(session, fleet, type).definition
