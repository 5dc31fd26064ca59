"""Small CSV files of one shape are checked as one, since a check of few rows costs as much as one of many.

A fleet's logs usually come so, with a file for each download.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from infra.clock import Integers
from infra.tables.grid import Chunk
from infra.tables.reader import Rows, Table

_ENOUGH_CELLS = 500_000
Piece = tuple[Table, Chunk]


def _shape(table: Table) -> object:
    # What a typed file's cells mean depends on its other cells, so it stays alone.
    header, split_by = table.header, table.grid.delimiter or id(table)
    return split_by, header.names, header.span, header.found, [*header.given]


def gathered(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    some, cells = list[Piece](), 0
    for table, chunk in pieces:
        if some and _shape(table) != _shape(some[0][0]):
            yield some
            some, cells = [], 0
        some.append((table, chunk))
        if (cells := cells + len(chunk.lines) * len(chunk.columns)) >= _ENOUGH_CELLS:
            yield some
            some, cells = [], 0
    if some:
        yield some


def _joined(columns: Sequence[pa.Array]) -> pa.Array:
    return columns[0] if len(columns) == 1 else pa.concat_arrays(columns)


@dataclass
class Batch:
    rows: Rows
    tables: list[Table]
    table_of_row: Integers

    @classmethod
    def of(cls, pieces: list[Piece]) -> "Batch":
        each = [table.rows(chunk) for table, chunk in pieces]
        sizes = [len(one.lines) for one in each]
        starts = np.cumsum([0, *sizes[:-1]]).tolist()
        rows = Rows(
            {
                target: list(map(_joined, zip(*(one.targets[target] for one in each), strict=True)))
                for target in each[0].targets
            },
            {name: _joined([one.others[name] for one in each]) for name in each[0].others},
            np.concatenate([one.lines for one in each]),
            {
                start + at: why
                for start, one in zip(starts, each, strict=True)
                for at, why in one.faults.items()
            },
        )
        return cls(rows, [table for table, _ in pieces], np.arange(len(each)).repeat(sizes))

    @property
    def typed(self) -> bool:
        """Whether the format has numbers of its own, and not only text."""
        return self.tables[0].grid.format != "csv"

    @property
    def delimiter(self) -> str | None:
        return self.tables[0].grid.delimiter

    def file_numbers(self) -> pa.Array:
        return pa.array([table.file_number for table in self.tables], pa.int32()).take(self.table_of_row)
