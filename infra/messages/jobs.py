"""The jobs by which a service tells those downstream that a fleet has changed or is going."""

from pydantic import BaseModel

from infra.jobs.queue import JobKind, NoArguments


class OfFailureType(BaseModel):
    failure_type: str


INGEST_LINE, TRUTH_LINE, MODEL_LINE = "ingest", "truth", "model"

RESCORE = JobKind("model.rescore", NoArguments, line=MODEL_LINE)
FORGET_TYPE = JobKind("model.delete_failure_type", OfFailureType, line=MODEL_LINE)
# One line for the fleet, so that no train's monitor is ever run twice at once.
WATCH = JobKind("model.watch", NoArguments, line="monitors")
RECOGNISE = JobKind("model.recognise", NoArguments, line="chronicles")

# Deletion runs against the flow of data, so that the last job's success means that all is gone.
FORGET_MODELS = JobKind("model.delete_fleet", NoArguments, line=MODEL_LINE)
FORGET_TRUTH = JobKind("gt.delete_fleet", NoArguments, line=TRUTH_LINE, behind=MODEL_LINE)
FORGET_RECORDS = JobKind("ingest.delete_fleet", NoArguments, line=INGEST_LINE, behind=TRUTH_LINE)

FOLLOW_UPS = {
    kind.name
    for kind in (RESCORE, WATCH, RECOGNISE, FORGET_TYPE, FORGET_MODELS, FORGET_TRUTH, FORGET_RECORDS)
}
