from datetime import datetime
from typing import Literal

from pydantic import Field

from infra.api.base import Answer, Id, Name, Question, Word

Role = Literal["read", "write", "admin"]


class KeyRequest(Question):
    """A key that names fleets or classifiers reaches only those that it names."""

    name: Word = Field(description="Who or what uses the key.", examples=["depot planner"])
    role: Role = "read"
    fleets: list[Name] | None = Field(None, max_length=200, examples=[["br185"]])
    classifiers: list[Name] | None = Field(None, max_length=200)
    requests_per_minute: Id | None = Field(None, description="In place of the installation's limit.")


class Key(Answer):
    id: int
    name: str
    role: Role
    fleets: list[str] | None = Field(description="Null means all.")
    classifiers: list[str] | None = Field(description="Null means all.")
    requests_per_minute: int | None
    created: datetime
    revoked: datetime | None


class NewKey(Key):
    key: str = Field(description="Shown this once; only its hash is kept.")


class AuditEntry(Answer):
    id: int
    time: datetime
    key: int
    key_name: str
    operation: str = Field(examples=["put_failure_type"])
    fleet: str | None
    classifier: str | None
    request: str = Field(examples=["PUT /v1/fleets/br185/failure-types/doors"])
    body: str | None = Field(description="Its first 4,000 bytes; null for an upload.")
    request_id: str | None
