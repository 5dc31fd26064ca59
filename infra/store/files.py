"""Putting files into the configured store, and getting at them."""

import re
import uuid
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from infra.errors import Problem
from infra.settings import MEGABYTE, settings
from infra.store.folder import Folder
from infra.threads import in_threads

if TYPE_CHECKING:
    from infra.store.bucket import Bucket

FOLDER = "files"
KEY = re.compile(r"[a-z]+/[0-9a-f]{2}/[0-9a-f]{32}(?:\.\w+)?")


@cache
def place() -> "Folder | Bucket":
    if settings().database_url and not settings().store_url:
        raise Problem(
            "With RAILCAST_DATABASE_URL, set RAILCAST_STORE_URL too: every process needs the same files."
        )
    url = settings().store_url or str(settings().data.absolute() / FOLDER)
    if url.startswith("s3://"):
        from infra.store.bucket import Bucket

        return Bucket(url, settings().folder("cache/files"), settings().cache_mb * MEGABYTE)
    if not (root := Path(url.removeprefix("file://"))).is_absolute():
        raise Problem("RAILCAST_STORE_URL must be s3://BUCKET/PREFIX, or a folder's absolute path.")
    return Folder(root)


def put(file: Path, area: str) -> str:
    """Move a file into the store, and give its key."""
    name = uuid.uuid4().hex
    place().take(file, key := f"{area}/{name[:2]}/{name}{file.suffix}")
    return key


def path(key: str) -> Path:
    """On this machine, for the next hour."""
    return place().path(key)


def paths(keys: Sequence[str]) -> list[Path]:
    if isinstance(place(), Folder) or len(keys) < 3:
        return list(map(path, keys))
    return list(in_threads(path, keys, threads=8))
