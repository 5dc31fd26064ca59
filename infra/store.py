"""The file store. Files are immutable, and known by a key that a database row holds."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import Field, Session, SQLModel, col, delete, select

from infra.database import now, reading, writing
from infra.settings import settings

# A reader that was handed a list of files may still be at them when they are replaced.
READERS_GRACE = timedelta(hours=1)


class DiscardedFile(SQLModel, table=True):
    __tablename__ = "discarded_file"

    id: int | None = Field(default=None, primary_key=True)
    key: str
    delete_at: datetime = Field(index=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for work in progress, from which `put` can move a file without copying it."""
    with tempfile.TemporaryDirectory(dir=settings().folder("scratch")) as folder:
        yield Path(folder)


def put(file: Path, area: str) -> str:
    """Move a file into the store. It is on disk before its key can be committed."""
    name = uuid.uuid4().hex
    key = f"{area}/{name[:2]}/{name}{file.suffix}"
    target = path(key)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(file, target)
    for written in (target, target.parent):
        descriptor = os.open(written, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    return key


def path(key: str) -> Path:
    return settings().data / "files" / key


def discard(session: Session, keys: Iterable[str | None], *, grace: timedelta = READERS_GRACE) -> None:
    """Have files deleted, provided that the transaction commits."""
    session.add_all(DiscardedFile(key=key, delete_at=now() + grace) for key in keys if key)


def delete_discarded() -> None:
    with reading() as session:
        due = session.exec(select(DiscardedFile).where(DiscardedFile.delete_at <= now()).limit(1000)).all()
    for file in due:
        path(file.key).unlink(missing_ok=True)
    if due:
        with writing() as session:
            session.exec(delete(DiscardedFile).where(col(DiscardedFile.id).in_([file.id for file in due])))
