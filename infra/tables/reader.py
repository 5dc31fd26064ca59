"""From an upload's files to tables of named columns. Every upload of every service is read here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.reading import ReadOptions, TableRead
from infra.clock import Integers
from infra.errors import Problem
from infra.tables import delimited, json_rows, limits, parquet, workbook
from infra.tables.archives import File, Unpacker
from infra.tables.cells import ends, flags, trimmed
from infra.tables.grid import Chunk, Grid
from infra.tables.header import Header, HeaderFinder, Layout, NoTable

_OTHER_FILES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"Rar!": "RAR",
    b"7z\xbc": "7z",
}


@dataclass
class Rows:
    """Some of a table's rows, without the blank ones. Cells are as the file spells them, and may be empty."""

    targets: dict[str, list[pa.Array]]
    """Each target's column, or its columns where the user joins several."""
    others: dict[str, pa.Array]
    lines: Integers
    faults: dict[int, str]
    """Why a row, by its index here, is not a row of this table."""

    def text(self, target: str) -> pa.Array:
        """A target's trimmed cells, joined by a space; null where there is nothing, or no such column."""
        columns = [trimmed(column) for column in self.targets.get(target, [])]
        if len(columns) > 1:
            return trimmed(pc.binary_join_element_wise(*(column.fill_null("") for column in columns), " "))
        return columns[0] if columns else pa.nulls(len(self.lines), pa.string())


@dataclass
class Table:
    grid: Grid
    header: Header
    file_number: int

    def read_as(self, other_role: str = "kept") -> TableRead:
        names, grid = self.header.names, self.grid
        roles = {
            names[at] or f"#{at + 1}": target for target, some in self.header.found.items() for at in some
        }
        roles |= dict.fromkeys(self.header.others(), other_role)
        roles |= {names[at] or f"#{at + 1}": "ignored" for at in self.header.ignored}
        line = self.header.line or None
        return TableRead(
            name=grid.name,
            format=grid.format,
            encoding=grid.encoding,
            delimiter=grid.delimiter,
            header_line=line,
            columns=roles,
        )

    def cells(self, rows: Rows | None) -> dict[str, pa.Array | None]:
        """The columns that were read, under the file's names and in its order.

        Without rows, just the names.
        """
        named = {
            at: (self.header.names[at] or f"#{at + 1}", rows and rows.targets[target][index])
            for target, positions in self.header.found.items()
            for index, at in enumerate(positions)
        }
        named |= {at: (name, rows and rows.others[name]) for name, at in self.header.others().items()}
        return dict(named[at] for at in sorted(named))

    def chunks(self) -> Iterator[Chunk]:
        return self.grid.chunks(self.header.line)

    def rows(self, chunk: Chunk) -> Rows:
        """Apart from `chunks`, so that several threads can do this at once."""
        header, size = self.header, len(chunk.lines)
        columns = chunk.columns + [pa.nulls(size, pa.string())] * (len(header.names) - len(chunk.columns))
        for column in columns:
            self._check_cell_length(column, chunk.lines)
        mine = sorted({*header.others().values(), *(at for some in header.found.values() for at in some)})
        faults = self._overlong_rows(columns, mine) | chunk.faults
        keep = np.ones(size, np.bool_)
        for fillers in ([""] * len(mine), [header.names[at] for at in mine]):
            keep[_rows_equal_to([columns[at] for at in mine], fillers, size)] = False
        keep[list(faults)] = True
        if not keep.all():
            moved = np.cumsum(keep) - 1
            columns = [column.filter(keep) for column in columns]
            faults = {int(moved[at]): fault for at, fault in faults.items()}
        lines = chunk.lines[keep]
        targets = {target: [columns[at] for at in some] for target, some in header.found.items()}
        targets |= {target: [pa.repeat(value, len(lines))] for target, value in header.given.items()}
        return Rows(targets, {name: columns[at] for name, at in header.others().items()}, lines, faults)

    def _check_cell_length(self, column: pa.Array, lines: Integers) -> None:
        if len(column) and np.diff(ends(column)).max() > limits.CELL_CHARACTERS:
            too_long = flags(pc.greater(pc.utf8_length(column), limits.CELL_CHARACTERS))
            if too_long.any():
                raise limits.long_cell(self.grid.name, int(lines[too_long][0]))

    def _overlong_rows(self, columns: list[pa.Array], mine: list[int]) -> dict[int, str]:
        """A delimiter inside an unquoted cell shifts the cells after it, so none of them can be trusted."""
        if self.grid.delimiter is None:
            return {}
        width = max([*mine, *(at for at, name in enumerate(self.header.names) if name)]) + 1
        reason = "more cells than the header has; a cell that holds the delimiter needs quotation marks"
        filled = (np.flatnonzero(flags(trimmed(column).is_valid())) for column in columns[width:])
        return {int(at): reason for rows in filled for at in rows}


def _rows_equal_to(columns: list[pa.Array], cells: list[str], size: int) -> Integers:
    """Finds blank rows, and the header where joined files repeat it."""
    rows = np.arange(size)
    for column, cell in zip(columns, cells, strict=True):
        some = column if len(rows) == size else column.take(rows)
        rows = rows[flags(pc.equal(pc.utf8_trim_whitespace(some.fill_null("")), cell))]
        if len(rows) == 0:
            break
    return rows


@dataclass
class Upload:
    tables: list[Table]
    skipped: list[str]
    """Why each other sheet or file was passed over."""


def open_upload(
    files: Sequence[File],
    layout: Layout,
    options: ReadOptions,
    scratch: Path,
    *,
    supplied: Sequence[str] = (),
) -> Upload:
    """Find every table with the layout's columns. If there is none, say what the nearest one lacks."""
    finder = HeaderFinder(layout, options, supplied)
    unpacker = Unpacker(scratch, sum(file.path.stat().st_size for file in files))
    tables: list[Table] = []
    misses: list[NoTable] = []
    for number, file in enumerate(plain for packed in files for plain in unpacker.plain_files(packed)):
        try:
            sheets = _sheets(file, options)
        except NoTable as miss:
            sheets = []
            misses.append(miss)
        for readings in sheets:
            try:
                grid, headers = _first_with_table(readings, finder)
                tables += [Table(grid, header, number) for header in headers]
            except NoTable as miss:
                misses.append(miss)
    if not tables:
        raise max(misses, key=lambda miss: miss.matched, default=Problem("The archive holds no file."))
    return Upload(tables, [miss.detail for miss in misses])


def _sheets(file: File, options: ReadOptions) -> list[list[Grid]]:
    """For each sheet of a file, the ways in which it could be read."""
    start = file.start()
    for mark, what in _OTHER_FILES.items():
        if start.startswith(mark):
            raise NoTable(f"{file.name} is {what}. Railcast reads CSV, xlsx, JSON, Parquet, gzip and zip.")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return [[grid] for grid in workbook.grids(file, options)]
    if start.startswith(b"PAR1"):
        return [[parquet.grid(file)]]
    if json_rows.looks_like_json(file):
        return [[json_rows.grid(file, options.encoding)]]
    return [delimited.grids(file, options)]


def _first_with_table(readings: list[Grid], finder: HeaderFinder) -> tuple[Grid, list[Header]]:
    misses = []
    for grid in readings:
        try:
            return grid, finder.headers(grid)
        except NoTable as miss:
            misses.append(miss)
    raise max(misses, key=lambda miss: miss.matched)
