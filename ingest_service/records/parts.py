"""Changing the store. A part is never edited: those that a change touches are written anew.

Parts divide the cells, in their order, into ranges of a bounded size. So a small upload rewrites one
part however large the fleet is, and a thousand small uploads leave no more files than one large.
"""

import uuid
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sqlmodel import Session, col, delete, select

from infra import duck, store
from infra.api.fleets import VariableKind
from infra.clock import Zone
from infra.database import reading
from infra.jobs.run import Progress
from infra.messages.fleet import SLOTS
from infra.threads import in_threads
from ingest_service.kinds import RecordKind
from ingest_service.records.merging import Counts, Merger, united, variable_columns
from ingest_service.records.rollups import Roller
from ingest_service.records.staging import Cell, Staging
from ingest_service.tables import PartRow

PART_ROWS = 200_000
PART_BYTES = 60_000_000
"""In memory. It makes the parts of a table with hundreds of variables shorter."""
Edit = Callable[[pa.Table], pa.Table]
"""Takes a part's rows as read, and gives those that stay."""


class TrainInPart(NamedTuple):
    records: int
    days: int
    first_day: int | None
    last_day: int | None
    version: int


class Piece(NamedTuple):
    """What one new part is made of."""

    rows: list[pa.Table]
    start: Cell
    versions: dict[str, int]
    """Of the trains whose rows stay as they were."""


def stored_parts(fleet: str, kind: RecordKind, among: Collection[int] | None = None) -> Sequence[PartRow]:
    chosen = select(PartRow).where(PartRow.fleet == fleet, PartRow.kind == kind.name)
    with reading() as session:
        return session.exec(chosen if among is None else chosen.where(col(PartRow.id).in_(among))).all()


def _arriving(fleet: str, kind: RecordKind, cells: Iterable[Cell]) -> dict[int, list[Cell]]:
    """The cells by the id of their part; under 0 if there is none yet."""
    theirs = select(PartRow.block, PartRow.train, PartRow.id).where(
        PartRow.fleet == fleet, PartRow.kind == kind.name
    )
    with reading() as session:
        starts = sorted(((block, train), part) for block, train, part in session.exec(theirs))
    arriving: defaultdict[int, list[Cell]] = defaultdict(list)
    for cell in cells:
        at = bisect_right(starts, cell, key=lambda start: start[0])
        arriving[starts[max(at - 1, 0)][1] if starts else 0].append(cell)
    return arriving


def rows_as_read(part: PartRow) -> pa.Table:
    rows = pq.ParquetFile(store.path(part.file)).read()
    return rows.filter(rows["as_read"]).drop_columns(["as_read", "current"])


def current_rows(part: PartRow) -> pa.Table:
    rows = pq.ParquetFile(store.path(part.file)).read()
    return rows.filter(rows["current"])


@dataclass
class Change:
    """Parts that are written but not yet visible."""

    replaced: list[PartRow] = field(default_factory=list)
    written: list[PartRow] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)

    def commit(self, session: Session) -> None:
        for part in self.replaced:
            session.exec(delete(PartRow).where(col(PartRow.id) == part.id))
            store.discard(session, part.files)
        session.add_all(self.written)


