"""What every file format becomes: rows of text cells, before anything is known of their meaning."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from infra.clock import Integers

HEAD_ROWS = 60
CHUNK_ROWS = 200_000


@dataclass
class Chunk:
    columns: list[pa.Array]
    lines: Integers
    share: float
    """How much of the grid has been read with this chunk."""
    faults: dict[int, str] = field(default_factory=dict)
    """Why a row, by its index in the chunk, could not be split into cells."""


@dataclass
class Grid:
    file: str
    format: str
    head: list[tuple[int, list[str]]]
    """The first rows that hold anything, each with its last line. Line 0 is a format's own column names."""
    chunks: Callable[[int], Iterator[Chunk]]
    """The rows after a line."""
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.sheet}" if self.sheet else self.file
