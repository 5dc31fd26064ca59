"""Monitors, their outliers, and their back-tests."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from infra.api.base import Answer, Duration, Moment, Name, Question, Word
from infra.spelling import NO, YES

MonitorMethod = Literal["auto", "mcod", "threshold"]
MOST_READINGS = 1_000_000
MOST_CELLS = 100
LEAST_REFERENCE = 20
_duration = TypeAdapter[timedelta](Duration)


def _count_or_duration(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value):
        value = int(value)
    if type(value) is int and 1 <= value <= MOST_READINGS:
        return value
    try:
        if isinstance(value, str | timedelta) and (duration := _duration.validate_python(value)):
            return duration
    except ValueError:
        pass
    raise ValueError(f"give 1 to {MOST_READINGS:,} readings, or an ISO 8601 duration such as PT10M or P7D")


def _distinct(names: list[str]) -> list[str]:
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError("a variable is named twice")
    return names


Span = Annotated[int | timedelta, BeforeValidator(_count_or_duration)]
"""A number counts readings; a duration is time."""


class ReferencePeriod(Question):
    """Days, both included, or times."""

    model_config = ConfigDict(serialize_by_alias=True)

    first: Moment = Field(alias="from")
    last: Moment = Field(alias="to")


def _span_or_period(value: object) -> object:
    if isinstance(value, dict | ReferencePeriod):
        return ReferencePeriod.model_validate(value)
    return _count_or_duration(value)


class Condition(Question):
    """Holds while the variable's last value is within `min` and `max`, both included, or equals a value."""

    variable: Word
    min: float | None = None
    max: float | None = None
    equals: bool | float | Word | None = None

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if (self.equals is None) == (self.min is None and self.max is None):
            raise ValueError("give `equals`, or else `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self

    @property
    def word(self) -> str:
        """`equals`, for a variable that holds states."""
        return f"{self.equals:.15g}" if isinstance(self.equals, float) else str(self.equals)

    @property
    def number(self) -> float | None:
        """`equals`, for one that holds numbers or booleans."""
        if (word := self.word.lower()) in YES + NO:
            return float(word in YES)
        if isinstance(self.equals, float):
            return self.equals
        return float(word) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", word) else None


class Gate(Question):
    """Readings count only once all conditions have held for the settling time."""

    when: list[Condition] = Field(min_length=1, max_length=10)
    settling: Duration = timedelta(seconds=10)


_OWN_FIELDS: dict[MonitorMethod, tuple[str, ...]] = {
    "auto": ("reference", "false_alarm_rate"),
    "mcod": ("reference", "false_alarm_rate", "window", "slide", "k", "radius", "normalize", "min_life"),
    "threshold": ("above", "close_below", "below", "close_above"),
}


class MonitorDefinition(Question):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"variables": ["tank_pressure"], "reference": "P14D"}]}
    )

    variables: Annotated[list[Word], AfterValidator(_distinct)] = Field(
        min_length=1,
        max_length=50,
        description="Of the telemetry or else the logs. `telemetry:NAME` and `log:NAME` say which; "
        "`code:CODE` is a code's daily count.",
    )
    method: MonitorMethod = Field(
        "auto",
        description="`window` to `min_life` belong to `mcod`; `above`, `below` and `close_*` to `threshold`.",
    )
    reference: Annotated[int | timedelta | ReferencePeriod, BeforeValidator(_span_or_period)] | None = Field(
        None, description="What is taken as healthy; each train's first 400 readings, or 60 daily counts."
    )
    false_alarm_rate: float | None = Field(
        None, ge=1e-6, le=0.2, description="The share of healthy readings that may be outliers; 0.001."
    )
    gate: Gate | None = None
    hold: Duration = Field(timedelta(0), description="How long a value stands in for a missing one.")
    quiet: Span | None = Field(
        None, description="An outlier this close to the last joins its alert; 5 minutes or 10 readings."
    )
    silent_days: int = Field(7, ge=1, le=3650, description="A train further behind its fleet is `no_data`.")

    window: Span | None = Field(None, description="1,000 readings unless given.")
    slide: Span | None = Field(None, description="A twentieth of the window unless given.")
    k: int | None = Field(None, ge=1, le=100_000, description="An outlier has fewer neighbours than this.")
    radius: float | None = Field(None, ge=0, le=1e30)
    normalize: bool | None = Field(None, description="False takes raw values.")
    min_life: float | None = Field(
        None, ge=0, le=1, description="The share of its windows in which a reading must be an outlier."
    )

    above: float | None = None
    close_below: float | None = Field(None, description="What began `above` lasts until this level.")
    below: float | None = None
    close_above: float | None = Field(None, description="What began `below` lasts until this level.")

    @model_validator(mode="after")
    def _fits_its_method(self) -> Self:
        for method, names in _OWN_FIELDS.items():
            for name in names:
                if name not in _OWN_FIELDS[self.method] and getattr(self, name) is not None:
                    raise ValueError(f"`{name}` belongs to the method {method}, not {self.method}")
        if isinstance(self.reference, int) and self.reference < LEAST_REFERENCE:
            raise ValueError(f"a reference needs at least {LEAST_REFERENCE} readings")
        if self.method == "threshold":
            self._check_levels()
        if self.method == "mcod":
            window, slide = self.window_and_slide
            if type(window) is not type(slide):
                raise ValueError("`window` and `slide` must both count readings, or both be durations")
            if slide > window:  # type: ignore[operator]
                raise ValueError("`slide` is longer than `window`, so some readings would never be judged")
            if isinstance(window, int) and (self.k or 1) >= window:
                raise ValueError("`k` must be less than `window`, or every reading would be an outlier")
        return self

    def _check_levels(self) -> None:
        if len(self.variables) > 1:
            raise ValueError("a threshold watches one variable; make a monitor for each")
        if self.above is None and self.below is None:
            raise ValueError("a threshold needs `above`, `below` or both")
        if self.close_below is not None and self.above is None:
            raise ValueError("`close_below` ends what `above` began, so give that too")
        if self.close_above is not None and self.below is None:
            raise ValueError("`close_above` ends what `below` began, so give that too")
        levels = [x for x in (self.below, self.close_above, self.close_below, self.above) if x is not None]
        if levels != sorted(levels):
            raise ValueError("the levels must rise in the order below, close_above, close_below, above")

    @property
    def window_and_slide(self) -> tuple[int | timedelta, int | timedelta]:
        window = self.window or 1000
        return window, self.slide or window // 20 or window

    @property
    def needs_reference(self) -> bool:
        all_given = self.normalize is False and self.k is not None and self.radius is not None
        return self.method != "threshold" and not all_given

    def but(self, changes: dict[str, Any]) -> "MonitorDefinition":
        """With another method, the former one's own parameters fall away."""
        method = changes.get("method", self.method)
        theirs = next((names for name, names in _OWN_FIELDS.items() if name == method), ())
        kept = self.model_dump(exclude=set(_OWN_FIELDS[self.method]) - set(theirs))
        return MonitorDefinition.model_validate(kept | changes)


