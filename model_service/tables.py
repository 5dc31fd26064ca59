from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, Session, SQLModel, col, select

from infra import store
from infra.api.models import Model, ModelRequest, Schedule
from infra.database import now
from infra.errors import Problem
from model_service.alerts.life import withdraw


class ModelRow(SQLModel, table=True):
    """What every reading of predictions needs. The rest stands apart, in `ModelDetails`."""

    __tablename__ = "model"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    fleet: str = Field(index=True)
    failure_type: str
    task: str
    horizon_days: int
    verdict: str
    active: bool = False
    activated: list[tuple[str, bool]] = Field(default_factory=list, sa_type=JSON)
    """When it became active or stopped being so, for reading what was issued at an earlier time."""
    phrases_file: str
    sheets: dict[str, str] = Field(sa_type=JSON)
    """The files of its present predictions, by shard."""
    last_day: int
    """The fleet's, when it last scored."""
    created: datetime = Field(default_factory=now)

    @property
    def rule(self) -> str:
        """Its alerts' rule, which the next active model carries on."""
        return f"{self.failure_type}, {self.horizon_days} d"

    def was_active(self, moment: datetime) -> bool:
        return next(
            (state for when, state in reversed(self.activated) if datetime.fromisoformat(when) <= moment),
            False,
        )


class ModelDetails(SQLModel, table=True):
    __tablename__ = "model_details"

    model: int = Field(primary_key=True, foreign_key="model.id", ondelete="CASCADE")
    file: str
    described: dict[str, Any] = Field(sa_type=JSON)
    threshold: float | None
    scored: dict[str, Any] = Field(sa_type=JSON)
    """A `Seen`: the state of the inputs that its predictions rest on."""
    schedule: str | None = None

    @property
    def settings(self) -> ModelRequest:
        return ModelRequest.model_validate(self.described["settings"])

    def public(self, row: ModelRow) -> Model:
        return Model(
            **self.described, threshold=self.threshold, **row.model_dump(include=set(Model.model_fields))
        )


class SupersededSheet(SQLModel, table=True):
    """Predictions that later ones replaced or removed."""

    __tablename__ = "superseded_sheet"

    id: int = Field(default=None, primary_key=True)
    model: int = Field(foreign_key="model.id", ondelete="CASCADE", index=True)
    file: str
    superseded: datetime


class ScheduleRow(SQLModel, table=True):
    __tablename__ = "schedule"

    fleet: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    settings: dict[str, Any] = Field(sa_type=JSON)
    next_run: datetime = Field(index=True)
    last_job: int | None = None

    def public(self) -> Schedule:
        return Schedule.model_validate(self, from_attributes=True)


def model_or_raise(session: Session, fleet: str, model: int) -> ModelRow:
    row = session.get(ModelRow, model)
    if row is None or row.fleet != fleet:
        raise Problem(f"The fleet has no model {model}. GET /v1/fleets/{fleet}/models lists them.", 404)
    return row


def predictor_or_raise(session: Session, fleet: str, model: int) -> ModelRow:
    if (row := model_or_raise(session, fleet, model)).task != "failure":
        raise Problem(f"Model {model} gives layover advice, not daily risks or alerts.", 409)
    return row


def rivals(session: Session, fleet: str, failure_type: str, task: str, horizon_days: int) -> list[ModelRow]:
    """The models of which one is active, the oldest first."""
    same = (
        ModelRow.fleet == fleet,
        ModelRow.failure_type == failure_type,
        ModelRow.task == task,
    )
    rows = session.exec(select(ModelRow).where(*same).order_by(col(ModelRow.id)))
    return [row for row in rows if task == "layover" or row.horizon_days == horizon_days]


def activate(session: Session, model: ModelRow) -> None:
    moment = now().isoformat()
    for row in rivals(session, model.fleet, model.failure_type, model.task, model.horizon_days):
        if row.active != (row.id == model.id):
            row.active = row.id == model.id
            row.activated = [*row.activated, (moment, row.active)]


def delete_model(session: Session, row: ModelRow) -> None:
    superseded = session.exec(select(SupersededSheet.file).where(SupersededSheet.model == row.id)).all()
    store.discard(
        session,
        [session.get_one(ModelDetails, row.id).file, row.phrases_file, *row.sheets.values(), *superseded],
    )
    if row.active and row.task == "failure":
        withdraw(session, row.fleet, "model", row.rule)
    session.delete(row)
