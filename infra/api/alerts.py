"""Alerts, whatever raised them."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from infra.api.base import Answer

AlertSource = Literal["model", "chronicle", "monitor"]
AlertState = Literal["open", "acknowledged", "closed"]


class Alert(Answer):
    id: int
    train: str
    source: AlertSource
    rule: str = Field(description="The monitor's name.", examples=["air-leak"])
    state: AlertState
    start: datetime = Field(description="The condition's first sign.")
    opened: datetime = Field(description="When the records first showed it, by their own time.")
    end: datetime = Field(description="Its latest sign.")
    closed: datetime | None
    summary: str
    variables: list[str] = Field(description="Those that contributed most, the strongest first.")
