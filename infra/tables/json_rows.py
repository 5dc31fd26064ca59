"""JSON: an array of rows, an object that holds one, or a row on each line. A row's number is its line."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from infra.errors import Problem
from infra.settings import MEGABYTE
from infra.tables import limits
from infra.tables.archives import File
from infra.tables.grid import Chunk, Grid
from infra.tables.text_file import TextFile, encoding_of

# Numbers stay as they were written, so that the id 1.10 is not the id 1.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_GAP = re.compile(r"[\s,]*")
_GROUPS = {"variables", "attributes", "columns"}
Row = dict[str, Any]


def looks_like_json(file: File) -> bool:
    start = file.start(4096).translate(None, b"\x00\xef\xbb\xbf\xfe\xff \t\r\n")
    return start.startswith((b'{"', b"{}", b"[{", b"[]", b"[[", b'["', b"{'")) or bool(
        re.match(rb"\[[\d-]", start)
    )


def grid(file: File, encoding: str | None) -> Grid:
    if file.path.stat().st_size > limits.IN_MEMORY_BYTES:
        raise limits.too_large(
            file.name, limits.IN_MEMORY_BYTES // MEGABYTE, "MB of JSON", "Send CSV or Parquet."
        )
    encoding = encoding or encoding_of(file)
    with TextFile(file, encoding) as text:
        rows = _rows(file, text.whole())
    pieces = []
    try:
        while some := list(islice(rows, 50_000)):
            pieces.append(
                (
                    _columns(file, [row for _, row in some]),
                    np.array([line for line, _ in some]),
                    _faults(some),
                )
            )
    except RecursionError:
        raise _too_deep(file) from None
    names = list(dict.fromkeys(chain.from_iterable(columns for columns, _, _ in pieces)))
    limits.check_width(file.name, len(names))

    def chunks(_after: int) -> Iterator[Chunk]:
        for done, (columns, lines, faults) in enumerate(pieces, 1):
            absent = pa.nulls(len(lines), pa.string())
            yield Chunk([columns.get(name, absent) for name in names], lines, done / len(pieces), faults)

    return Grid(file.name, "json", [(0, [name.strip() for name in names])], chunks, encoding=encoding)


def _too_deep(file: File) -> Problem:
    return limits.too_large(file.name, limits.JSON_DEPTH, "levels of nesting")


def _faults(rows: list[tuple[int, Row | None]]) -> dict[int, str]:
    return {at: "not a JSON object" for at, (_, row) in enumerate(rows) if row is None}


def _rows(file: File, text: str) -> Iterator[tuple[int, Row | None]]:
    try:
        values = _array(text) if re.match(r"\s*\[", text) else _object_or_lines(text)
        for number, value in values:
            yield number, value if isinstance(value, dict) else None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Problem(f"{file.name} is not valid JSON: {error.msg.removesuffix(' at')} at {place}.") from None


def _past_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _array(text: str) -> Iterator[tuple[int, Any]]:
    """Row by row, because the whole array as Python objects is ten times its text."""
    at, number = text.index("[") + 1, 0
    while not text.startswith("]", at := _past_gap(text, at)):
        value, at = _DECODER.raw_decode(text, at)
        yield (number := number + 1), value
    if _past_gap(text, at + 1) < len(text):
        raise json.JSONDecodeError("More follows the array", text, at + 1)


def _object_or_lines(text: str) -> Iterator[tuple[int, Any]]:
    first, end = _DECODER.raw_decode(text, _past_gap(text, 0))
    if _past_gap(text, end) == len(text):
        lists = [
            value
            for value in first.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        yield from enumerate(lists[0] if len(lists) == 1 else [first], 1)
        return
    for number, line in enumerate(re.finditer(r"^.*$", text, re.MULTILINE), 1):
        if line[0].strip():
            try:
                yield number, _DECODER.decode(line[0].rstrip(", \t"))
            except json.JSONDecodeError:
                yield number, None


def _columns(file: File, rows: list[Row | None], prefix: str = "", depth: int = 1) -> dict[str, pa.Array]:
    if depth > limits.JSON_DEPTH:
        raise _too_deep(file)
    names = dict.fromkeys(chain.from_iterable(filter(None, rows)))
    limits.check_width(file.name, len(names))
    columns = {}
    for name in names:
        values = [row.get(name) if row else None for row in rows]
        label = prefix + name.encode(errors="replace").decode()
        try:
            columns[label] = pa.array(values, pa.string())
        except (pa.ArrowException, UnicodeError):
            inner = [value if isinstance(value, dict) else None for value in values]
            columns |= _columns(file, inner, "" if name in _GROUPS else f"{label}.", depth + any(inner))
            texts = [None if isinstance(value, dict) else _text(file, value, depth) for value in values]
            if any(texts):
                columns[label] = pa.array(texts, pa.string())
    return columns


def _text(file: File, value: Any, depth: int) -> str | None:
    if depth > limits.JSON_DEPTH:
        raise _too_deep(file)
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return "; ".join(filter(None, (_text(file, item, depth + 1) for item in items)))
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value).encode(errors="replace").decode()
