from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from infra.api.text import TextClassifier


class ClassifierRow(SQLModel, table=True):
    """It outlives a deletion, so that a version that was pinned never comes to mean another model."""

    __tablename__ = "text_classifier"

    name: str = Field(primary_key=True)
    active_version: int | None
    """None once deleted."""
    last_version: int


class VersionRow(SQLModel, table=True):
    __tablename__ = "text_version"

    classifier: str = Field(foreign_key="text_classifier.name", ondelete="CASCADE", primary_key=True)
    version: int = Field(primary_key=True)
    method: str
    labels: list[str] = Field(sa_type=JSON)
    rows: dict[str, int] = Field(sa_type=JSON)
    evaluation: dict[str, Any] = Field(sa_type=JSON)
    trained: datetime
    model_file: str
    table_file: str
    """The training table as Parquet: `text`, `label`, and the upload's other columns."""

    def public(self) -> TextClassifier:
        return TextClassifier(name=self.classifier, **self.model_dump())
