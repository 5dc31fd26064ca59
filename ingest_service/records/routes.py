from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from sqlmodel import select

from infra.api.base import Name, Word
from infra.api.fleets import DailyRollup, Kind, Variable, VariableChange
from infra.api.jobs import Job
from infra.api.records import RECORDS
from infra.database import reading, writing
from infra.errors import Problem, quoted
from infra.jobs.queue import enqueue
from infra.messages.fleet import variable_key
from infra.web.lists import InPeriod, Paged, Period, page_of, period_of
from ingest_service.fleets.snapshot import current_snapshot
from ingest_service.kinds import RECORD_KINDS, RecordKind
from ingest_service.records.daily import DailyList
from ingest_service.records.listing import RecordList
from ingest_service.records.tasks import DELETE_TRAIN, SET_KIND, KindChange, TrainDeletion
from ingest_service.tables import VariableRow

router = APIRouter(prefix="/fleets/{fleet}", tags=["Records"])
_WITH_VARIABLES: tuple[Kind, ...] = ("logs", "telemetry", "trains")


async def _train(train: Word | None = None) -> str | None:
    return train


async def _code(code: Word | None = None) -> str | None:
    return code


async def _any() -> None:
    return None


def _lister(kind: RecordKind) -> Callable[..., Response]:
    def list_records(
        fleet: Name,
        page: Paged,
        train: Annotated[str | None, Depends(_train if kind.has_trains else _any)],
        code: Annotated[str | None, Depends(_code if "code" in kind.stored else _any)],
        period: Annotated[Period | None, Depends(period_of if kind.time else _any)],
    ) -> Response:
        """The stored records, merged from all uploads, by train and time."""
        return page.of_rows(
            RecordList(current_snapshot(fleet), kind, train, code, period or Period(None, None)).fetch
        )

    return list_records


for _kind in RECORD_KINDS.values():
    _name = f"list_{_kind.name.replace('-', '_')}"
    router.get(f"/{_kind.name}", name=_name, **page_of(RECORDS[_kind.name], bulk=True))(_lister(_kind))


@router.get("/daily", **page_of(DailyRollup))
def list_daily_rollups(fleet: Name, page: Paged, period: InPeriod, train: Word | None = None) -> Response:
    """Per train and day: counts and durations of codes and states, statistics, uptime and distance."""
    days = DailyList(current_snapshot(fleet), train, period)
    return page.of_slices(len(days), days.build, DailyRollup)


@router.delete("/trains/{train:path}", status_code=202)
def delete_train(fleet: Name, train: Word) -> Job:
    """Remove the train's records of every kind, and all that follows from them."""
    if not any(train in held.trains for held in current_snapshot(fleet).holdings.values()):
        raise Problem(f"The fleet has no records of a train {quoted(train)}.", 404)
    with writing() as session:
        return enqueue(session, DELETE_TRAIN, TrainDeletion(train=train), fleet=fleet).public()


@router.get("/variables", **page_of(Variable))
def list_variables(fleet: Name, page: Paged) -> Response:
    holdings = current_snapshot(fleet).holdings
    with reading() as session:
        rows = session.exec(select(VariableRow).where(VariableRow.fleet == fleet)).all()
    found = [Variable.model_validate(row, from_attributes=True) for row in rows]
    held = [
        one
        for one in found
        if one.source in _WITH_VARIABLES and variable_key(one.name) in holdings[one.source].variables
    ]
    return page.of_items(sorted(held, key=lambda one: (one.source, one.name)), Variable)


@router.put("/variables/{variable:path}", status_code=202)
def set_variable_kind(
    fleet: Name,
    variable: Word,
    change: VariableChange,
    source: Literal["logs", "telemetry", "trains"] | None = None,
) -> Job:
    """Set a variable's kind, wherever it occurs.

    With `source`, only there, and also before its first upload.
    """
    holdings = current_snapshot(fleet).holdings
    sources: list[Kind] = (
        [source]
        if source
        else [one for one in _WITH_VARIABLES if variable_key(variable) in holdings[one].variables]
    )
    if not sources:
        raise Problem(
            f"The fleet has no variable {quoted(variable)}. To declare one in advance, pass `source`.", 404
        )
    with writing() as session:
        return enqueue(
            session, SET_KIND, KindChange(variable=variable, sources=sources, kind=change.kind), fleet=fleet
        ).public()
