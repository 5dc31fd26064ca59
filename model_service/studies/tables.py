from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, Session, SQLModel, col, select

from infra.api.studies import RankedResult
from infra.database import now
from infra.errors import Problem
from infra.jobs import queue


class StudyRow(SQLModel, table=True):
    __tablename__ = "study"

    id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    """Its job's."""
    fleet: str = Field(index=True)
    failure_type: str
    settings: dict[str, Any] = Field(sa_type=JSON)
    cells: int = 0
    ranked_by: str = "roc_auc"
    notes: list[str] = Field(default_factory=list, sa_type=JSON)
    finished: bool = False
    created: datetime = Field(default_factory=now)


class CellRow(SQLModel, table=True):
    __tablename__ = "study_cell"

    study: int = Field(primary_key=True, foreign_key="study.id", ondelete="CASCADE")
    number: int = Field(primary_key=True)
    results: list[dict[str, Any]] = Field(sa_type=JSON)


def study_or_raise(session: Session, fleet: str, study: int) -> StudyRow:
    row = session.get(StudyRow, study)
    if row is None or row.fleet != fleet:
        raise Problem(f"The fleet has no study {study}. GET /v1/fleets/{fleet}/studies lists them.", 404)
    return row


def studies_of(session: Session, fleet: str) -> list[StudyRow]:
    return list(session.exec(select(StudyRow).filter_by(fleet=fleet).order_by(col(StudyRow.id).desc())))


def ranked(session: Session, study: StudyRow) -> tuple[list[RankedResult], int]:
    """The results so far, and the number of cells that gave them."""
    cells = session.exec(select(CellRow).filter_by(study=study.id).order_by(col(CellRow.number))).all()
    results = [one for cell in cells for one in cell.results]
    results.sort(key=lambda one: (one[study.ranked_by] is None, -(one[study.ranked_by] or 0)))
    return [RankedResult(rank=rank, **one) for rank, one in enumerate(results, 1)], len(cells)


def delete_study(session: Session, study: StudyRow) -> None:
    queue.cancel(session, study.id)
    session.delete(study)
