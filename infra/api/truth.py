"""Failure types and their ground truth."""

from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from infra.api.base import Answer, Day, Name, Page, Question, Word
from infra.api.fleets import OrderType

CaseKind = Literal["failure", "unnecessary_layover", "unreported_repair", "unconfirmed_report"]
Basis = Literal["all_records", "orders_only", "reports_only"]
Source = Literal["report", "order", "failure", "code"]
Status = Literal["ok", "in_workshop", "no_data", "not_in_service"]
Words = Annotated[list[Word], Field(max_length=1000)]
Days = Annotated[int, Field(ge=0, le=365)]


class ClassifierMatch(Question):
    name: Name
    labels: Words = Field(min_length=1)
    version: int | None = Field(None, ge=1, description="Left out, it is pinned to the active one.")


class FailureTypeDefinition(Question):
    """A record belongs to the type by any of `keywords`, `components`, `codes` and `classifier`.

    With none, all do.
    """

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"keywords": ["LZB", "PZB"], "components": ["LZB"]}]}
    )

    keywords: Words = []
    components: Words = []
    codes: Words = Field(
        default=[], description="A log event with such a code is a failure. `EU*` is a pattern."
    )
    classifier: ClassifierMatch | None = None
    exclude_keywords: Words = []
    exclude_codes: Words = []
    no_fault_codes: Words = Field(
        default=[], description="A log event with such a code is an unnecessary layover."
    )
    where: dict[Word, Word | Words] = Field(
        default={},
        max_length=20,
        description="Of records that have such a column, only those with this value or pattern.",
    )
    pairing_days: Days = Field(21, description="A report pairs with a visit up to this many days later.")
    late_report_days: Days = Field(
        2, description="A report still pairs this long after the workshop took the train."
    )
    repeat_days: Days = Field(14, description="Visits less than this many days apart are one case.")
    merge_days: Days = Field(
        0, description="Confirmed failures and codes up to this many days apart are one case."
    )


class FailureType(FailureTypeDefinition):
    model_config = ConfigDict(extra="ignore", json_schema_extra=None)

    name: str = Field(examples=["train-protection"])


class MatchedRecord(Answer):
    source: Source
    train: str
    id: str | None
    day: date
    end: date | None
    text: str | None = Field(examples=["LZBPZB gestoert"])
    component: str | None
    type: OrderType | None
    cost: float | None
    matched_by: str = Field(examples=["keyword LZB"])
    negated: bool = Field(description="The text says that nothing was wrong.")


class DecisionRequest(Question):
    """`confirm`, `redate` and `dismiss` name a `case`, `add` a `train`. `redate` and `add` need a `day`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"action": "add", "train": "185-001", "day": "2024-03-05"}]}
    )

    action: Literal["confirm", "redate", "dismiss", "add"]
    case: Word | None = None
    train: Word | None = None
    day: Day | None = None
    kind: Literal["failure", "unnecessary_layover"] | None = Field(
        None,
        description="What to confirm or add it as. Left out, a layover stays one and all else is a failure.",
    )
    note: str | None = Field(None, max_length=2000, pattern=r"^[^\x00]*$")

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        needed = {"add": {"train", "day"}, "redate": {"case", "day"}}.get(self.action, {"case"})
        if {name for name in ("case", "train", "day") if getattr(self, name)} != needed:
            raise ValueError(
                f"{self.action} takes {' and '.join(sorted(needed))}, and no other of case, train and day"
            )
        if self.kind and self.action not in ("confirm", "add"):
            raise ValueError("only confirm and add take a kind")
        return self


class Decision(Answer):
    id: int
    action: Literal["confirm", "redate", "dismiss", "add"]
    train: str
    case_day: date = Field(description="The case's day when the decision was made.")
    day: date
    kind: CaseKind
    note: str | None
    decided_by: str = Field(description="The key's name.")
    decided: datetime


class Evidence(Answer):
    rule: str = Field(examples=["report_and_repair"])
    explanation: str
    gap_days: int | None = Field(description="From the first report to the first workshop day.")
    workshop_start: date | None
    workshop_end: date | None
    records: list[MatchedRecord]
    decisions: list[Decision]


class Case(Answer):
    id: str = Field(examples=["3f9a1c0b77d2e410"])
    train: str = Field(examples=["185-001"])
    day: date
    kind: CaseKind
    pending: bool = Field(
        description="The orders do not yet cover its window, so it may still become a failure."
    )
    components: list[str]
    known_from: date = Field(
        description="The day from which the records showed it as this kind, on this day."
    )
    evidence: Evidence


class CasePage(Page[Case]):
    basis: Basis
    notes: list[str]


class TrainTally(Answer):
    train: str
    failures: int
    unnecessary_layovers: int


class TruthSummary(Answer):
    basis: Basis
    notes: list[str]
    covered_from: date | None
    covered_to: date | None
    failures: int
    unnecessary_layovers: int
    unreported_repairs: int
    unconfirmed_reports: int
    pending: int
    layover_share: float | None = Field(description="Of failures and layovers together, those pending apart.")
    layover_cost: float
    missed_repairs: int
    double_repairs: int
    mean_days_to_repair: float | None
    median_days_to_repair: float | None
    mean_days_between_failures: float | None = Field(description="Covered days in service, over failures.")
    mean_km_between_failures: float | None
    worst_trains: list[TrainTally]


class NearPair(Answer):
    report: MatchedRecord
    order: MatchedRecord
    gap_days: int


class Preview(Answer):
    """Each list holds its first 50."""

    basis: Basis
    notes: list[str]
    matched: dict[Source, int]
    matched_by: dict[str, int]
    cases: dict[CaseKind, int]
    matches: list[MatchedRecord]
    negated: list[MatchedRecord]
    near_misses: list[MatchedRecord]
    just_outside_window: list[NearPair]


class TrainDay(Answer):
    train: str
    day: date
    status: Status
    valid: bool = Field(
        description="Its status is `ok` and the train drove far enough, so a model may learn from it."
    )
    events: int
    readings: int
    distance_km: float | None


class DayPage(Page[TrainDay]):
    silent_days: Literal["normal", "missing"]
