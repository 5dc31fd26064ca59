"""Stored records as they are read back.

A time has an offset; a date that came without a time stays a date.
"""

from datetime import date

from pydantic import Field

from infra.api.base import Answer
from infra.api.fleets import Kind, OrderType, Value


class Event(Answer):
    train: str = Field(examples=["185-001"])
    code: str = Field(examples=["8703"])
    start: str = Field(examples=["2024-03-05T04:47:32+01:00"])
    end: str | None
    variables: dict[str, Value] = Field(examples=[{"tank_pressure_from": 8.5, "tank_pressure_to": 10}])


class Reading(Answer):
    train: str
    time: str
    variables: dict[str, Value]


class Report(Answer):
    train: str
    time: str
    id: str | None
    text: str | None = Field(examples=["LZB gestört"])
    component: str | None
    workshop_start: str | None
    workshop_end: str | None
    delayed: bool | None
    columns: dict[str, Value]


class WorkshopOrder(Answer):
    train: str
    start: str
    end: str | None
    id: str | None
    line: str | None
    component: str | None
    activity: str | None
    text: str | None
    cost: float | None
    type: OrderType
    columns: dict[str, Value]


class ConfirmedFailure(Answer):
    train: str
    time: str
    id: str | None
    component: str | None
    columns: dict[str, Value]


class Train(Answer):
    train: str
    aliases: str | None
    in_service_from: date | None
    in_service_to: date | None
    attributes: dict[str, Value] = Field(examples=[{"model": "185.2", "age": 18}])


class Code(Answer):
    code: str
    system: str | None
    subsystem: str | None
    description: str | None
    columns: dict[str, Value]


RECORDS: dict[Kind, type[Answer]] = {
    "logs": Event,
    "telemetry": Reading,
    "reports": Report,
    "workshop-orders": WorkshopOrder,
    "failures": ConfirmedFailure,
    "trains": Train,
    "codes": Code,
}
