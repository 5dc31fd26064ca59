"""A database and its file store belong together.

With another's store, files would be missed or cleared away.
"""

import uuid
from contextlib import suppress
from datetime import datetime

from sqlmodel import Field, Session, SQLModel, select

from infra import store
from infra.database import migrate, now, writing
from infra.errors import Outage, Problem
from infra.settings import settings
from infra.store.files import place

_MARK = "installation"


class InstallationRow(SQLModel, table=True):
    """The only row."""

    __tablename__ = "installation"

    id: str = Field(default_factory=lambda: uuid.uuid4().hex, primary_key=True)
    marked: bool = False
    """The store holds this id."""
    swept: datetime = Field(default_factory=now)
    deleting_resumes: datetime = Field(default_factory=now)
    """A backup keeps pushing this ahead."""


def installation(session: Session) -> InstallationRow:
    return session.exec(select(InstallationRow)).one()


def check_store(row: InstallationRow) -> None:
    found = place().read(_MARK)
    if found != (row.id.encode() if found or row.marked else None):
        raise Problem(
            "The file store "
            f"{'belongs to another database' if found else 'lacks the files of this database'}. Give every "
            "process the RAILCAST_DATABASE_URL and RAILCAST_STORE_URL of the first start, or begin with a "
            "new database and an empty store.",
            503,
        )


def prepare() -> None:
    """Migrate the database, and see that the store is its own. Any number of processes may do so at once."""
    settings().data.mkdir(mode=0o700, parents=True, exist_ok=True)
    place()  # Its settings are checked before anything is written.
    migrate()
    with writing() as session:
        if session.exec(select(InstallationRow)).first() is None:
            session.add(InstallationRow())
    with writing() as session:
        if not (row := installation(session)).marked:
            check_store(row)
            with store.scratch() as folder:
                (folder / _MARK).write_text(row.id)
                place().copy_in(folder / _MARK, _MARK)
            row.marked = True
            return
    # A store that is down must not keep a process from serving the rest.
    with suppress(Outage):
        check_store(row)
