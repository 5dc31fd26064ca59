from datetime import datetime
from typing import Literal

from pydantic import Field

from infra.api.base import Answer, Name, Question, Word

Role = Literal["read", "write", "admin"]


class KeyRequest(Question):
    """A key that names fleets or classifiers reaches only those that it names."""

    name: Word = Field(description="Who or what uses the key.", examples=["depot planner"])
    role: Role = "read"
    fleets: list[Name] | None = Field(None, max_length=200, examples=[["br185"]])
    classifiers: list[Name] | None = Field(None, max_length=200)


class Key(Answer):
    id: int
    name: str
    role: Role
    fleets: list[str] | None = Field(description="Null means all.")
    classifiers: list[str] | None = Field(description="Null means all.")
    created: datetime
    revoked: datetime | None


class NewKey(Key):
    key: str = Field(description="Shown this once; only its hash is kept.")
