"""Files that no row needs any more."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlmodel import Field, Session, SQLModel

from infra.database import now

# A reader that was handed a list of files may still be at them when they are replaced.
READERS_GRACE = timedelta(hours=1)


class DiscardedFile(SQLModel, table=True):
    __tablename__ = "discarded_file"

    id: int | None = Field(default=None, primary_key=True)
    key: str
    delete_at: datetime = Field(index=True)


def discard(session: Session, keys: Iterable[str | None], *, grace: timedelta = READERS_GRACE) -> None:
    """Have files deleted, provided that the transaction commits."""
    session.add_all(DiscardedFile(key=key, delete_at=now() + grace) for key in keys if key)
