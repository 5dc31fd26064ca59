"""Alerts, whatever raised them, and the webhooks that tell of them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, HttpUrl

from infra.api.base import Answer, Question

AlertSource = Literal["model", "chronicle", "monitor"]
AlertState = Literal["open", "acknowledged", "closed"]
Outcome = Literal["fault_found", "nothing_found", "ignored"]
Closer = Literal["person", "repair", "failure", "condition", "withdrawn"]
EventType = Literal["alert.opened", "alert.acknowledged", "alert.closed", "ping"]
Note = Annotated[str | None, Field(max_length=2000, pattern=r"^[^\x00]*$")]


class Alert(Answer):
    id: int
    train: str
    source: AlertSource
    rule: str = Field(
        description="The monitor, or the failure type and a model's horizon.", examples=["air-leak"]
    )
    state: AlertState
    start: datetime = Field(description="The condition's first sign.")
    opened: datetime = Field(description="When the records first showed it, by their own time.")
    end: datetime = Field(description="Its latest sign, or when its forecast runs out.")
    closed: datetime | None
    summary: str
    variables: list[str] = Field(description="What contributed most, the strongest first.")
    closed_by: Closer | None
    outcome: Outcome | None
    prevented: bool = Field(description="A repair came while it was open, and before any failure.")
    acknowledged: datetime | None
    handled_by: str | None = Field(description="The name of the key that last acknowledged or closed it.")
    note: str | None
    live: bool = Field(
        description="False for one that was over when it was found, and that nobody has heard of."
    )


class Acknowledgement(Question):
    note: Note = None


class Closing(Question):
    outcome: Outcome
    note: Note = None


class Outcomes(Answer):
    source: AlertSource
    alerts: int = 0
    open: int = Field(0, description="With the acknowledged ones.")
    fault_found: int = 0
    prevented: int = Field(0, description="Of those.")
    nothing_found: int = 0
    ignored: int = 0
    no_outcome: int = Field(0, description="Closed, and nobody has said what came of it.")


class WebhookRequest(Question):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "https://orders.example/railcast"}]})

    url: HttpUrl
    sources: list[AlertSource] = Field(default=["model", "chronicle", "monitor"], min_length=1)
    max_age_days: int = Field(
        30, ge=1, le=36_500, description="An alert whose latest sign is older is history, and is not sent."
    )
    new_secret: bool = Field(False, description="Replace the secret of an existing one.")


class Webhook(Answer):
    name: str
    url: str
    sources: list[AlertSource]
    max_age_days: int
    created: datetime
    pending: int
    secret: str | None = Field(None, description="Shown only when it is made.", examples=["whsec_…"])


class AlertOfFleet(Alert):
    fleet: str


class Ping(Answer):
    fleet: str


class WebhookMessage(Answer):
    type: EventType
    timestamp: datetime
    data: AlertOfFleet | Ping


class Attempt(Answer):
    time: datetime
    status: int | None
    error: str | None


class Delivery(Answer):
    id: int
    message: str = Field(description="Its `webhook-id`, the same in every attempt.")
    type: EventType
    alert: int | None
    state: Literal["pending", "delivered", "failed"]
    created: datetime
    attempts: list[Attempt] = Field(description="The latest 20.")
