"""The one database: its engine, its two kinds of transaction, and its migrations."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Engine, Executable, event
from sqlmodel import Session, create_engine

from infra.errors import Problem
from infra.settings import settings


def now() -> datetime:
    return datetime.now(UTC)


def _connect(**options: Any) -> Engine:
    given = settings().database_url
    made = create_engine(
        given.get_secret_value() if given else f"sqlite:///{settings().data / 'railcast.db'}",
        pool_size=10,
        max_overflow=60,
        json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
        json_deserializer=from_json,
        **options,
    )
    if made.dialect.name == "sqlite":
        event.listen(made, "connect", _prepare_sqlite)
    return made


@cache
def engine() -> Engine:
    made = _connect()
    if made.dialect.name == "sqlite":
        event.listen(made, "begin", _begin_sqlite)
    return made


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout = 60000", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads first and writes later fails at once when another wrote in between,
    # whatever the timeout. So writers take the lock up front.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )


@contextmanager
def reading() -> Iterator[Session]:
    with Session(engine()) as session:
        yield session


@contextmanager
def writing() -> Iterator[Session]:
    """A transaction that commits when the block ends without an error."""
    with Session(engine().execution_options(writes=True), expire_on_commit=False) as session, session.begin():
        yield session


def glance(statement: Executable, **parameters: object) -> tuple[tuple[Any, ...], ...]:
    """One small query, without the cost of a session or a transaction; quick enough for the event loop."""
    with _single_statements().connect() as connection:
        return tuple(map(tuple, connection.execute(statement, parameters)))


@cache
def _single_statements() -> Engine:
    return _connect(isolation_level="AUTOCOMMIT", pool_reset_on_return=None)


def migrate() -> None:
    from alembic import command  # Slow to import, and only a start needs it.
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    with writing() as session:
        config.attributes["connection"] = session.connection()
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Problem(
                f"The data was written by a newer Railcast; upgrade to open it. ({error})"
            ) from error
