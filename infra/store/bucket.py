"""Files in an S3 bucket. DuckDB and Arrow read local copies, which cannot go stale since no file changes."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from infra.errors import Outage, Problem
from infra.store.discarding import READERS_GRACE
from infra.store.folder import Folder
from infra.store.scratch import scratch

_TRIM_SECONDS = 60


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (BaseError, FileNotFoundError) as error:
        raise Outage(f"The file store cannot be used ({str(error).splitlines()[0][:300]}).") from error


class Bucket:
    def __init__(self, url: str, copies: Path, most_bytes: int) -> None:
        # Without a key the library would ask the cloud's metadata address, and time out where there is none.
        if not (os.environ.get("AWS_ACCESS_KEY_ID") and os.environ.get("AWS_SECRET_ACCESS_KEY")):
            raise Problem("An S3 store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        self._remote = S3Store.from_url(
            url,
            client_options={
                "allow_http": os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://"),
                "connect_timeout": "2s",
                "read_timeout": "60s",
                "timeout": "1h",
            },
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
        )
        self._copies, self._most_bytes, self._trimmed = Folder(copies), most_bytes, -float("inf")

    def path(self, key: str) -> Path:
        try:
            os.utime(self._copies.path(key))
        except FileNotFoundError:
            with scratch() as folder:
                with (folder / "copy").open("wb") as file, _reaching():
                    file.writelines(self._remote.get(key).stream())
                self._keep(folder / "copy", key)
        return self._copies.path(key)

    def take(self, file: Path, key: str) -> None:
        self.copy_in(file, key)
        self._keep(file, key)

    def copy_in(self, file: Path, key: str) -> None:
        with _reaching():
            self._remote.put(key, file, max_concurrency=4)

    def _keep(self, file: Path, key: str) -> None:
        # Whole on the disk before it has its name: others take the name as proof.
        with file.open("rb") as written:
            os.fsync(written.fileno())
        self._copies.take(file, key)
        if time.monotonic() - self._trimmed > _TRIM_SECONDS:
            self._trimmed = time.monotonic()
            self._trim()

    def _trim(self) -> None:
        """Drop the copies that were used longest ago, but none that a reader may still be at."""
        size, in_use = 0, time.time() - READERS_GRACE.total_seconds()
        for key, stat in sorted(self._copies.stats(), key=lambda one: -one[1].st_mtime):
            if (size := size + stat.st_size) > self._most_bytes and stat.st_mtime < in_use:
                self._copies.delete([key])

    def read(self, key: str) -> bytes | None:
        with _reaching():
            try:
                return bytes(self._remote.get(key).bytes())
            except FileNotFoundError:
                return None

    def delete(self, keys: Iterable[str]) -> None:
        with _reaching():
            self._remote.delete(keys := list(keys))
        self._copies.delete(keys)

    def listing(self) -> Iterator[tuple[str, datetime]]:
        with _reaching():
            for page in self._remote.list(chunk_size=1000):
                yield from ((one["path"], one["last_modified"]) for one in page)
