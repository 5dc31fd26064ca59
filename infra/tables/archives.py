"""Files as they arrive, perhaps packed, to plain files. A format is known by content, never by name."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, ClassVar

from infra.errors import Problem
from infra.settings import MEGABYTE, settings
from infra.tables import limits

_BROKEN = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


@dataclass(frozen=True)
class File:
    UNNAMED: ClassVar[str] = "The upload"

    name: str
    path: Path

    def start(self, size: int = 8) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


class Unpacker:
    def __init__(self, folder: Path, packed_bytes: int) -> None:
        self._paths = (folder / f"unpacked-{number}" for number in count())
        by_ratio = max(100 * MEGABYTE, packed_bytes * limits.PACKING_RATIO)
        self._limit = self._left = min(settings().max_unpacked_mb * MEGABYTE, by_ratio)
        self._files = 0

    def plain_files(self, file: File, depth: int = 0) -> Iterator[File]:
        try:
            inner = list(self._inner(file))
        except _BROKEN as error:
            raise Problem(f"{file.name} is damaged, cut short or locked by a password ({error}).") from error
        if inner == [file]:
            yield file
        elif depth == 3:
            raise limits.too_large(file.name, 3, "archives inside each other")
        else:
            for member in inner:
                yield from self.plain_files(member, depth + 1)

    def _inner(self, file: File) -> Iterator[File]:
        if file.start(2) == b"\x1f\x8b":
            with gzip.open(file.path) as content:
                yield self._written(file.name.removesuffix(".gz"), content)
        elif file.start(4) in (b"PK\x03\x04", b"PK\x05\x06"):
            with zipfile.ZipFile(file.path) as archive:
                self._check_room(sum(member.file_size for member in archive.infolist()))
                yield from [file] if is_workbook(archive) else self._members(archive)
        else:
            yield file

    def _members(self, archive: zipfile.ZipFile) -> Iterator[File]:
        self._files += len(archive.infolist())
        if self._files > limits.FILES_IN_ARCHIVE:
            raise limits.too_large("The archive", limits.FILES_IN_ARCHIVE, "files")
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            hidden = any(
                part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(member.filename).parts
            )
            if not member.is_dir() and not hidden:
                with archive.open(member) as content:
                    yield self._written(member.filename, content)

    def _written(self, name: str, content: IO[bytes] | BufferedIOBase) -> File:
        path = next(self._paths)
        with path.open("wb") as file:
            while block := content.read(1 << 22):
                self._check_room(len(block))
                self._left -= file.write(block)
        return File(name, path)

    def _check_room(self, size: int) -> None:
        if size > self._left:
            raise limits.too_large("Unpacked, the upload", self._limit // MEGABYTE, "MB", "Send it in parts.")