class Monitor(MonitorDefinition, Answer):
    model_config = ConfigDict(extra="ignore")

    name: str
    job: int | None = Field(None, description="After a change: the job that covers the stored data.")


class Chosen(Answer):
    """What was learned from a train's reference."""

    centre: dict[str, float]
    scale: dict[str, float]
    radius: float | None = None
    k: int | None = None
    drifting: list[str] = Field(default=[], description="Compared with their recent past, not the reference.")
    constant: list[str] = []


class MonitoredTrain(Answer):
    train: str
    status: Literal["learning", "ok", "no_data"] = Field(description="`ok` means watched, not healthy.")
    alerting: bool = Field(False, description="Its latest readings belong to an alert.")
    readings: int = Field(0, description="Those that count, since the last reset.")
    outliers: int = 0
    last_reading: datetime | None = None
    reset: datetime | None = None
    reference_from: datetime | None = None
    reference_to: datetime | None = None
    reference_suspect: bool = False
    chosen: Chosen | None = None
    notes: list[str] = []


class Outlier(Answer):
    train: str
    time: str = Field(examples=["2024-03-05T08:00:00+01:00"])
    score: float = Field(description="Higher is further out. Scores of two methods do not compare.")
    variable: str = Field(description="The one that contributed most.")
    value: float


class Stretch(Answer):
    """A variable's readings from this time until the next stretch's."""

    time: str
    readings: int
    mean: float
    min: float
    max: float
    outliers: int = Field(description="Of any monitor, where this variable contributed most.")
    outlier_value: float | None = Field(description="The most extreme of those.")


class Reset(Question):
    train: Word
    time: Moment = Field(description="The train's reference is taken anew from here on.")


class BacktestRequest(Question):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"failure_type": "compressor", "grid": {"k": [5, 20]}}]}
    )

    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default={}, description="For any fields of the monitor, the values to try in every combination."
    )
    variants: list[dict[str, Any]] = Field(
        default=[{}], min_length=1, description="Changes to the monitor, each crossed with the grid."
    )
    failure_type: Name | None = Field(None, description="Without it, alerts are only counted.")
    lead_days: int = Field(7, ge=1, le=180, description="An alert this long before a failure catches it.")
    shift_hours: float = Field(8, ge=1, le=24)
    trains: list[Word] | None = Field(None, min_length=1)


class BacktestRow(Answer):
    changes: dict[str, Any]
    trains: int = Field(description="Those that it judged.")
    outliers: int
    alerts: int
    days_with_alerts: int
    failures: int | None = Field(None, description="Those with a judged reading in the days before.")
    failures_caught: int | None = None
    median_lead_hours: float | None = Field(None, description="Until the failure's day begins.")
    median_lead_shifts: float | None = None
    false_positive_days: int | None = None


class Backtest(Answer):
    """The result of a back-test job."""

    rows: list[BacktestRow]
    failures_known: tuple[date, date] | None = Field(description="No day outside this is a false positive.")


class ProposedGate(Answer):
    gate: Gate
    share_kept: float = Field(description="Of the readings.")
    spread: float = Field(description="Of the readings kept, where that of all is 1.")


class GateProposals(Answer):
    """The result of a proposal job, the best first."""

    proposals: list[ProposedGate]
    message: str
