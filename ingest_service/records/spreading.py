"""Merging and rolling up a large upload on several workers, each taking some trains' blocks of days."""

import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pydantic import BaseModel

from infra import store
from infra.api.fleets import Kind, VariableKind
from infra.clock import zone
from infra.jobs.queue import JobKind
from infra.jobs.run import Run, handles
from infra.settings import settings
from infra.threads import in_threads
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records.merging import Counts, united
from ingest_service.records.parts import Change, Piece, Rewriter
from ingest_service.records.staging import Cell
from ingest_service.tables import PartRow


class _StoredPiece(BaseModel):
    file: str
    rows: int
    start: Cell
    versions: dict[str, int]


class Share(BaseModel):
    kind: Kind
    timezone: str
    kinds: dict[str, VariableKind]
    version: int
    keep_repeats: bool
    pieces: list[_StoredPiece]


class _Written(BaseModel):
    parts: list[dict[str, Any]]
    counts: Counts


ROLL_UP = JobKind("ingest.roll_up", Share)


def shares_of(rewriter: Rewriter, timezone: str, pieces: Iterable[Piece]) -> Iterator[Share]:
    def stored(piece: Piece) -> _StoredPiece:
        rows, path = united(rewriter.kind, piece.rows), rewriter.scratch / f"{uuid.uuid4().hex}.arrow"
        with pa.ipc.new_file(path, rows.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as file:
            file.write_table(rows)
        return _StoredPiece(
            file=store.put(path, "staged"), rows=len(rows), start=piece.start, versions=piece.versions
        )

    groups: list[list[_StoredPiece]] = [[]]
    for piece in in_threads(stored, pieces):
        rewriter.progress(0.5, "sharing out the work")
        if 2 * sum(one.rows for one in groups[-1]) >= settings().spread_rows:
            groups.append([])
        groups[-1].append(piece)
    for group in groups:
        yield Share(
            kind=rewriter.kind.name,
            timezone=timezone,
            kinds=rewriter.kinds,
            version=rewriter.version,
            keep_repeats=rewriter.keep_repeats,
            pieces=group,
        )


@handles(ROLL_UP)
def roll_up(run: Run, share: Share) -> None:
    pieces = (
        Piece([pa.ipc.open_file(store.path(one.file)).read_all()], one.start, one.versions)
        for one in share.pieces
    )
    with store.scratch() as scratch:
        kind, clock = RECORD_KINDS[share.kind], zone(share.timezone)
        rewriter = Rewriter(
            run.fleet, kind, clock, share.kinds, share.version, scratch, run.progress, share.keep_repeats
        )
        change = rewriter.write([], pieces, sum(one.rows for one in share.pieces))
    run.hand_over(
        _Written(parts=[part.model_dump(exclude={"id"}) for part in change.written], counts=change.counts)
    )


def gathered(run: Run, replaced: Iterable[PartRow]) -> Change:
    change = Change(list(replaced))
    for written in run.gathered(_Written):
        change.written += [PartRow(**part) for part in written.parts]
        change.counts.add(written.counts)
    return change