@dataclass
class Rewriter:
    fleet: str
    kind: RecordKind
    zone: Zone
    kinds: dict[str, VariableKind]
    version: int
    scratch: Path
    progress: Progress
    keep_repeats: bool = False
    available_at: datetime | None = None
    dry_run: bool = False

    def rewrite(
        self,
        added: Staging | None = None,
        *,
        touching: Callable[[PartRow], bool] | None = None,
        edit: Edit | None = None,
    ) -> Change:
        """Add staged rows, and edit the parts that `touching` picks."""
        replaced, pieces = self.pieces(added, touching=touching, edit=edit)
        return self.write(
            replaced, pieces, sum(part.rows for part in replaced) + (added.sizes.total() if added else 0)
        )

    def pieces(
        self,
        added: Staging | None,
        *,
        touching: Callable[[PartRow], bool] | None = None,
        edit: Edit | None = None,
    ) -> tuple[list[PartRow], Iterator[Piece]]:
        """The parts that go, and the rows of each that is to come."""
        arriving = _arriving(self.fleet, self.kind, added.sizes if added else ())
        edited = (
            {part.id for part in stored_parts(self.fleet, self.kind) if touching(part)} if touching else set()
        )
        touched = sorted(edited | arriving.keys())
        parts = {part.id: part for part in stored_parts(self.fleet, self.kind, touched)}

        def each() -> Iterator[Piece]:
            for at in touched:
                kept, versions = Staging(self.kind, self.scratch), dict[str, int]()
                if parts:
                    rows, changed = rows_as_read(parts[at]), set[str]()
                    if at in edited:
                        rows, changed = _edited(parts[at], rows, edit)
                    kept.add(rows)
                    versions = {
                        train: own[-1] or 0 for train, own in parts[at].trains.items() if train not in changed
                    }
                sizes = kept.sizes + Counter(
                    {cell: added.sizes[cell] for cell in arriving.get(at, ()) if added}
                )
                width = max(one.bytes / max(one.sizes.total(), 1) for one in (kept, added or kept))
                for cells in _ranges(sizes, min(PART_ROWS, int(PART_BYTES / max(width, 1)))):
                    new = [self._stamped(rows) for rows in added.rows_of(cells)] if added else []
                    gaining = {
                        train
                        for rows in (new if versions else ())
                        for train in pc.unique(rows["train"]).to_pylist()
                    }
                    unchanged = {
                        train: version for train, version in versions.items() if train not in gaining
                    }
                    yield Piece(kept.rows_of(cells) + new, cells[0], unchanged)

        return list(parts.values()), each()

    def write(self, replaced: list[PartRow], pieces: Iterable[Piece], rows: int) -> Change:
        change, done = Change(replaced), 0
        for part, counts in in_threads(self._write, pieces):
            change.written.append(part)
            change.counts.add(counts)
            self.progress(0.5 + (done := done + part.rows) / rows / 2, "merging and rolling up")
        return change

    def _stamped(self, rows: pa.Table) -> pa.Table:
        if self.available_at is None:
            return rows
        return rows.append_column(
            "available_at", pa.repeat(pa.scalar(self.available_at, pa.timestamp("us")), len(rows))
        )

    def _write(self, piece: Piece) -> tuple[PartRow, Counts]:
        rows = united(self.kind, piece.rows)
        with duck.cursor() as cursor:
            content, counts = Merger(cursor, self.kind, self.kinds, keep_repeats=self.keep_repeats).merged(
                rows
            )
        content = content.drop_columns(
            [
                name
                for name in variable_columns(content.column_names)
                if content[name].null_count == len(content)
            ]
        )
        files: dict[str, str] = {}
        if self.kind.block_days:
            files = {
                name: self._put(table)
                for name, table in Roller(self.kind, content, self.kinds, self.zone).rollups()
            }
        trains = {
            train: [*own, piece.versions.get(train, self.version)]
            for train, own in _per_train(self.kind, content)
        }
        variables = set(variable_columns(content.column_names))
        for slot in SLOTS:
            keys = pc.unique(rows["variable"].filter(rows[f"value_{slot}"].is_valid()))
            variables |= {f"{key}_{slot}" for key in keys.to_pylist()}
        part = PartRow(
            fleet=self.fleet,
            kind=self.kind.name,
            block=piece.start[0],
            train=piece.start[1],
            rows=len(rows),
            file=self._put(content),
            rollups=files,
            trains=trains,
            uploads=pc.unique(rows["upload"]).to_pylist(),
            variables=sorted(variables),
        )
        return part, counts

    def _put(self, table: pa.Table) -> str:
        if self.dry_run:
            return ""
        path = self.scratch / f"{uuid.uuid4().hex}.parquet"
        # Times and line numbers rise, and measurements hardly repeat: a dictionary of those would be wasted.
        rising = [
            one.name for one in table.schema if pa.types.is_timestamp(one.type) or one.name == "row_line"
        ]
        measured = [
            name for name in variable_columns(table.column_names) if self.kinds.get(name[:13]) == "numeric"
        ]
        measured += [
            one.name for one in table.schema if pa.types.is_floating(one.type) or pa.types.is_int64(one.type)
        ]
        pq.write_table(
            table,
            path,
            row_group_size=50_000,
            write_batch_size=10_000,
            use_dictionary=sorted(set(table.column_names) - {*rising, *measured}),
            column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
            write_statistics=["train", "day", "start_day", "time_day"],
        )
        return store.put(path, "records")


def _edited(part: PartRow, rows: pa.Table, edit: Edit | None) -> tuple[pa.Table, set[str]]:
    """The rows that stay, and the trains that this changes.

    Without an edit, it is the meaning that has changed.
    """
    if edit is None or not part.trains:
        return edit(rows) if edit else rows, set(part.trains)
    staying = edit(rows)
    before, after = (
        Counter({one["values"]: one["counts"] for one in pc.value_counts(table["train"]).to_pylist()})
        for table in (rows, staying)
    )
    return staying, set(before - after)


def _ranges(sizes: Counter[Cell], usual: int) -> Iterator[list[Cell]]:
    """Cells in order, cut into parts. A part may grow to half as much again before it is split."""
    most = usual if sizes.total() > 1.5 * usual else sizes.total()
    cells, rows = list[Cell](), 0
    for cell in sorted(sizes):
        if cells and rows + sizes[cell] > most:
            yield cells
            cells, rows = [], 0
        cells.append(cell)
        rows += sizes[cell]
    if cells:
        yield cells


def _per_train(kind: RecordKind, content: pa.Table) -> Iterator[tuple[str, list[int | None]]]:
    """Each train's records, days with a record, first day and last day."""
    if kind.has_trains:
        days = (
            content[f"{kind.time}_day"].cast(pa.int32()) if kind.time else pa.nulls(len(content), pa.int32())
        )
        records = pa.table({"train": content["train"], "day": days})
        records = records.filter(pc.and_(content["current"], content["variable"].is_null()))
        wanted = [([], "count_all"), ("day", "count_distinct"), ("day", "min"), ("day", "max")]
        for train in records.group_by("train", use_threads=False).aggregate(wanted).to_pylist():
            yield train.pop("train"), list(train.values())
