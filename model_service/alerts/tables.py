import uuid
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import JSON, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from infra.api.alerts import Alert, Delivery
from infra.database import now


class AlertRow(SQLModel, table=True):
    __tablename__ = "alert"
    __table_args__ = (
        Index("ix_alert_rule", "fleet", "source", "rule", "train", "end"),
        Index("ix_alert_opened", "fleet", "opened"),
        {"sqlite_autoincrement": True},
    )

    id: int = Field(default=None, primary_key=True)
    fleet: str
    source: str
    rule: str
    train: str
    state: str
    start: datetime
    opened: datetime
    end: datetime
    closed: datetime | None
    summary: str
    variables: list[str] = Field(sa_type=JSON)
    closed_by: str | None = None
    outcome: str | None = None
    prevented: bool = False
    acknowledged: datetime | None = None
    handled_by: str | None = None
    note: str | None = None
    live: bool = False
    """Someone may know of it, so it is never deleted."""

    @classmethod
    def unsaid(cls, fleet: str, source: str, rule: str, train: str) -> "AlertRow":
        """A new one, before its episode has filled it in."""
        times: dict[str, Any] = dict.fromkeys(("start", "opened", "end", "closed"), now())
        return cls(
            fleet=fleet, source=source, rule=rule, train=train, state="", summary="", variables=[], **times
        )

    def public(self, timezone: ZoneInfo) -> Alert:
        shown = {name: getattr(self, name) for name in Alert.model_fields}
        return Alert(
            **{
                name: one.astimezone(timezone) if isinstance(one, datetime) else one
                for name, one in shown.items()
            }
        )


class WebhookRow(SQLModel, table=True):
    __tablename__ = "webhook"
    __table_args__ = (UniqueConstraint("fleet", "name"), {"sqlite_autoincrement": True})

    id: int = Field(default=None, primary_key=True)
    fleet: str
    name: str
    url: str
    secret: str
    sources: list[str] = Field(sa_type=JSON)
    max_age_days: int
    created: datetime = Field(default_factory=now)
    failures: int = 0
    """In a row."""
    not_before: datetime = Field(default_factory=now)


class DeliveryRow(SQLModel, table=True):
    """The outbox. A row is written in the transaction that changes its alert."""

    __tablename__ = "delivery"
    __table_args__ = (Index("ix_delivery_state", "state", "webhook"), {"sqlite_autoincrement": True})

    id: int = Field(default=None, primary_key=True)
    webhook: int = Field(foreign_key="webhook.id", ondelete="CASCADE", index=True)
    alert: int | None = Field(foreign_key="alert.id", ondelete="CASCADE", index=True)
    message: str = Field(default_factory=lambda: f"msg_{uuid.uuid4().hex}")
    type: str
    body: str
    state: str = "pending"
    created: datetime = Field(default_factory=now)
    attempts: list[dict[str, Any]] = Field(default_factory=list, sa_type=JSON)

    def public(self) -> Delivery:
        return Delivery.model_validate(self, from_attributes=True)
