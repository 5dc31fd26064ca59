"""A fleet's records at one moment, as the ingest service hands them out: lists of immutable Parquet files."""

import hashlib
from collections.abc import Collection
from datetime import date
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from infra.api.fleets import FleetSettings, Kind, OrderType, VariableKind
from infra.spelling import squeezed

Slot = Literal["from", "to", "plain"]
"""A variable's value at an event's start, at its end, or without saying which."""
SLOTS: tuple[Slot, ...] = ("from", "to", "plain")
Rollup = Literal["days", "codes", "states", "numbers"]
ODOMETER = "odometer_km"


def variable_key(name: str) -> str:
    """What stands for a user's column in files and in SQL. Case and spacing make no new variable."""
    spelled = "".join(filter(lambda letter: letter not in " _-.", name.casefold())) or name
    return "v" + hashlib.sha256(spelled.encode()).hexdigest()[:12]


class StoredVariable(BaseModel):
    name: str
    kind: VariableKind
    slots: list[Slot]


class Part(BaseModel):
    records: str
    rollups: dict[Rollup, str]
    first_day: date | None
    last_day: date | None
    trains: frozenset[str]


class TrainRecords(BaseModel):
    records: int
    days: int
    first_day: date | None
    last_day: date | None
    covered: tuple[date, date] | None
    version: int
    """With `records`, this changes whenever one of the train's records does."""


class Holdings(BaseModel):
    """The records of one kind."""

    parts: list[Part] = []
    trains: dict[str, TrainRecords] = {}
    variables: dict[str, StoredVariable] = {}
    covered: tuple[date, date] | None = None
    """Outside this period nothing is known: silence there is not health."""
    declared: tuple[date, date] | None = None
    """The part of that which rests on `covers_from` and `covers_to`."""

    def parts_with(self, trains: Collection[str] | None) -> list[Part]:
        return [part for part in self.parts if trains is None or not part.trains.isdisjoint(trains)]

    @cached_property
    def fingerprint(self) -> str:
        named = [part.records for part in self.parts], self.variables, self.covered
        return hashlib.sha256(repr(named).encode()).hexdigest()


class FleetSnapshot(BaseModel):
    name: str
    version: str
    settings: FleetSettings
    holdings: dict[Kind, Holdings]
    order_types: dict[str, OrderType]
    """By squeezed word: those built in, and the fleet's own."""
    share_of_days_with_records: float | None
    silent_is_normal: bool

    @property
    def last_day(self) -> date | None:
        """The last day that logs or telemetry cover."""
        periods = (self.holdings["logs"].covered, self.holdings["telemetry"].covered)
        return max((period[1] for period in periods if period), default=None)

    def order_type(self, word: str | None) -> OrderType:
        return self.order_types.get(squeezed(word or ""), "unknown")
