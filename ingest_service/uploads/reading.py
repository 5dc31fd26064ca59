"""Reading one upload's tables, on several threads, into staged rows and a file of rejected ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.fleets import VariableKind
from infra.errors import Problem, quoted
from infra.jobs.run import Progress
from infra.messages.fleet import ODOMETER, SLOTS, variable_key
from infra.tables.archives import File
from infra.tables.date_shapes import DateFormat
from infra.tables.dates import OrderEvidence
from infra.tables.numbers import MarkEvidence
from infra.tables.reader import Rows, Table, Upload, open_upload
from infra.threads import in_threads
from ingest_service.records.staging import Staging
from ingest_service.uploads.batches import Batch, Piece, gathered
from ingest_service.uploads.checking import Checked, RowChecker, Rules
from ingest_service.uploads.rejected import RejectedRows
from ingest_service.uploads.variables import KindEvidence, declared_kind


@dataclass
class Reading:
    """What was found in an upload."""

    upload: Upload
    staged: Staging
    rejected: RejectedRows
    rows: int = 0
    first: pa.Table | None = None
    names: dict[str, str] = field(default_factory=dict)
    kinds: defaultdict[str, KindEvidence] = field(default_factory=lambda: defaultdict(KindEvidence))
    orders: OrderEvidence = field(default_factory=OrderEvidence)
    marks: defaultdict[str | None, MarkEvidence] = field(default_factory=lambda: defaultdict(MarkEvidence))
    """By delimiter: a file with another was saved by another office."""
    order_words: Counter[str] = field(default_factory=Counter)

    def new_kinds(self, rules: Rules) -> dict[str, VariableKind]:
        """A variable gets its kind with its first values, and keeps it."""
        found = {
            key: seen.kind() for key, seen in self.kinds.items() if seen.values and key not in rules.kinds
        }
        fixed: dict[str, VariableKind] = {variable_key(ODOMETER): "numeric"}
        return {
            key: "state" if rules.kind.others == "columns" else fixed.get(key, kind)
            for key, kind in found.items()
        }


def read_upload(
    files: Sequence[File], rules: Rules, upload_id: int, scratch: Path, progress: Progress
) -> Reading:
    options = rules.options
    upload = open_upload(
        files, rules.kind.layout, options, scratch, supplied=["train"] if options.train_from else []
    )
    if options.train_from:
        _name_trains(upload.tables, by_sheet=options.train_from == "sheet")
    reading = _read(upload, rules, upload_id, scratch / "first", progress)
    # Each chunk was read by its own evidence. That is nearly always the whole upload's, or else we read
    # again.
    order = reading.orders.settled()
    dotted = any("D.M" in shape for shape in reading.orders.shapes)
    tables = Counter(table.grid.delimiter for table in upload.tables)
    marks = {
        (delimiter, name): mark
        for delimiter, seen in reading.marks.items()
        for name, mark in seen.settled(
            german_office=dotted and delimiter == ";", one_table=tables[delimiter] == 1
        ).items()
    }
    if reading.orders.assumed - {order} or any(
        reading.marks[delimiter].assumed[name] != {mark} for (delimiter, name), mark in marks.items()
    ):
        settled = replace(rules, date_format=rules.date_format or DateFormat(order), marks=marks)
        reading = _read(upload, settled, upload_id, scratch / "second", progress)
    if rules.odometer and variable_key(ODOMETER) not in reading.names and reading.rows:
        raise Problem(f"There is no variable {quoted(rules.odometer)}, which `column` names for {ODOMETER}.")
    reading.rejected.refuse_if_most(reading.rows)
    return reading


def _name_trains(tables: list[Table], *, by_sheet: bool) -> None:
    paths = {table.grid.file: PurePosixPath(table.grid.file.replace("\\", "/")) for table in tables}
    # `valve1/0.csv` and `valve2/0.csv` are two units, so where names repeat their folder is part of them.
    repeats = len({path.stem for path in paths.values()}) < len(paths)
    for table in tables:
        path = paths[table.grid.file]
        train = table.grid.sheet if by_sheet else f"{path.parent.name}/{path.stem}" if repeats else path.stem
        if train is None:
            raise Problem(f"train_from=sheet needs a workbook, and {table.grid.file} is none.")
        if table.grid.file == File.UNNAMED and not by_sheet:
            raise Problem(
                "train_from=filename needs a file name. Send the file as multipart, or pass `filename`."
            )
        table.header.given = table.header.given | {"train": train}


def _read(upload: Upload, rules: Rules, upload_id: int, scratch: Path, progress: Progress) -> Reading:
    scratch.mkdir()
    reading = Reading(
        upload, Staging(rules.kind, scratch), RejectedRows(upload.tables, scratch / "rejected.parquet")
    )
    repeated_hours: dict[object, int] = {}

    def chunks() -> Iterator[Piece]:
        for done, table in enumerate(upload.tables):
            for chunk in table.chunks():
                progress((done + chunk.share) / len(upload.tables) / 2, "reading")
                yield table, chunk

    def check(pieces: list[Piece]) -> tuple[Batch, Checked]:
        checked = RowChecker(rules, batch := Batch.of(pieces), repeated_hours).checked()
        number = pa.repeat(pa.scalar(upload_id, pa.int32()), checked.good.num_rows)
        reading.staged.add(checked.good.append_column("upload", number))
        return batch, checked

    # A repeated hour's readings are told apart by their order, so telemetry is checked in order.
    threads = 1 if rules.kind.name == "telemetry" else None
    with reading.rejected:
        for batch, checked in in_threads(check, gathered(chunks()), threads=threads):
            reading.rows += len(batch.rows.lines)
            if reading.first is None and checked.good.num_rows:
                reading.first = checked.good.take(np.arange(min(10, checked.good.num_rows)))
            reading.names = checked.names | reading.names
            reading.orders.add(checked.orders)
            reading.marks[batch.delimiter].add(checked.marks)
            reading.rejected.add(batch, checked)
            _watch_values(reading, rules, batch.rows, checked)
    return reading


def _watch_values(reading: Reading, rules: Rules, rows: Rows, checked: Checked) -> None:
    good, new = checked.good, checked.names.keys() - rules.kinds.keys()
    for name in good.column_names:
        if (key := name.rpartition("_")[0]) in new:
            reading.kinds[key].see(good[name].combine_chunks())
    if "variable" in good.column_names and new:
        declared = rows.text("variable_type").filter(checked.reason_of_row < 0)
        values = [f"value_{slot}" for slot in SLOTS if f"value_{slot}" in good.column_names]
        groups = pa.table({"variable": good["variable"], "row": np.arange(good.num_rows)})
        groups = groups.group_by("variable", use_threads=False).aggregate([("row", "list")])
        for key, some in zip(groups["variable"].to_pylist(), groups["row_list"], strict=True):
            if key in new:
                evidence = reading.kinds[key]
                evidence.declared = evidence.declared or declared_kind(declared[some[0].as_py()].as_py())
                for name in values:
                    evidence.see(good[name].take(some.values).combine_chunks())
    if rules.kind.name == "workshop-orders":
        reading.order_words.update(
            {one["values"]: one["counts"] for one in pc.value_counts(good["type"].drop_null()).to_pylist()}
        )
