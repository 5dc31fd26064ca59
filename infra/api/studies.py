"""Studies: the papers' experiments, on any fleet."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, ConfigDict, Field

from infra.api.base import Answer, Day, Name, Question, Word

T = TypeVar("T")
Learner = Literal["ripper", "forest", "bayes", "auto", "boosted", "logistic"]
"""The paper's three, and then Railcast's own methods on its own features."""
Selector = Literal["cfs", "relieff", "none"]
FeatureGroup = Literal["errors", "maintenance", "telemetry", "attributes", "weekday"]


def _once_each(values: list[T]) -> list[T]:
    return list(dict.fromkeys(values))


Some = Annotated[list[T], Field(min_length=1, max_length=12), AfterValidator(_once_each)]
DayCount = Annotated[int, Field(ge=1, le=60)]


class _Study(Question):
    failure_type: Name
    seed: int = Field(0, ge=0, lt=2**31)


class _TechlokStudy(_Study):
    learners: Some[Learner] = ["forest"]
    selectors: Some[Selector] = Field(default=["none"], description="For the paper's learners.")
    window_days: Some[DayCount] = [1, 2, 4]


class PredictionStudy(_TechlokStudy):
    """Techlok, 7.1: is a day within the warning period before a failure?"""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"kind": "prediction", "failure_type": "compressor"}]}
    )

    kind: Literal["prediction"]
    warning_days: Some[DayCount] = [1, 2, 3, 5, 7, 14]
    window_days: Some[DayCount] = [1, 2, 4, 7, 14]
    split: Literal["trains", "time"] = "trains"
    folds: int = Field(10, ge=2, le=20, description="Of trains.")
    test_share: float = Field(0.25, gt=0, lt=1, description="Of the days, when split by time.")


class LayoverStudy(_TechlokStudy):
    """Techlok, 7.2: from the day before a report, will the workshop find nothing?"""

    kind: Literal["layover"]
    folds: int = Field(10, ge=2, le=20)


class SamplingStudy(_TechlokStudy):
    """Techlok, 7.5: the day before each failure, against as many random days far from any."""

    kind: Literal["sampling"]
    buffer_days: int = Field(40, ge=0, le=365)
    repeats: int = Field(20, ge=1, le=100)
    folds: int = Field(5, ge=2, le=20)


class LogisticStudy(_Study):
    """The logistic-regression paper: from a machine's state in one hour, does it fail so many hours later?"""

    kind: Literal["logistic"]
    horizon_hours: Some[Annotated[int, Field(ge=1, le=24 * 30)]] = [24]
    features: Some[FeatureGroup] = ["errors", "maintenance", "telemetry", "attributes", "weekday"]
    attributes: list[Word] | None = Field(None, max_length=50, description="Only these of the trains'.")
    reduced: bool = Field(True, description="Also try only the features with marked weights.")
    by_component: bool = Field(False, description="Also a model for each component that fails.")
    failure_weight: float = Field(100, gt=0, le=1e6, description="That of a healthy hour is 1.")
    folds: int = Field(3, ge=1, le=10)
    fold_days: list[Day] | None = Field(
        None,
        min_length=1,
        max_length=10,
        description="Each fold's first test day; evenly spread unless given.",
    )


TechlokStudy = PredictionStudy | LayoverStudy | SamplingStudy
StudyRequest = Annotated[TechlokStudy | LogisticStudy, Field(discriminator="kind")]


class Confusion(Answer):
    """Each true class sums to 1."""

    true_negative: float
    false_positive: float
    false_negative: float
    true_positive: float


class StudyResult(Answer):
    """One setting, judged on rows that it did not learn from. A column that does not apply is null."""

    warning_days: int | None = None
    window_days: int | None = None
    learner: str
    selector: str | None = None
    horizon_hours: int | None = None
    component: str | None = None
    feature_set: str | None = None
    roc_auc: float | None = None
    pr_auc: float | None = None
    base_rate: float | None = None
    precision: float | None = None
    recall: float | None = None
    false_positive_rate: float | None = None
    accuracy: float | None = None
    rows: int = 0
    positives: int = 0
    features: int = Field(0, description="Those that the learner got.")
    confusion: Confusion | None = None
    weights: dict[str, float] = Field(default={}, description="The largest first.")
    rules: list[str] = []
    servable: bool = False
    note: str | None = None


class RankedResult(StudyResult):
    rank: int


class Study(Answer):
    """Its id is that of its job."""

    id: int
    kind: str
    failure_type: str
    state: Literal["running", "succeeded", "failed", "cancelled"]
    settings: dict[str, Any]
    cells: int
    cells_done: int
    ranked_by: str
    notes: list[str]
    best: RankedResult | None
    created: datetime
