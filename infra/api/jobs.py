from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from infra.api.base import Answer, ProblemDocument

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[JobState, ...] = ("queued", "running")


class Job(Answer):
    id: int = Field(examples=[17])
    kind: str = Field(examples=["ingest.upload"])
    fleet: str | None = Field(examples=["br185"])
    classifier: str | None = Field(examples=[None])
    state: JobState
    progress: float = Field(description="From 0 to 1.", examples=[0.4])
    step: str | None = Field(description="What a running job is doing.", examples=["reading"])
    result: dict[str, Any] | None
    error: ProblemDocument | None
    created: datetime
    ended: datetime | None
