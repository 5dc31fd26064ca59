"""The studies' jobs, apart from their handlers so that the web process loads no learner."""

from typing import Any

from pydantic import BaseModel

from infra.api.studies import StudyRequest
from infra.jobs.queue import JobKind
from infra.messages.jobs import INGEST_LINE


class Studying(BaseModel):
    request: StudyRequest


class OfCell(Studying):
    study: int
    number: int
    cell: dict[str, Any]
    files: dict[str, str]


STUDY = JobKind("model.study", Studying, lane="long", behind=INGEST_LINE)
CELL = JobKind("model.study_cell", OfCell, lane="long")
