"""Models and their predictions."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from infra.api.base import Answer, Day, Name, Question
from infra.api.chronicles import Forecast
from infra.api.truth import Basis, Days, FailureTypeDefinition, Status, Words

Method = Literal["auto", "boosted", "logistic", "forest"]
Task = Literal["failure", "layover"]
Verdict = Literal["useful", "no_better_than_baseline", "too_few_failures"]


class Alerting(Question):
    """When a risk is an alert: from `threshold` if given, else from the two costs, else within the budget."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"false_alarms_per_train_year": 0.5}]})

    false_alarms_per_train_year: float = Field(1, gt=0, le=365, description="The budget.")
    failure_cost: float | None = Field(
        None, gt=0, description="What a failure in service costs more than one foreseen."
    )
    false_alarm_cost: float | None = Field(None, gt=0)
    threshold: float | None = Field(None, gt=0, lt=1)
    consecutive_days: int = Field(1, ge=1, le=30, description="Of the days that have a risk.")

    @model_validator(mode="after")
    def _both_costs(self) -> Self:
        if (self.failure_cost is None) != (self.false_alarm_cost is None):
            raise ValueError("give both failure_cost and false_alarm_cost, or neither")
        return self


class Recipe(Question):
    """All that decides how a model is learned."""

    failure_type: Name
    horizon_days: int = Field(7, ge=1, le=180)
    method: Method = "auto"
    task: Task = Field("failure", description="`layover` learns the advice for a driver's call.")
    features: Literal["all", "paper"] = Field(
        "all", description="`paper` takes only Techlok's daily values and slopes."
    )
    window_days: int = Field(5, ge=2, le=90, description="The days over which a slope is taken.")
    quarantine_days: Days = Field(5, description="Not learned from, after a repair.")
    buffer_days: Days = Field(5, description="Not learned from, on each side of an unnecessary layover.")
    systems: Words = Field(
        default=[], description="With `subsystems`: use only their codes, by the code list."
    )
    subsystems: Words = []
    alerting: Alerting = Alerting()

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        if self.task == "layover":
            if self.method not in ("auto", "logistic"):
                raise ValueError(
                    "calls are too few for trees, so the task `layover` takes the method auto or logistic"
                )
            for name in (
                "horizon_days",
                "features",
                "window_days",
                "quarantine_days",
                "buffer_days",
                "alerting",
            ):
                if getattr(self, name) != Recipe.model_fields[name].default:
                    raise ValueError(f"`{name}` has no meaning for the task `layover`")
        return self


class ModelRequest(Recipe):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"failure_type": "train-protection", "horizon_days": 7}]}
    )

    train_until: Day | None = Field(
        None, description="Nothing recorded after this day has any part in the model."
    )
    activate: bool = Field(False, description="Make it the active one, even if there is one already.")


class Trained(Answer):
    """The result of a training job."""

    model: int | None = Field(
        description="Null if a scheduled training made a worse model, which was dropped."
    )
    verdict: Verdict
    active: bool
    message: str


class LabelCounts(Answer):
    """From all the train-days, each step takes some away; `learned` is what remains."""

    days: int
    without_risk: int = Field(description="In the workshop, without data, or not in service.")
    horizon_not_covered: int
    horizon_pending: int
    repair_ahead: int = Field(
        0, description="Before a repair that came in time: neither healthy nor failing."
    )
    evaluable: int = Field(description="What remains so far. The steps below do not touch the evaluation.")
    too_little_distance: int
    between_repairs: int
    quarantine: int
    layover_buffer: int
    unclear_case_ahead: int = Field(description="Before an unconfirmed report.")
    learned: int
    learned_warnings: int


class CalibrationBin(Answer):
    days: int
    mean_risk: float
    share_failed: float


class Catch(Answer):
    """What a depot counts, at one threshold."""

    threshold: float
    failures_caught: int
    share_caught: float
    median_warning_days: float | None
    false_alarms_per_train_year: float
    alert_precision: float | None = Field(
        description="The share of alerts, each a run of days, that a failure followed."
    )


class LateCatch(Answer):
    lag_days: int | None = Field(description="Null for the logs as they were really delivered.")
    share_caught: float
    median_warning_days: float | None


class WavedThrough(Answer):
    """What letting a train run on from this probability of no fault would have done."""

    threshold: float
    layovers_avoided: int
    faults_waved_through: int


