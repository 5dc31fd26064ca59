"""This process's folder for work in progress."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from infra.settings import settings


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@cache
def own_folder() -> Path:
    """It stays locked while the process lives, so one that is not locked is what a dead process left."""
    root = settings().folder("scratch")
    with _locked(root, fcntl.LOCK_EX):
        for other in root.iterdir():
            with suppress(BlockingIOError), _locked(other, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(other, ignore_errors=True)
        own = Path(tempfile.mkdtemp(dir=root))
        fcntl.flock(os.open(own, os.O_RDONLY), fcntl.LOCK_EX)
    return own


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder from which `put` can move a file without copying it."""
    with tempfile.TemporaryDirectory(dir=own_folder()) as folder:
        yield Path(folder)
