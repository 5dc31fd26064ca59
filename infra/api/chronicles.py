"""Chronicles: timed patterns of events before a failure, and the forecasts that they give."""

import math
from datetime import date, datetime
from itertools import product
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from infra.api.base import Answer, Day, Page, Question, Word

Hours = Annotated[float, Field(ge=0, le=24 * 365)]
Chatter = Annotated[
    float, Field(ge=0, le=1440, description="A code that repeats within this many minutes is one event.")
]


class MiningRequest(Question):
    model_config = ConfigDict(json_schema_extra={"examples": [{"lookback_days": 14}]})

    min_support: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The share of failures that a pattern must precede; chosen unless given.",
    )
    lookback_days: float = Field(14, gt=0, le=365)
    intervals: Literal["robust", "min_max"] = Field("robust", description="`min_max` is the paper's.")
    selection: Literal["predictive", "all"] = Field(
        "predictive", description="`all` is the paper's: every closed pattern, up to 1,000."
    )
    test_share: float = Field(0.3, ge=0, le=0.8, description="The latest failures, kept back for the test.")
    max_events: int | None = Field(None, ge=1, le=50, description="In one pattern.")
    chatter_minutes: Chatter = 10
    sensors: bool = Field(True, description="Also make events of unusually high and low daily means.")
    max_seconds: float = Field(120, gt=0, le=3600)
    max_memory_mb: float = Field(1000, ge=1, le=16_000)

    @model_validator(mode="after")
    def _can_be_tested(self) -> Self:
        if self.selection == "predictive" and not self.test_share:
            raise ValueError("nothing can prove predictive with test_share 0; add selection `all`")
        return self


class Interval(Question):
    min_hours: Hours
    max_hours: Hours

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_hours > self.max_hours:
            raise ValueError("min_hours is above max_hours")
        return self


class Constraint(Interval):
    """Between two positions of `events`, counted from 0. The position after the last is the failure."""

    model_config = ConfigDict(serialize_by_alias=True)

    first: int = Field(alias="from", ge=0)
    second: int = Field(alias="to", ge=1)


class WrittenChronicle(Question):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "events": [["8703"], ["5120"]],
                    "constraints": [{"from": 0, "to": 1, "min_hours": 2, "max_hours": 6}],
                    "time_to_failure": {"min_hours": 48, "max_hours": 96},
                }
            ]
        }
    )

    events: list[Annotated[list[Word], Field(min_length=1, max_length=10)]] = Field(
        min_length=1, max_length=8
    )
    constraints: list[Constraint] = Field(default=[], max_length=40)
    time_to_failure: Interval = Field(description="From the last of the events.")
    chatter_minutes: Chatter = 10
    enabled: bool = True

    @model_validator(mode="after")
    def _all_linked(self) -> Self:
        pairs, last = [(one.first, one.second) for one in self.constraints], len(self.events) - 1
        if not all(first < second <= last + 1 for first, second in pairs) or len(set(pairs)) < len(pairs):
            raise ValueError(
                f"constraints run from a position to a later one, 0 to {last}, and each pair once"
            )
        if missing := [at for at in range(last) if (at, at + 1) not in pairs]:
            raise ValueError(f"add a constraint from {missing[0]} to {missing[0] + 1}")
        if not all(one.max_hours for one in [*self.constraints, self.time_to_failure]):
            raise ValueError("max_hours must be above 0; simultaneous events belong in one inner list")
        if self._contradicts_itself():
            raise ValueError("the intervals contradict each other, so no history could match them")
        return self

    def _contradicts_itself(self) -> bool:
        """As a graph of greatest distances, it would have a cycle of negative length."""
        size = len(self.events) + 1
        most = dict.fromkeys(product(range(size), repeat=2), math.inf)
        spans: list[tuple[int, int, Interval]] = [(one.first, one.second, one) for one in self.constraints]
        for first, second, one in [*spans, (size - 2, size - 1, self.time_to_failure)]:
            most[first, second], most[second, first] = one.max_hours, -one.min_hours
        for via, first, second in product(range(size), repeat=3):
            most[first, second] = min(most[first, second], most[first, via] + most[via, second])
        return any(most[at, at] < -1e-9 for at in range(size))


class ChronicleEvaluation(Answer):
    """A forecast is right if a failure follows by its latest time, or within half as long again."""

    first_day: date | None
    last_day: date | None
    forecasts: int
    right: int
    precision: float | None
    chance: float | None = Field(description="The precision of the same forecasts at random moments.")
    lift: float | None
    p_value: float
    failures: int
    caught: int
    recall: float | None
    share_inside: float | None = Field(description="Of the failures caught, those inside the interval.")
    width_hours: float | None = Field(description="The interval's median.")


class Chronicle(Answer):
    id: int
    text: str = Field(examples=["A, then B within 2 to 6 hours; the failure follows in 2 to 4 days"])
    events: list[list[str]]
    constraints: list[Constraint]
    time_to_failure: Interval
    support: float | None = Field(description="The share of the failures that it precedes.")
    precision: float | None = Field(description="Of a mined one, on later data that mining did not see.")
    lift: float | None
    predictive: bool
    enabled: bool
    origin: Literal["mined", "written"]
    chatter_minutes: float
    descriptions: dict[str, str] = Field(description="Of its codes, from the code list.")
    evaluation: ChronicleEvaluation | None


class ChroniclePage(Page[Chronicle]):
    notes: list[str]


class Mined(Answer):
    """The result of a mining job."""

    message: str
    chronicles: int
    predictive: int
    sequences: int = Field(description="One for each failure before the test period.")
    test_from: date | None
    test_failures: int
    closed_patterns: int
    min_support: float
    evaluation: ChronicleEvaluation | None = Field(description="Of the predictive ones together.")


class Switch(Question):
    enabled: bool


class BacktestPeriod(Question):
    first: Day | None = Field(None, alias="from")
    last: Day | None = Field(None, alias="to")


class MatchedEvent(Answer):
    codes: list[str]
    time: datetime


class Forecast(Answer):
    train: str
    failure_type: str
    chronicle: int
    text: str
    precision: float | None
    issued: datetime = Field(description="The time of the last event that matched.")
    earliest: str = Field(description="A time, or a day where failures are dated by day.")
    latest: str
    matched: list[MatchedEvent]
    failed: date | None = Field(description="The day of the failure that followed, as far as is known now.")
    in_sample: bool = Field(description="The chronicle was mined from this period.")
