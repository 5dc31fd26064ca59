from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, Session, SQLModel, col, select

from gt_service.cases.settling import Decided
from infra.api.truth import Decision, FailureType, FailureTypeDefinition
from infra.database import now
from infra.errors import Problem, quoted


class FailureTypeRow(SQLModel, table=True):
    __tablename__ = "failure_type"

    fleet: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    chosen: dict[str, Any] = Field(sa_type=JSON)

    @property
    def definition(self) -> FailureTypeDefinition:
        return FailureTypeDefinition.model_validate(self.chosen)

    def public(self) -> FailureType:
        return FailureType(name=self.name, **self.chosen)


class DecisionRow(SQLModel, table=True):
    __tablename__ = "decision"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    fleet: str = Field(index=True)
    failure_type: str
    action: str
    train: str
    case_day: date
    record_keys: list[str] = Field(sa_type=JSON)
    day: date
    kind: str
    note: str | None
    decided_by: str
    decided: datetime = Field(default_factory=now)

    def public(self) -> Decision:
        return Decision.model_validate(self, from_attributes=True)


def failure_type_or_raise(session: Session, fleet: str, name: str) -> FailureTypeRow:
    row = session.get(FailureTypeRow, (fleet, name))
    if row is None:
        raise Problem(
            f"The fleet has no failure type {quoted(name)}. Make it with PUT "
            f"/v1/fleets/{fleet}/failure-types/{name}.",
            404,
        )
    return row


def decisions_of(session: Session, fleet: str, failure_type: str) -> list[Decided]:
    theirs = select(DecisionRow).where(DecisionRow.fleet == fleet, DecisionRow.failure_type == failure_type)
    return [
        Decided(row.public(), frozenset(row.record_keys))
        for row in session.exec(theirs.order_by(col(DecisionRow.id)))
    ]
