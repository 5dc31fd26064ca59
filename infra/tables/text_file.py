"""An uploaded file's bytes as text."""

import re
from functools import partial
from itertools import cycle, islice
from typing import TextIO

import charset_normalizer

from infra.errors import Problem, quoted
from infra.tables import limits
from infra.tables.archives import File

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_BREAK = re.compile(rb'[\s,;"]')


def _sample(file: File) -> bytes:
    """The words that are not ASCII. Among plain cells, a few umlauts are too easily overlooked."""
    with file.path.open("rb") as binary:
        blocks = iter(partial(binary.read, 1 << 20), b"")
        block = next((block for block in blocks if not block.isascii()), None) or file.start(4096)
    if len(block) == 1 << 20 and (cut := block.rfind(b"\n")) > 0:
        block = block[: cut + cut % 2]
    words = (
        []
        if block.isascii() or b"\0" in block
        else [word for word in _BREAK.split(block) if not word.isascii()]
    )
    return b" ".join(islice(cycle(words), 300)) or block


def encoding_of(file: File) -> str:
    matches = charset_normalizer.from_bytes(_sample(file), cp_isolation=_ENCODINGS, threshold=100)
    # Bytes are hardly ever valid UTF-8 by chance, whereas accented UTF-8 can pass for fluent GB18030.
    best = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if best is None:
        raise Problem(
            f"{file.name} is not a table in a format or encoding that Railcast knows. Try `encoding`."
        )
    return best.encoding


class TextFile:
    """A file's text in whole lines, with its faults as problems."""

    def __init__(self, file: File, encoding: str) -> None:
        self._file, self._encoding = file, encoding

    def __enter__(self) -> "TextFile":
        try:
            self._text: TextIO = self._file.path.open(encoding=self._encoding)
        except (LookupError, ValueError):
            raise Problem(
                f"encoding: {quoted(self._encoding)} is not known. Try utf-8, cp1252 or gb18030."
            ) from None
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._text.close()
        if isinstance(error, UnicodeError):
            raise Problem(
                f"{self._file.name} is not all {self._encoding} text. Name its `encoding`."
            ) from error

    def line(self) -> str:
        line = self._text.readline(limits.ROW_CHARACTERS)
        if len(line) == limits.ROW_CHARACTERS:
            raise limits.too_large(f"A line of {self._file.name}", limits.ROW_CHARACTERS, "characters")
        return line.removeprefix("\ufeff")

    def block(self) -> str:
        block = (self._text.read(16_000_000) + self.line()).removeprefix("\ufeff")
        return block if not block or block.endswith("\n") else block + "\n"

    def share(self) -> float:
        return self._text.buffer.tell() / max(self._file.path.stat().st_size, 1)

    def whole(self) -> str:
        return self._text.read().removeprefix("\ufeff")
