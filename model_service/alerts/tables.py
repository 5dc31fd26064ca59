from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import JSON, Index
from sqlmodel import Field, SQLModel

from infra.api.alerts import Alert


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

    def public(self, timezone: ZoneInfo) -> Alert:
        shown = {name: getattr(self, name) for name in Alert.model_fields}
        return Alert(
            **{
                name: one.astimezone(timezone) if isinstance(one, datetime) else one
                for name, one in shown.items()
            }
        )
