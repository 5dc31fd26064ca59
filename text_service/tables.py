from datetime import datetime
from typing import Any

from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

from infra.api.text import StoredTextCorrection, TextClassifier
from infra.database import now


class ClassifierRow(SQLModel, table=True):
    """It outlives a deletion, so that a version that was pinned never comes to mean another model."""

    __tablename__ = "text_classifier"

    name: str = Field(primary_key=True)
    active_version: int | None = None
    """None before its first training, and once deleted."""
    last_version: int = 0
    settings: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)


class VersionRow(SQLModel, table=True):
    __tablename__ = "text_version"

    classifier: str = Field(foreign_key="text_classifier.name", ondelete="CASCADE", primary_key=True)
    version: int = Field(primary_key=True)
    method: str
    labels: list[str] = Field(sa_type=JSON)
    rows: dict[str, int] = Field(sa_type=JSON)
    evaluation: dict[str, Any] = Field(sa_type=JSON)
    trained: datetime
    corrections: int
    note: str | None
    asked_method: str
    model_file: str
    index_file: str
    review_file: str
    table_file: str
    """The training table as Parquet: `text`, `label`, and the upload's other columns, as uploaded."""
    learned_file: str
    """The same with aliases and corrections applied."""

    @property
    def files(self) -> list[str]:
        return [self.model_file, self.index_file, self.review_file, self.table_file, self.learned_file]

    def public(self, *, active: bool) -> TextClassifier:
        return TextClassifier(name=self.classifier, active=active, **self.model_dump())


class CorrectionRow(SQLModel, table=True):
    __tablename__ = "text_correction"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = Field(default=None, primary_key=True)
    classifier: str = Field(foreign_key="text_classifier.name", index=True)
    text: str
    label: str
    corrected_by: str
    corrected: datetime = Field(default_factory=now)

    def public(self) -> StoredTextCorrection:
        return StoredTextCorrection.model_validate(self, from_attributes=True)


class ClassifiedFileRow(SQLModel, table=True):
    __tablename__ = "text_classified_file"

    id: int = Field(primary_key=True)
    """Its job's id."""
    classifier: str
    file: str
    expires: datetime = Field(index=True)
