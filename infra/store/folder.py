"""Files in a folder, which may be shared between machines."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path


@dataclass(frozen=True)
class Folder:
    root: Path

    def path(self, key: str) -> Path:
        return self.root / key

    def take(self, file: Path, key: str) -> None:
        """It is on the disk before its key can be committed."""
        self._settle(key, shutil.move, file)

    def copy_in(self, file: Path, key: str) -> None:
        self._settle(key, shutil.copyfile, file)

    def _settle(self, key: str, bring: Callable[[Path, Path], object], file: Path) -> None:
        target = self.path(key)
        new_folders = [folder for folder in target.parents[:3] if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        bring(file, target)
        for written in (target, target.parent, *(folder.parent for folder in new_folders)):
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def read(self, key: str) -> bytes | None:
        try:
            return self.path(key).read_bytes()
        except FileNotFoundError:
            return None

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.path(key).unlink(missing_ok=True)

    def stats(self) -> Iterator[tuple[str, os.stat_result]]:
        for file in self.root.glob("*/*/*"):
            # Another process may delete it meanwhile.
            with suppress(FileNotFoundError):
                yield str(file.relative_to(self.root)), file.stat()

    def listing(self) -> Iterator[tuple[str, datetime]]:
        """Each key, and when it was written."""
        return ((key, datetime.fromtimestamp(stat.st_mtime, UTC)) for key, stat in self.stats())
