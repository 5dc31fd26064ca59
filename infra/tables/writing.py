"""Downloads: Parquet, and CSV that a spreadsheet opens correctly and in which a user's text stays text."""

import codecs
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv
from pydantic_core import to_json

from infra.threads import in_threads

_FORMULA = r"^[\s]*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$"
_SUSPECT_BYTES = pa.array([one.encode()[:1] for one in " \t\n\f\r=+-@＝＋－＠"], pa.binary())


def _cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return "; ".join(
            _cell(item["text"] if isinstance(item, dict) and _is_reason(item) else item) or ""
            for item in value
        )
    return to_json(value).decode()


def _is_reason(fields: Collection[str]) -> bool:
    return "text" in fields and "contribution" in fields


def text_table(rows: Sequence[dict[str, Any]], columns: Iterable[str]) -> pa.Table:
    return pa.table({name: pa.array([_cell(row.get(name)) for row in rows], pa.string()) for name in columns})


def _inert(texts: pa.Array) -> pa.Array:
    # The patterns are slow, and a look at each cell's first byte clears nearly every column.
    first = pc.binary_slice(texts.cast(pa.binary()), 0, 1)
    if not pc.any(pc.is_in(first, _SUSPECT_BYTES)).as_py():
        return texts
    risky = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def _joined(lists: pa.Array) -> pa.Array:
    if pa.types.is_list(lists.type) and _is_reason(getattr(lists.type.value_type, "names", ())):
        return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, lists.values.field("text")), "; ")
    if pa.types.is_list(lists.type) and not len(lists.flatten()):
        return pa.repeat("", len(lists))
    return pa.array(map(_cell, lists.to_pylist()), pa.string())


def _flat(names: Iterable[str], columns: Iterable[pa.Array]) -> Iterator[tuple[str, pa.Array]]:
    for name, column in zip(names, columns, strict=True):
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        if pa.types.is_struct(column.type):
            yield from _flat(column.type.names, column.flatten())
        elif pa.types.is_nested(column.type):
            yield name, _inert(_joined(column))
        else:
            yield name, _inert(column) if pa.types.is_string(column.type) else column


def _written(numbered: tuple[int, pa.RecordBatch | pa.Table]) -> bytes:
    number, piece = numbered
    names, columns = zip(*_flat(piece.schema.names, piece.columns), strict=True)
    table, sink = pa.table(list(columns), names=_inert(pa.array(names)).to_pylist()), pa.BufferOutputStream()
    csv.write_csv(table, sink, csv.WriteOptions(include_header=number == 0, batch_size=10_000))
    written: bytes = sink.getvalue().to_pybytes()
    return written


def csv_chunks(batches: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    # Excel reads UTF-8 only behind this mark.
    yield codecs.BOM_UTF8
    pieces = (
        batch.slice(start, 50_000) for batch in batches for start in range(0, max(batch.num_rows, 1), 50_000)
    )
    yield from in_threads(_written, enumerate(pieces))


def parquet_chunks(batches: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    """Each field of a struct becomes a column, such as `variables.speed`. The first batch gives the types."""
    tables, sink = (pa.table(batch).flatten() for batch in batches), io.BytesIO()
    first = next(tables)
    with pq.ParquetWriter(sink, first.schema, write_statistics=False) as writer:
        for table in filter(len, chain([first], tables)):
            writer.write_table(table.cast(first.schema))
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()
