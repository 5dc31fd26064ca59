"""The one place that opens DuckDB."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import duckdb

from infra.settings import settings
from infra.store.scratch import own_folder

Cursor = duckdb.DuckDBPyConnection


@cache
def _database() -> Cursor:
    database = duckdb.connect(
        config={
            "memory_limit": f"{settings().table_memory_mb}MB",
            "temp_directory": str(own_folder() / "duckdb"),
            # A depot may have no internet, and the wheel holds every extension that we use.
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
        }
    )
    database.execute("SET GLOBAL TimeZone = 'UTC'")
    return database


def cursor() -> Cursor:
    """A connection for one thread, with its own temporary tables, under the process's memory limit."""
    return _database().cursor().execute("SET enable_progress_bar = false")


def literal(text: str | Path) -> str:
    """Text as an SQL constant, for the statements that take no parameters (views and COPY)."""
    return "'" + str(text).replace("'", "''") + "'"


def parquet(files: Iterable[Path]) -> str:
    """The SQL table that joins these files' rows, matching columns by name."""
    listed = ", ".join(map(literal, files))
    return f"read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
