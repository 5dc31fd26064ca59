from typing import Annotated

import pyarrow as pa
import pyarrow.compute as pc
from fastapi import APIRouter, Body, Response
from sqlmodel import Session, col, select

from infra.api.base import Name
from infra.api.fleets import Fleet, FleetSettings
from infra.api.jobs import Job
from infra.database import reading, writing
from infra.errors import Problem, quoted
from infra.jobs.queue import NoArguments, cancel_all, enqueue
from infra.messages.jobs import FORGET_MODELS, FORGET_RECORDS, FORGET_TRUTH
from infra.web.caller import CallerOfRequest
from infra.web.lists import Paged, page_of
from ingest_service.fleets.snapshot import current_snapshot
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records.editing import announce_change
from ingest_service.tables import FleetRow, PartRow, fleet_or_raise

router = APIRouter(tags=["Fleets"])
internal = APIRouter()


def _check_pattern(pattern: str) -> None:
    try:
        pc.match_substring_regex(pa.array([""]), f"^(?:{pattern})$")
    except pa.ArrowInvalid as error:
        raise Problem(
            f"train_pattern: {quoted(pattern)} is not a regular expression in RE2's syntax ({error})."
        ) from None


def _has_times(session: Session, fleet: str) -> bool:
    timed = [kind.name for kind in RECORD_KINDS.values() if kind.time]
    return (
        session.exec(select(PartRow.id).where(PartRow.fleet == fleet, col(PartRow.kind).in_(timed))).first()
        is not None
    )


@router.put("/fleets/{fleet}")
def put_fleet(fleet: Name, settings: Annotated[FleetSettings | None, Body()] = None) -> Fleet:
    """Make a fleet, or change its settings. `unknown_trains` and `train_pattern` apply to later uploads."""
    changes = settings.model_dump(exclude_unset=True) if settings else {}
    if changes.get("train_pattern"):
        _check_pattern(changes["train_pattern"])
    with writing() as session:
        row = session.get(FleetRow, fleet)
        if row is None:
            session.add(row := FleetRow(name=fleet, chosen=changes))
        elif row.deleting:
            raise Problem(
                f"The fleet {quoted(fleet)} is being deleted. Wait for that job, then make it anew.", 409
            )
        elif (zone := row.settings.timezone) != changes.get("timezone", zone) and _has_times(session, fleet):
            raise Problem(
                f"The fleet's records were read in {zone}, and another zone would shift them. Withdraw its "
                "uploads first, or make a new fleet. For a single file in another zone, pass `timezone` "
                "with the upload.",
                409,
            )
        elif row.chosen | changes != row.chosen:
            row.chosen = row.chosen | changes
            announce_change(session, row)
        return row.public()


@router.get("/fleets", **page_of(Fleet))
def list_fleets(caller: CallerOfRequest, page: Paged) -> Response:
    with reading() as session:
        rows = session.exec(select(FleetRow).where(~col(FleetRow.deleting)).order_by(FleetRow.name)).all()
    return page.of_items([row.public() for row in rows if caller.reaches(fleet=row.name)], Fleet)


@router.get("/fleets/{fleet}")
def get_fleet(fleet: Name) -> Fleet:
    with reading() as session:
        return fleet_or_raise(session, fleet).public()


@router.delete("/fleets/{fleet}", status_code=202)
def delete_fleet(fleet: Name) -> Job:
    """Delete the fleet with its records, ground truth, models and predictions."""
    with writing() as session:
        row = session.get(FleetRow, fleet) or fleet_or_raise(session, fleet)
        row.deleting = True
        cancel_all(session, fleet=fleet)
        jobs = [
            enqueue(session, kind, NoArguments(), fleet=fleet)
            for kind in (FORGET_MODELS, FORGET_TRUTH, FORGET_RECORDS)
        ]
        return jobs[-1].public()


@internal.get("/fleets/{fleet}")
def get_snapshot(fleet: str, unless: str | None = None) -> Response:
    snapshot = current_snapshot(fleet)
    return Response(status_code=204) if snapshot.version == unless else Response(snapshot.model_dump_json())
