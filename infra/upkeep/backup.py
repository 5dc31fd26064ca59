"""A backup is a data folder like any other, so backing up and restoring are one copy in two directions."""

import hashlib
import json
import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from sqlalchemy import Connection, Engine, Table, insert, select, text

from infra import store
from infra.database import SQLITE_FILE, connect, engine, in_folder, migrate, now, reading, writing
from infra.errors import Outage, Problem
from infra.settings import settings
from infra.store.files import FOLDER, place
from infra.store.folder import Folder
from infra.threads import in_threads
from infra.upkeep.identity import installation, prepare
from infra.upkeep.references import needed_files, tables_of

_NOT_COPIED = {"alembic_version", "discarded_file", "installation", "worker"}
_CHECKSUMS = "checksums.json"
_PAUSE = timedelta(minutes=10)


@dataclass(frozen=True)
class Copied:
    rows: int
    files: int


def back_up(target: Path) -> Copied:
    """Of one moment, while Railcast runs. The folder appears once it is whole."""
    if settings().database_url is None and not (settings().data / SQLITE_FILE).exists():
        raise Problem(f"There is no installation in {settings().data}. Pass its folder as --data.")
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise Problem(f"{target} exists already. Name a new or empty folder.")
    prepare()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}-", dir=target.parent) as unfinished:
        (folder := Path(unfinished) / "backup").mkdir(mode=0o700)
        with _nothing_deleted(), _opened(folder) as copy:
            rows, keys = _copy_rows(engine(), copy), _needed(copy)
            files = Folder(folder / FOLDER)
            list(in_threads(lambda key: files.copy_in(store.path(key), key), keys, threads=8))
        sums = {str(file.relative_to(folder)): _checksum(file) for file in map(files.path, keys)}
        (folder / _CHECKSUMS).write_text(json.dumps(sums))
        os.sync()
        folder.rename(target)
    return Copied(rows, len(keys))


def restore(source: Path) -> Copied:
    """Into the configured installation, which must be new. The source stays as it is."""
    if not (source / SQLITE_FILE).exists():
        raise Problem(f"{source} is no backup or data folder: it has no {SQLITE_FILE}.")
    with tempfile.TemporaryDirectory() as work:
        # A copy, since an older backup has to be migrated.
        _copy_sqlite(source / SQLITE_FILE, Path(work) / SQLITE_FILE)
        with _opened(Path(work)) as backup:
            files, keys = Folder(source / FOLDER), _needed(backup)
            if missing := [key for key in keys if not files.path(key).exists()]:
                raise Problem(
                    f"The backup lacks {len(missing):,} of its files, such as {files.path(missing[0])}."
                )
            _verify(source, keys)
            prepare()
            with reading() as session:
                _check_empty(session.connection())
            list(in_threads(lambda key: place().copy_in(files.path(key), key), keys, threads=8))
            return Copied(_copy_rows(backup, engine()), len(keys))


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _verify(source: Path, keys: set[str]) -> None:
    """A data folder that is no backup has no checksums, nor has a file that a backup gained by being used."""
    sums = json.loads((source / _CHECKSUMS).read_text()) if (source / _CHECKSUMS).exists() else {}
    for name in (f"{FOLDER}/{key}" for key in keys):
        if name in sums and _checksum(source / name) != sums[name]:
            raise Problem(f"The backup is damaged: {source / name} is not what was written.")


def _copy_sqlite(source: Path, target: Path) -> None:
    # With a log beside it, the database is in use or was not closed, and the file alone is not all of it.
    mode = "mode=ro" if source.with_name(f"{source.name}-wal").exists() else "immutable=1"
    try:
        with (
            closing(sqlite3.connect(f"{source.absolute().as_uri()}?{mode}", uri=True)) as old,
            closing(sqlite3.connect(target)) as new,
        ):
            old.backup(new)
    except sqlite3.DatabaseError as error:
        raise Problem(f"Cannot read {source}: {error}.") from None


@contextmanager
def _opened(folder: Path) -> Iterator[Engine]:
    database = connect(in_folder(folder))
    try:
        migrate(database)
        yield database
    finally:
        database.dispose()


@contextmanager
def _nothing_deleted() -> Iterator[None]:
    """The pause runs out by itself, so a killed backup holds nothing up for long."""
    done = threading.Event()

    def extend() -> None:
        with writing() as session:
            installation(session).deleting_resumes = now() + _PAUSE

    def keep_extending() -> None:
        while not done.wait(_PAUSE.total_seconds() / 10):
            with suppress(Outage):
                extend()

    extend()
    threading.Thread(target=keep_extending, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _needed(database: Engine) -> set[str]:
    with reading(database) as session:
        return needed_files(session.connection())


def _copied_tables(connection: Connection) -> list[Table]:
    return [table for table in tables_of(connection).sorted_tables if table.name not in _NOT_COPIED]


def _check_empty(connection: Connection) -> None:
    if any(connection.execute(select(table).limit(1)).first() for table in _copied_tables(connection)):
        raise Problem(
            "The installation to restore into has been used. Restore into a new data folder, or a new "
            "database and store, before you start Railcast on it."
        )


def _copy_rows(source: Engine, target: Engine) -> int:
    count = 0
    with reading(source) as old_session, writing(target) as new_session:
        old, new = old_session.connection(), new_session.connection()
        _check_empty(new)
        theirs = tables_of(old).tables
        for table in _copied_tables(new):
            for rows in old.execute(
                select(theirs[table.name]), execution_options={"yield_per": 1000}
            ).partitions():
                new.execute(insert(table), [row._asdict() for row in rows])
                count += len(rows)
            if "id" in table.c and table.c.id.type.python_type is int:
                _continue_ids(table.name, old, new)
    return count


def _continue_ids(table: str, old: Connection, new: Connection) -> None:
    """The id of a deleted row, such as a model or an old job, must not come to mean another."""
    named = {"table": table}
    last = old.scalar(
        text(
            "SELECT seq FROM sqlite_sequence WHERE name = :table"
            if old.dialect.name == "sqlite"
            else "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))"
        ),
        named,
    ) or old.scalar(text(f'SELECT max(id) FROM "{table}"'))
    if last and new.dialect.name == "sqlite":
        new.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), named)
        new.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), named | {"last": last})
    elif last:
        new.execute(
            text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :last)"), named | {"last": last}
        )
