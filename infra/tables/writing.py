"""CSV that a spreadsheet opens correctly, and in which a user's text stays text."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from pydantic_core import to_json

_FORMULA = r"^[\s]*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$"


def _cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return "; ".join(_cell(item["text"] if _has_text(item) else item) or "" for item in value)
    return to_json(value).decode()


def _has_text(item: object) -> bool:
    return isinstance(item, dict) and item.keys() >= {"text", "contribution"}


def text_table(rows: Sequence[dict[str, Any]], columns: Iterable[str]) -> pa.Table:
    return pa.table({name: pa.array([_cell(row.get(name)) for row in rows], pa.string()) for name in columns})


def _inert(texts: pa.Array) -> pa.Array:
    risky = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def _flat(names: Iterable[str], columns: Iterable[pa.Array]) -> Iterator[tuple[str, pa.Array]]:
    for name, column in zip(names, columns, strict=True):
        if pa.types.is_struct(column.type):
            yield from _flat(column.type.names, column.flatten())
        elif pa.types.is_nested(column.type):
            yield name, _inert(pa.array(map(_cell, column.to_pylist()), pa.string()))
        else:
            yield name, _inert(column) if pa.types.is_string(column.type) else column


def csv_chunks(batches: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    # Excel reads UTF-8 only behind this mark.
    yield codecs.BOM_UTF8
    first = True
    for batch in batches:
        for start in range(0, max(batch.num_rows, 1), 50_000):
            piece = batch.slice(start, 50_000)
            names, columns = zip(*_flat(piece.schema.names, piece.columns), strict=True)
            table = pa.table(list(columns), names=_inert(pa.array(names)).to_pylist())
            sink = pa.BufferOutputStream()
            csv.write_csv(table, sink, csv.WriteOptions(include_header=first))
            first = False
            yield sink.getvalue().to_pybytes()
