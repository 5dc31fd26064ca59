"""The kinds of job, apart from their handlers so that the web process loads no learner."""

from pydantic import BaseModel

from infra.api.text import TextFileOptions, TextMethod, TextTrainingOptions
from infra.jobs.queue import JobKind
from infra.web.uploads import Received


class Training(BaseModel):
    files: list[Received]
    options: TextTrainingOptions


class Retraining(BaseModel):
    method: TextMethod | None


class OfVersion(BaseModel):
    version: int


class FileToClassify(OfVersion):
    files: list[Received]
    options: TextFileOptions


TRAIN = JobKind("text.train", Training, lane="long", line="text")
RETRAIN = JobKind("text.retrain", Retraining, lane="long", line="text")
COMPARE = JobKind("text.compare", OfVersion, lane="long")
CLASSIFY_FILE = JobKind("text.classify_file", FileToClassify)
