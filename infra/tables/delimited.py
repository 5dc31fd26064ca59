"""CSV and its relatives. Arrow splits the regular stretches of a file, and Python's reader the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.csv

from infra.api.reading import ReadOptions
from infra.tables import limits
from infra.tables.archives import File
from infra.tables.grid import HEAD_ROWS, Chunk, Grid
from infra.tables.text_file import TextFile, encoding_of

_UNCLOSED = "a quotation mark opens a cell and nothing closes it"
_STRETCH = 200_000
Record = tuple[int, int, list[str], str | None]
"""First line, last line, cells, and a fault if there is one."""


def grids(file: File, options: ReadOptions) -> list[Grid]:
    """The file as each possible delimiter splits it, the most regular first."""
    encoding = options.encoding or encoding_of(file)
    with TextFile(file, encoding) as text:
        lines = list(islice(iter(text.line, ""), 4 * HEAD_ROWS))
    delimiters = [options.delimiter.replace("tab", "\t")] if options.delimiter else "\t;|,"
    start = "".join(lines)
    if declared := re.match(r'"?sep=(.)"?\s*\n', start):
        delimiters, lines[0] = declared[1], "\n"
    found = []
    for delimiter in [one for one in delimiters if one in start] or [delimiters[-1]]:
        records = (
            record
            for record in _records(file, lines, iter(()), 1, delimiter)
            if any(map(str.strip, record[2]))
        )
        head = [(last, [cell.strip() for cell in cells]) for _, last, cells, _ in islice(records, HEAD_ROWS)]
        chunks = partial(_chunks, file, encoding, delimiter)
        found.append(Grid(file.name, "csv", head, chunks, encoding=encoding, delimiter=delimiter))
    return sorted(found, key=_regularity, reverse=True)


def _regularity(grid: Grid) -> int:
    return max(Counter(len(cells) for _, cells in grid.head if len(cells) > 1).values(), default=0)


def _chunks(file: File, encoding: str, delimiter: str, after: int) -> Iterator[Chunk]:
    with TextFile(file, encoding) as text:
        for _ in range(after):
            text.line()
        line = after + 1
        while block := text.block():
            for columns, lines, beyond in _stretches(block, delimiter):
                if columns:
                    yield Chunk(columns, np.arange(line, line + len(columns[0])), text.share())
                    line += len(columns[0])
                    continue
                records = _records(file, lines, chain(beyond, iter(text.line, "")), line, delimiter)
                while some := list(islice(records, 20_000)):
                    yield _chunk(file, some, text.share())
                    line = some[-1][1] + 1


def _stretches(
    block: str, delimiter: str
) -> Iterator[tuple[list[pa.Array] | None, list[str], Iterable[str]]]:
    """Columns, or else lines and the block's rest. One odd row must not slow down its whole block."""
    if columns := _regular(block, delimiter):
        yield columns, [], ()
        return
    rest = io.StringIO(block)
    while stretch := rest.read(_STRETCH) + rest.readline():
        columns = _regular(stretch, delimiter)
        yield columns, [] if columns else io.StringIO(stretch).readlines(), rest


def _regular(block: str, delimiter: str) -> list[pa.Array] | None:
    """The block's columns, provided that every line is one row with as many cells as the first."""
    quotes = '"' in block
    first = block[: block.index("\n")]
    if (quotes and f'{delimiter} "' in block) or len(first) > limits.CELL_CHARACTERS:
        return None
    names = [str(at) for at in range(len(next(csv.reader([first], delimiter=delimiter))) or 1)]
    # The empty line behind the block is swallowed if the last row leaves a quotation mark open.
    data = block.encode() + b"\n" if quotes else block.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if quotes and table.num_rows != data.count(b"\n"):
        return None
    return [column.chunk(0) for column in table.slice(0, table.num_rows - quotes).combine_chunks().columns]


def _records(
    file: File, lines: list[str], beyond: Iterator[str], first: int, delimiter: str
) -> Iterator[Record]:
    """The rows that start in these lines. A quoted cell may reach beyond them."""

    def feed(start: int) -> Iterable[str]:
        yield from (lines[at] for at in range(start, len(lines)))
        for line in beyond:
            lines.append(line)
            yield line

    reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    at = 0
    while at < len(lines):
        start, rows = at, reader(feed(at), strict=True)
        try:
            while at < len(lines):
                cells = next(rows)
                yield first + at, first + start + rows.line_num - 1, cells, None
                at = start + rows.line_num
        except csv.Error:
            # A stray quotation mark must not swallow the rows below it, so this line is read alone.
            try:
                cells = next(reader([lines[at].rstrip("\n") + "\n"]))
            except csv.Error:
                raise limits.long_cell(file.name, first + at) from None
            yield first + at, first + at, cells, _UNCLOSED if cells[-1].endswith("\n") else None
            at += 1


def _chunk(file: File, records: list[Record], share: float) -> Chunk:
    rows = [cells for _, _, cells, _ in records]
    limits.check_width(file.name, max(map(len, rows)))
    columns = [pa.array(column, pa.string()) for column in zip_longest(*rows, fillvalue="")]
    faults = {at: fault for at, (_, _, _, fault) in enumerate(records) if fault}
    return Chunk(columns, np.array([line for line, _, _, _ in records]), share, faults)
