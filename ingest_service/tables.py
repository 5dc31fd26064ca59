import uuid
from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger
from sqlmodel import Field, Session, SQLModel, select

from infra.api.fleets import Fleet, FleetSettings, StoredUpload
from infra.database import now
from infra.errors import Problem, quoted


class FleetRow(SQLModel, table=True):
    __tablename__ = "fleet"

    name: str = Field(primary_key=True)
    chosen: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    version: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """New with every change of the fleet's settings or records."""
    deleting: bool = False
    created: datetime = Field(default_factory=now)

    @property
    def settings(self) -> FleetSettings:
        return FleetSettings.model_validate(self.chosen)

    def public(self) -> Fleet:
        return Fleet(name=self.name, created=self.created, **self.chosen)


def fleet_or_raise(session: Session, name: str) -> FleetRow:
    fleet = session.get(FleetRow, name)
    if fleet is None or fleet.deleting:
        raise Problem(f"There is no fleet {quoted(name)}. Make it with PUT /v1/fleets/{name}.", 404)
    return fleet


class OfFleet(SQLModel):
    fleet: str = Field(foreign_key="fleet.name", ondelete="CASCADE", index=True)


class MappingRow(OfFleet, table=True):
    __tablename__ = "mapping"

    id: int = Field(default=None, primary_key=True)
    name: str
    options: dict[str, Any] = Field(sa_type=JSON)

    @classmethod
    def named(cls, session: Session, fleet: str, name: str) -> "MappingRow | None":
        return session.exec(select(cls).where(cls.fleet == fleet, cls.name == name)).first()


class UploadRow(OfFleet, table=True):
    __tablename__ = "upload"

    id: int = Field(primary_key=True)
    """Its job's id, so that uploads rank in the order in which they were accepted."""
    kind: str
    filename: str | None
    uploaded: datetime = Field(default_factory=now)
    uploaded_by: str
    first_day: date | None
    last_day: date | None
    covers_from: date | None
    covers_to: date | None
    covers_trains: list[str] = Field(sa_type=JSON)
    available_at: datetime | None
    read: int = Field(sa_type=BigInteger)
    stored: int = Field(sa_type=BigInteger)
    updated: int = Field(sa_type=BigInteger)
    duplicates: int = Field(sa_type=BigInteger)
    rejected: int = Field(sa_type=BigInteger)
    rejected_file: str | None

    def public(self) -> StoredUpload:
        return StoredUpload.model_validate(self, from_attributes=True)


class VariableRow(OfFleet, table=True):
    __tablename__ = "variable"

    id: int = Field(default=None, primary_key=True)
    source: str
    key: str
    name: str
    kind: str
    set_by_user: bool = False


class PartRow(OfFleet, table=True):
    """The rows of one kind from (`block`, `train`) up to where the next part begins."""

    __tablename__ = "part"

    id: int = Field(default=None, primary_key=True)
    kind: str
    block: int
    train: str
    rows: int
    file: str
    rollups: dict[str, str] = Field(sa_type=JSON)
    trains: dict[str, list[int | None]] = Field(sa_type=JSON)
    """Each train's `TrainInPart`."""
    uploads: list[int] = Field(sa_type=JSON)
    variables: list[str] = Field(sa_type=JSON)
    """`KEY_SLOT` of each variable that has a value here."""

    @property
    def files(self) -> list[str]:
        return [self.file, *self.rollups.values()]


def upload_or_raise(session: Session, fleet: str, upload: int) -> UploadRow:
    fleet_or_raise(session, fleet)
    row = session.get(UploadRow, upload)
    if row is None or row.fleet != fleet:
        raise Problem(f"The fleet has no upload {upload}. GET /v1/fleets/{fleet}/uploads lists them.", 404)
    return row
