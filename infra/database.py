"""The one database: its engine, its two kinds of transaction, and its migrations.

One transaction writes at a time, on PostgreSQL as on SQLite. So whatever a writer has read still holds when
it commits, jobs become visible in the order of their ids, and no code needs a lock of its own.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, Engine, Executable, event, exc, make_url
from sqlalchemy.engine import ExceptionContext
from sqlmodel import Session, create_engine

from infra.errors import Outage, Problem
from infra.settings import settings

SQLITE_FILE = "railcast.db"
_WRITERS_LOCK = int.from_bytes(b"railcast")
_SQLITE_OUTAGES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
# SQLSTATE classes: connection, resources, lock not available, shutdown, system error; and a read-only
# standby.
_POSTGRESQL_OUTAGES = ("08", "53", "55P03", "57", "58", "25006")
_POSTGRESQL: dict[str, Any] = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 10,
    "client_encoding": "utf8",
}
# Threads wait here in turn, and not each on a connection of its own.
_writer = threading.Lock()


def now() -> datetime:
    return datetime.now(UTC)


def in_folder(folder: Path) -> URL:
    return URL.create("sqlite", database=str(folder / SQLITE_FILE))


def _configured() -> URL:
    if (given := settings().database_url) is None:
        return in_folder(settings().data)
    try:
        url = make_url(given.get_secret_value())
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise Problem("RAILCAST_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    return url.set(drivername="postgresql+psycopg")


def _connect(url: URL, **options: Any) -> Engine:
    sqlite = url.get_backend_name() == "sqlite"
    pool = {"pool_size": 10, "max_overflow": 60} if sqlite else {"pool_size": 5, "max_overflow": 3}
    made = create_engine(
        url,
        connect_args={} if sqlite else _postgresql_arguments(url),
        hide_parameters=True,
        json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
        json_deserializer=from_json,
        **pool | options,
    )
    event.listen(made, "handle_error", _explain, retval=True)
    if sqlite:
        event.listen(made, "connect", _prepare_sqlite)
    return made


def _postgresql_arguments(url: URL) -> dict[str, Any]:
    """What the address says itself goes first."""
    ours = {name: value for name, value in _POSTGRESQL.items() if name not in url.query}
    return ours | {"options": f"{url.query.get('options', '')} -c timezone=UTC"}


def connect(url: URL) -> Engine:
    if url.get_backend_name() == "sqlite":
        event.listen(made := _connect(url), "begin", _begin_sqlite)
    else:
        made = _connect(url, pool_pre_ping=True, isolation_level="REPEATABLE READ")
        event.listen(made, "begin", _begin_postgresql)
    return made


@cache
def engine() -> Engine:
    return connect(_configured())


def _explain(context: ExceptionContext) -> Problem | None:
    error = context.original_exception
    if context.is_pre_ping:
        return None
    if (
        context.is_disconnect
        or context.connection is None
        or getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_OUTAGES
        or (getattr(error, "sqlstate", None) or "").startswith(_POSTGRESQL_OUTAGES)
    ):
        return Outage(f"The database cannot be used ({str(error).strip().splitlines()[0]}).")
    return None


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout = 60000", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )


def _begin_postgresql(connection: Connection) -> None:
    if connection.get_execution_options().get("writes"):
        # A repeatable read would see the tables as they were before the wait for the lock. The timeouts keep
        # a frozen process from holding up all others.
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '90s'; SET LOCAL "
            f"idle_in_transaction_session_timeout = '60s'; SELECT pg_advisory_xact_lock({_WRITERS_LOCK})",
            execution_options={"no_parameters": True},
        )


@contextmanager
def reading(database: Engine | None = None) -> Iterator[Session]:
    """All that it reads is of one moment."""
    with Session(database or engine()) as session:
        yield session


@contextmanager
def writing(database: Engine | None = None) -> Iterator[Session]:
    """A transaction that commits when the block ends without an error.

    Keep it short: all other writers wait.
    """
    bound = (database or engine()).execution_options(writes=True)
    with _writer, Session(bound, expire_on_commit=False) as session, session.begin():
        yield session


def glance(statement: Executable, **parameters: object) -> tuple[tuple[Any, ...], ...]:
    """One small query, without the cost of a session or a transaction; quick enough for the event loop."""

    def ask() -> tuple[tuple[Any, ...], ...]:
        with _single_statements().connect() as connection:
            return tuple(map(tuple, connection.execute(statement, parameters)))

    try:
        return ask()
    except Outage:
        # The connection may be from before a restart. Testing it first would double the cost of every query.
        return ask()


@cache
def _single_statements() -> Engine:
    return _connect(_configured(), isolation_level="AUTOCOMMIT", pool_reset_on_return=None, pool_size=2)


def migrate(database: Engine | None = None) -> None:
    from alembic import command  # Slow to import, and only a start needs it.
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    try:
        with writing(database) as session:
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")
    except exc.ProgrammingError as error:
        cause = str(error.orig).splitlines()[0]
        raise Problem(
            f"Cannot make Railcast's tables ({cause}). It needs a database that its user owns."
        ) from error
    except CommandError as error:
        # So that SQLite takes its working files away again.
        (database or engine()).dispose()
        raise Problem(f"The data was written by a newer Railcast; upgrade to open it. ({error})") from error
