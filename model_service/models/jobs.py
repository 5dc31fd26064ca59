"""The training job's kind, apart from its handler so that the web process loads no learner."""

from pydantic import BaseModel

from infra.api.models import ModelRequest
from infra.jobs.queue import JobKind
from infra.messages.jobs import INGEST_LINE


class Training(BaseModel):
    request: ModelRequest
    schedule: str | None = None


# A training sees every upload that was accepted before it.
TRAIN = JobKind("model.train", Training, lane="long", line="training", behind=INGEST_LINE)
