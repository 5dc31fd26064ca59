"""Spreadsheets: every sheet, with its cells as a CSV of it would spell them."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial, reduce

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.reading import ReadOptions
from infra.errors import Problem, quoted
from infra.settings import MEGABYTE
from infra.spelling import folded
from infra.tables import limits
from infra.tables.archives import File
from infra.tables.cells import any_match
from infra.tables.grid import CHUNK_ROWS, HEAD_ROWS, Chunk, Grid

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_BEYOND_Z = re.compile(rb'c r="[A-Z][A-Z]')
_DATE_AND_TIME = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"


def grids(file: File, options: ReadOptions) -> list[Grid]:
    try:
        _check_size(file)
        book = fastexcel.read_excel(file.path.read_bytes())
        wanted = {folded(name) for name in options.sheet}
        if missing := wanted - {folded(name).strip() for name in book.sheet_names}:
            sheets = ", ".join(map(quoted, book.sheet_names))
            raise Problem(f"{file.name} has no sheet {quoted(min(missing))}. Its sheets are: {sheets}.")
        return [
            _grid(file, book, name)
            for name in book.sheet_names
            if not wanted or folded(name).strip() in wanted
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        raise Problem(
            f"{file.name} is a damaged or password-protected workbook ({quoted(error, 100)})."
        ) from error


def _check_size(file: File) -> None:
    """A sheet is read as the full rectangle round its cells, so one far cell could exhaust the memory."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.IN_MEMORY_BYTES:
            raise limits.too_large(
                f"Unpacked, {file.name}", limits.IN_MEMORY_BYTES // MEGABYTE, "MB", "Save it as CSV."
            )
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and _BEYOND_Z.search(sheet := archive.read(name)):
                letters, rows = b"", 0
                for cell in _FILLED_CELL.finditer(sheet):
                    letters, rows = max(letters, cell[1].rjust(3, b"@")), max(rows, int(cell[2]))
                columns = reduce(lambda number, letter: number * 26 + letter - ord("@"), letters, 0)
                limits.check_width(file.name, columns)
                if columns * rows > limits.SHEET_CELLS:
                    raise limits.too_large(
                        f"A sheet of {file.name}", limits.SHEET_CELLS, "cells", "Save it as CSV."
                    )


def _grid(file: File, book: fastexcel.ExcelReader, name: str) -> Grid:
    cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_arrow()
    rows = zip(*(column.to_pylist() for column in cells.slice(0, 4 * HEAD_ROWS).columns), strict=True)
    head = [(line, [(cell or "").strip() for cell in row]) for line, row in enumerate(rows, 1) if any(row)]
    return Grid(file.name, "xlsx", head[:HEAD_ROWS], partial(_chunks, book, name, cells), sheet=name)


def _chunks(book: fastexcel.ExcelReader, name: str, cells: pa.RecordBatch, after: int) -> Iterator[Chunk]:
    columns = [_dates_or_times(column) for column in cells.slice(after).columns]
    # As text, numbers come rounded to nine places. Columns that may have lost digits are read again.
    if rounded := [at for at, column in enumerate(columns) if any_match(column, r"^-?\d+\.\d{6,9}$")]:
        sheet = book.load_sheet(
            name, header_row=None, skip_rows=after, schema_sample_rows=None, use_columns=rounded
        )
        for at, numbers in zip(rounded, sheet.to_arrow().columns, strict=True):
            if pa.types.is_floating(numbers.type) and len(numbers) == len(columns[at]):
                columns[at] = numbers.cast(pa.string())
    rows = cells.num_rows - after
    for start in range(0, rows, CHUNK_ROWS):
        stop = min(start + CHUNK_ROWS, rows)
        yield Chunk(
            [column[start:stop] for column in columns], np.arange(start, stop) + after + 1, stop / rows
        )


def _dates_or_times(column: pa.Array) -> pa.Array:
    """A spreadsheet gives a date a time of midnight, and a time of day a date in 1899."""
    stamps = column.filter(pc.match_substring_regex(column, _DATE_AND_TIME))
    if len(stamps) == 0:
        return column
    if pc.all(pc.ends_with(stamps, " 00:00:00")).as_py():
        column = pc.replace_substring_regex(column, r"^((?:19|20)\d\d-\d\d-\d\d) 00:00:00$", r"\1")
    return pc.replace_substring_regex(column, r"^1899-12-3[01] ", "")
