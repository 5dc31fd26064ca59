"""The rows that were set aside, each with its line, its reason and its cells."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from infra.api.fleets import RejectedRow
from infra.errors import Problem
from infra.tables.reader import Table
from ingest_service.uploads.batches import Batch
from ingest_service.uploads.checking import OUTSIDE_PATTERN, UNKNOWN_TRAIN, Checked

_DECLARED = (UNKNOWN_TRAIN, OUTSIDE_PATTERN)


def schema(columns: list[str]) -> pa.Schema:
    cells = pa.struct([(name, pa.string()) for name in columns])
    return pa.schema([("file", pa.string()), ("line", pa.int64()), ("reason", pa.string()), ("row", cells)])


class RejectedRows:
    def __init__(self, tables: list[Table], path: Path) -> None:
        self.path = path
        self.reasons: Counter[str] = Counter()
        self.examples: list[RejectedRow] = []
        self._tables = tables
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._writer:
            self._writer.close()

    def add(self, batch: Batch, checked: Checked) -> None:
        bad = np.flatnonzero(checked.reason_of_row >= 0)
        if len(bad) == 0:
            return
        if self._writer is None:
            columns = dict.fromkeys(name for one in self._tables for name in one.cells(None))
            self._writer = pq.ParquetWriter(self.path, schema(list(columns)))
        cells, names = batch.tables[0].cells(batch.rows), self._writer.schema.field("row").type.names
        taken = [
            pa.nulls(len(bad), pa.string()) if (one := cells.get(name)) is None else one.take(bad)
            for name in names
        ]
        which = checked.reason_of_row[bad]
        files = pa.array([table.grid.name for table in batch.tables]).take(batch.table_of_row[bad])
        parts = [files, batch.rows.lines[bad], pa.array(checked.reasons).take(which)]
        written = pa.record_batch(
            [*parts, pa.StructArray.from_arrays(taken, names)], schema=self._writer.schema
        )
        self._writer.write_batch(written)
        for at, first, count in zip(*np.unique(which, return_index=True, return_counts=True), strict=True):
            if checked.reasons[at] not in self.reasons:
                self.examples.append(RejectedRow(**written.slice(first, 1).to_pylist()[0]))
            self.reasons[checked.reasons[at]] += int(count)

    def refuse_if_most(self, rows: int) -> None:
        """Mostly bad rows mean a wrong column or format, and then the rest is not to be trusted either."""
        declared = sum(self.reasons[reason] for reason in _DECLARED)
        bad = self.reasons.total() - declared
        if 2 * bad > rows - declared:
            causes = "; ".join(
                f"{one.reason}: {self.reasons[one.reason]:,} rows, the first in line {one.line} of "
                f"{one.file}, "
                f"which reads {str({name: cell for name, cell in one.row.items() if cell})[:300]}"
                for one in sorted(self.examples, key=lambda one: -self.reasons[one.reason])[:4]
                if one.reason not in _DECLARED
            )
            raise Problem(
                f"{bad:,} of {rows:,} rows are bad, so nothing was stored. {causes}. Check the options "
                "`column` and `date_format`; column=start:Day&column=start:Time joins two columns."
            )