class Evaluation(Answer):
    """Every score is from a model that learned only from earlier days, with a gap of one horizon.

    Of a layover model, `days` counts calls, and the figures are about finding the unnecessary layovers.
    """

    failures: int = Field(description="Those that a labelled day precedes.", examples=[160])
    failures_needed: int
    first_day: date | None = None
    last_day: date | None = None
    days: int = 0
    tested_failures: int = 0
    base_rate: float | None = Field(None, examples=[0.04])
    pr_auc: float | None = Field(None, examples=[0.21])
    pr_auc_interval: tuple[float, float] | None = Field(None, description="95%, by resampling trains.")
    own_rate_pr_auc: float | None = Field(None, description="Of each train's own past rate of failure.")
    gain_interval: tuple[float, float] | None = Field(
        None, description="Of `pr_auc` over the better baseline."
    )
    unseen_trains_pr_auc: float | None = None
    unseen_trains_base_rate: float | None = None
    roc_auc: float | None = None
    brier: float | None = None
    calibration: list[CalibrationBin] = []
    top_precision: dict[int, float] = Field(default={}, description="Of each day's k riskiest trains, by k.")
    at_threshold: Catch | None = None
    trade_off: list[Catch] = []
    with_lag: list[LateCatch] = []
    layovers: int | None = None
    waved_through: list[WavedThrough] = []


class Importance(Answer):
    subject: str = Field(examples=["8703 Battery voltage on"])
    share: float


class Weight(Answer):
    feature: str
    weight: float = Field(description="Log-odds for one standard deviation.")


class DataSnapshot(Answer):
    first_day: date | None
    last_day: date | None = Field(description="The last day that it learned from.")
    trains: int
    records: dict[str, int]
    fleet_version: str
    definition: FailureTypeDefinition
    basis: Basis
    silent_days: Literal["normal", "missing"]


class Model(Answer):
    id: int
    failure_type: str = Field(examples=["train-protection"])
    task: Task
    method: Method
    horizon_days: int
    active: bool
    verdict: Verdict
    message: str = Field(description="The verdict in plain words.")
    threshold: float | None = Field(description="Null if the model raises no alerts.")
    evaluation: Evaluation
    labels: LabelCounts | None = Field(description="Null for a layover model.")
    blend: dict[str, float] = Field(description="Each learner's weight in the log-odds.")
    features_considered: int
    features_used: int
    importance: list[Importance]
    weights: list[Weight] = Field(description="Of the logistic part, the largest first.")
    settings: ModelRequest
    data: DataSnapshot
    created: datetime


class Reason(Answer):
    text: str = Field(examples=["8703 Battery voltage on: 41 times in 7 days, usually 6"])
    subject: str = Field(examples=["8703 Battery voltage on"])
    value: float | None
    usual: float | None = Field(description="In the fleet, when the model was trained.")
    contribution: float = Field(description="To the risk's log-odds.")


class Prediction(Answer):
    train: str = Field(examples=["185-001"])
    day: date
    failure_type: str
    model: int
    horizon_days: int
    verdict: Verdict
    status: Status
    risk: float | None = Field(
        description="Of a failure on the `horizon_days` days after this one.", examples=[0.31]
    )
    alert: bool
    reasons: list[Reason]
    forecasts: list[Forecast] = Field(
        default=[], description="Of the chronicles that are on; not with `as_of`."
    )
    in_sample: bool
    issued: datetime
    data_age_days: int | None = Field(
        None,
        description="Only without `from` and `to`: days behind the fleet's last recorded day, not today.",
    )
    stale: bool | None = Field(None, description="Likewise: by that day, the horizon has passed.")


class RiskRow(Answer):
    """One train's days under one model."""

    train: str
    failure_type: str
    model: int
    horizon_days: int
    first_day: date
    risks: list[float | None]
    alerts: list[int] = Field(description="The places in `risks` of the days with an alert.")


class Drift(Answer):
    feature: str
    shift: float = Field(
        description="The population stability index beyond chance; above 0.25 is a marked change."
    )


class ModelHealth(Answer):
    drifted: bool
    drift: list[Drift] = Field(
        description="The last 30 days against the training days, for the main features."
    )
    unseen_code_share: float | None = Field(description="Of the last 30 days' events.")
    live_days: int = Field(description="Labelled train-days after those that it learned from.")
    live_failures: int
    live_base_rate: float | None
    live_pr_auc: float | None
    live: Catch | None
    definition_changed: bool = Field(description="The failure type is defined otherwise now, so train anew.")


class ScheduleRequest(Recipe):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"failure_type": "train-protection", "every_days": 30}]}
    )

    every_days: float = Field(30, ge=0.001, le=3650)


class Schedule(Answer):
    name: str
    settings: ScheduleRequest
    next_run: datetime
    last_job: int | None
