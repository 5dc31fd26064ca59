"""The kinds of job, apart from their handlers so that the web process need not import scikit-learn."""

from pydantic import BaseModel

from infra.api.text import TextTrainingOptions
from infra.jobs.queue import JobKind
from infra.web.uploads import Received


class Training(BaseModel):
    files: list[Received]
    options: TextTrainingOptions


TRAIN = JobKind("text.train", Training, lane="long", line="text")
