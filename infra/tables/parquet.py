"""Parquet files, read as text like every other format so that one set of rules applies."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from infra.errors import Problem, quoted
from infra.settings import MEGABYTE, settings
from infra.tables import limits
from infra.tables.archives import File
from infra.tables.grid import CHUNK_ROWS, Chunk, Grid


def grid(file: File) -> Grid:
    try:
        metadata = pq.read_metadata(file.path)
        names = metadata.schema.to_arrow_schema().names
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(file, error) from error
    limits.check_width(file.name, len(names))
    if metadata.num_rows * len(names) > limits.PARQUET_CELLS:
        raise limits.too_large(file.name, limits.PARQUET_CELLS, "cells")
    unpacked = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    if unpacked > settings().max_unpacked_mb * MEGABYTE:
        raise limits.too_large(f"Unpacked, {file.name}", settings().max_unpacked_mb, "MB")
    # pandas saves its row numbers under such a name.
    header = ["" if name.startswith("__index_level_") else name.strip() for name in names]
    return Grid(file.name, "parquet", [(0, header)], partial(_chunks, file))


def _unreadable(file: File, error: Exception) -> Problem:
    cause = quoted(str(error).replace(str(file.path), file.name), 150)
    return Problem(f"{file.name} is damaged Parquet, or has a column of lists or records ({cause}).")


def _chunks(file: File, _after: int) -> Iterator[Chunk]:
    done = 0
    try:
        with pq.ParquetFile(file.path) as source:
            for batch in source.iter_batches(min(CHUNK_ROWS, 4_000_000 // source.metadata.num_columns)):
                lines = np.arange(done, done := done + batch.num_rows) + 1
                columns = [column.cast(pa.string()) for column in batch.columns]
                yield Chunk(columns, lines, done / source.metadata.num_rows)
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(file, error) from error
