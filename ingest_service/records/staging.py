"""Checked rows on their way into the store, kept on disk by cell so that any part can fetch its own."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest_service.kinds import RecordKind

Cell = tuple[int, str]
"""A block of days and a train. Rows of the same record always lie in the same cell."""
WHOLE: Cell = (0, "")
_KEPT_IN_MEMORY = 100_000_000


def by_cell(kind: RecordKind, rows: pa.Table) -> tuple[pa.Table, list[tuple[Cell, int, int]]]:
    """The rows ordered by cell, and each cell's first row and length."""
    if kind.block_days is None or rows.num_rows == 0:
        return rows, [(WHOLE, 0, rows.num_rows)] if rows.num_rows else []
    trains = rows["train"].combine_chunks().dictionary_encode()
    names = sorted(trains.dictionary.to_pylist())
    rank = pc.index_in(trains.dictionary, pa.array(names)).to_numpy()[trains.indices.to_numpy()]
    blocks = rows[f"{kind.time}_day"].cast(pa.int32()).to_numpy().astype(np.int64) // kind.block_days
    keys = blocks * len(names) + rank
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    spans = zip(
        keys[starts].tolist(), starts.tolist(), np.diff(starts, append=len(keys)).tolist(), strict=True
    )
    return rows.take(order), [
        ((key // len(names), names[key % len(names)]), at, size) for key, at, size in spans
    ]


class Staging:
    def __init__(self, kind: RecordKind, folder: Path) -> None:
        self._kind, self._folder = kind, folder
        self._batches: list[pa.Table | Path] = []
        self._spans: defaultdict[Cell, list[tuple[int, int, int]]] = defaultdict(list)
        self.bytes = 0
        self._lock = Lock()
        self.sizes: Counter[Cell] = Counter()
        self.days: tuple[int, int] | None = None

    def add(self, rows: pa.Table) -> None:
        """Several threads may add at once."""
        if rows.num_rows == 0:
            return
        rows, cells = by_cell(self._kind, rows)
        self.bytes += rows.nbytes
        batch: pa.Table | Path = rows
        if self.bytes > _KEPT_IN_MEMORY:
            batch = self._folder / f"{uuid.uuid4().hex}.arrow"
            with pa.ipc.new_file(batch, rows.schema) as file:
                file.write_table(rows)
        with self._lock:
            for cell, start, size in cells:
                self._spans[cell].append((len(self._batches), start, size))
                self.sizes[cell] += size
            self._batches.append(batch)
            if self._kind.time:
                days = [
                    *pc.min_max(rows[f"{self._kind.time}_day"].cast(pa.int32())).as_py().values(),
                    *(self.days or ()),
                ]
                self.days = min(days), max(days)

    def rows_of(self, cells: Iterable[Cell]) -> list[pa.Table]:
        runs: defaultdict[int, list[list[int]]] = defaultdict(list)
        for batch, start, size in sorted(span for cell in cells for span in self._spans.get(cell, ())):
            if runs[batch] and sum(runs[batch][-1]) == start:
                runs[batch][-1][1] += size
            else:
                runs[batch].append([start, size])
        pieces = []
        for number, spans in runs.items():
            held = self._batches[number]
            table = pa.ipc.open_file(pa.memory_map(str(held))).read_all() if isinstance(held, Path) else held
            pieces += [table.slice(start, size) for start, size in spans]
        return pieces
