"""Fleets and their records."""

from datetime import date, datetime
from typing import Literal, get_args

from pydantic import ConfigDict, Field

from infra.api.base import Answer, Day, Name, Question, TimeZone, Word
from infra.api.reading import RecordOptions, TableRead

Kind = Literal["logs", "telemetry", "reports", "workshop-orders", "failures", "trains", "codes"]
KINDS: tuple[Kind, ...] = get_args(Kind)
OrderType = Literal["corrective", "scheduled", "no_fault_found", "unknown"]
VariableKind = Literal["numeric", "boolean", "state"]
Value = float | bool | str | None


class FleetSettings(Question):
    """A field that is left out keeps its value."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"timezone": "Europe/Berlin", "unknown_trains": ["0"]}]}
    )

    timezone: TimeZone = Field("UTC", description="Fixed while the fleet holds records with a time.")
    unknown_trains: list[Word] = Field(
        default=[], max_length=10_000, description="Ids that stand for no train."
    )
    train_pattern: Word | None = Field(
        None, description="A regular expression that each whole train id matches."
    )
    order_types: dict[Word, OrderType] = Field(
        default={}, max_length=1000, description='Your words for the order types: `{"PM01": "corrective"}`.'
    )
    silent_days: Literal["auto", "normal", "missing"] = Field(
        "auto", description="Whether a day without logs is a normal day or a day without data."
    )
    min_distance_km: float = Field(
        10, ge=0, description="A valid day has more than this, where there is an odometer."
    )
    uptime_code: Word | None = Field(
        None, description="The code whose events last while the train is switched on."
    )


class Fleet(FleetSettings):
    model_config = ConfigDict(extra="ignore", json_schema_extra=None)

    name: str = Field(examples=["br185"])
    created: datetime


class UploadOptions(RecordOptions):
    mapping: Name | None = Field(
        None, description="Options saved on the fleet; those given here override them."
    )
    filename: str | None = Field(None, max_length=500, description="The name of a file sent as the raw body.")
    covers_from: Day | None = Field(None, description="The export holds every record from this day on.")
    covers_to: Day | None = Field(None, description="The export holds every record up to this day.")
    available_at: datetime | None = Field(None, description="When a historical download really arrived.")
    dry_run: bool = Field(False, description="Show how the file would be read, and store nothing.")


class SavedMapping(Answer):
    name: str = Field(examples=["erp-export"])
    options: RecordOptions


class RejectedRow(Answer):
    file: str = Field(examples=["logs.csv"])
    line: int = Field(examples=[412])
    reason: str = Field(examples=["end before start"])
    row: dict[str, str | None]


class UploadResult(Answer):
    """`read` is `stored + duplicates + rejected`."""

    upload: int | None = Field(description="Null in a dry run.")
    read: int = Field(examples=[1000])
    stored: int = Field(examples=[940])
    updated: int = Field(description="How many of those stored changed a record.", examples=[2])
    duplicates: int = Field(examples=[57])
    rejected: int = Field(examples=[3])
    rejected_reasons: dict[str, int]
    rejected_examples: list[RejectedRow]
    encoding: str | None = Field(examples=["utf_8"])
    date_format: str | None = Field(examples=["DD.MM.YYYY hh:mm"])
    columns: dict[str, str] = Field(description="Each column's role.", examples=[{"BAUNR": "train"}])
    variables: dict[str, VariableKind]
    tables: list[TableRead] = Field(description="The first 100 files or sheets that were read.")
    skipped: list[str] = Field(description="Why each other file or sheet was passed over.")
    order_types_not_understood: dict[str, int]
    notes: list[str]
    preview: list[dict[str, object]] = Field(
        description="In a dry run, the first records as they would be stored."
    )


class StoredUpload(Answer):
    id: int
    kind: Kind
    filename: str | None
    uploaded: datetime
    uploaded_by: str
    first_day: date | None
    last_day: date | None
    covers_from: date | None
    covers_to: date | None
    available_at: datetime | None
    read: int
    stored: int
    updated: int
    duplicates: int
    rejected: int


class Variable(Answer):
    name: str = Field(examples=["tank_pressure"])
    source: Kind
    kind: VariableKind
    set_by_user: bool


class VariableChange(Question):
    kind: VariableKind = Field(examples=["state"])


class CodeDay(Answer):
    count: int
    seconds: float


class NumberDay(Answer):
    count: int
    mean: float
    min: float
    max: float
    variance: float


class DailyRollup(Answer):
    train: str
    day: date
    events: int
    readings: int
    uptime_hours: float | None
    distance_km: float | None
    codes: dict[str, CodeDay]
    states: dict[str, dict[str, CodeDay]]
    variables: dict[str, NumberDay]


class Span(Answer):
    first_day: date
    last_day: date


class KindCoverage(Answer):
    kind: Kind
    records: int
    first_day: date | None
    last_day: date | None


class TrainQuality(Answer):
    train: str
    first_day: date
    last_day: date
    days_with_records: int
    days_since_last_log: int = Field(description="Behind the fleet's last day.")
    gap_days: int
    gaps: list[Span] = Field(description="The ten longest silences that are unusual for this train.")


class NewCode(Answer):
    code: str
    first_day: date
    events: int


class SuspectId(Answer):
    train: str
    records: int
    reason: str = Field(examples=["looks like a placeholder: it has 33% of the logs"])


class Quality(Answer):
    coverage: list[KindCoverage]
    silent_days: Literal["normal", "missing"]
    share_of_days_with_records: float | None
    trains: list[TrainQuality]
    constant_variables: list[str]
    new_codes: list[NewCode] = Field(description="First seen in the logs' last 30 days.")
    codes_without_description: list[str]
    trains_without_logs: list[str] = Field(description="Named in reports, orders or failures only.")
    suspect_ids: list[SuspectId]
