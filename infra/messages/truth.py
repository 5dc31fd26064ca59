"""What the model service asks of the ground truth. Days in the Arrow answers are numbers since 1970."""

from datetime import date

from pydantic import BaseModel

from infra.api.truth import Basis, FailureTypeDefinition

NEVER = 2**31 - 1

# The marks of a train's history. Those that end in a colon are followed by a component.
FAILURE, LAYOVER, REPORT, ANY_REPORT, VISIT = "failure", "layover", "report", "any report", "visit"
FAILURE_OF, WORK_ON = "failure:", "work:"


class TruthQuestion(BaseModel):
    """A model passes its own definition and basis, so that its features keep their meaning."""

    as_of: date | None = None
    definition: FailureTypeDefinition | None = None
    basis: Basis | None = None


class TruthOutline(BaseModel):
    definition: FailureTypeDefinition
    basis: Basis
    notes: list[str]
    covered: tuple[date, date] | None
    """Where a day without a failure can be trusted to have had none."""
    covered_per_train: bool
    """Whether that also takes the train's own logs of that day."""


class DaysQuestion(BaseModel):
    trains: list[str] | None = None
    first: date | None = None
    last: date | None = None
    as_of: date | None = None
    silent_is_normal: bool | None = None
