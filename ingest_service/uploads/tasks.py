"""Storing an upload, and withdrawing one."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow.compute as pc
from pydantic import BaseModel

from infra import store
from infra.api.fleets import Kind, UploadOptions, UploadResult, VariableKind
from infra.clock import day_of
from infra.database import reading as reading_database
from infra.jobs.queue import JobKind, enqueue
from infra.jobs.run import Run, handles
from infra.messages.fleet import ODOMETER
from infra.messages.jobs import INGEST_LINE
from infra.settings import settings
from infra.tables.date_shapes import DateFormat
from infra.web.uploads import Received
from ingest_service.fleets.snapshot import snapshot_for_editing
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records import spreading
from ingest_service.records.editing import Editing, stored_aliases
from ingest_service.records.parts import Change, stored_parts
from ingest_service.tables import UploadRow, upload_or_raise
from ingest_service.uploads.checking import Rules
from ingest_service.uploads.reading import Reading, read_upload
from ingest_service.uploads.result import counted, upload_result


class UploadArguments(BaseModel):
    kind: Kind
    options: UploadOptions
    files: list[Received]
    uploaded_by: str


class Withdrawal(BaseModel):
    upload: int


UPLOAD = JobKind("ingest.upload", UploadArguments, line=INGEST_LINE)
WITHDRAW = JobKind("ingest.withdraw", Withdrawal, line=INGEST_LINE)


def without_odometer(options: UploadOptions) -> tuple[UploadOptions, str | None]:
    """`column=odometer_km:NAME` names a variable, which may be two columns or a value of the long form."""
    named = [one for one in options.column if one.lower().startswith(f"{ODOMETER}:")]
    rest = options.model_copy(update={"column": [one for one in options.column if one not in named]})
    return rest, named[-1].partition(":")[2].strip() if named else None


def _rules(editing: Editing, arguments: UploadArguments) -> Rules:
    options, odometer = without_odometer(arguments.options)
    return Rules(
        kind=RECORD_KINDS[arguments.kind],
        fleet=editing.fleet.settings,
        options=options,
        aliases=stored_aliases(editing.fleet),
        kinds=editing.kinds(arguments.kind),
        odometer=odometer,
        date_format=DateFormat.parse(options.date_format) if options.date_format else None,
        marks={},
    )


def _arrival(rules: Rules) -> datetime | None:
    given = rules.options.available_at
    if given and given.tzinfo is None:
        given = given.replace(tzinfo=ZoneInfo(rules.options.timezone or rules.fleet.timezone))
    return given and given.astimezone(UTC)


class _Read(BaseModel):
    """An upload that is read and checked, but not yet merged."""

    timezone: str
    result: UploadResult
    row: dict[str, Any]
    variables: dict[str, tuple[str, VariableKind]]
    replaced: list[int] = []


@handles(UPLOAD)
def store_upload(run: Run, arguments: UploadArguments) -> None:
    with store.scratch() as scratch:
        editing = Editing(run, snapshot_for_editing(run.fleet), scratch)
        if (
            run.notes
            and (read := _Read.model_validate(run.notes)).timezone == editing.fleet.settings.timezone
        ):
            _set_variables(editing, arguments.kind, read.variables)
            replaced = stored_parts(run.fleet, RECORD_KINDS[arguments.kind], read.replaced)
            _finish(editing, arguments, read, spreading.gathered(run, replaced))
        else:
            _read_and_merge(editing, arguments)


def _set_variables(editing: Editing, kind: Kind, variables: dict[str, tuple[str, VariableKind]]) -> None:
    for key, (name, found) in variables.items():
        editing.set_variable(kind, key, name, found)


def _read_and_merge(editing: Editing, arguments: UploadArguments) -> None:
    run, kind, options, rules = editing.run, arguments.kind, arguments.options, _rules(editing, arguments)
    files = [received.file() for received in arguments.files]
    reading = read_upload(files, rules, run.id, editing.scratch, run.progress)
    variables = {key: (reading.names[key], found) for key, found in reading.new_kinds(rules).items()}
    _set_variables(editing, kind, variables)
    read = _Read(
        timezone=editing.fleet.settings.timezone,
        result=upload_result(run.id, editing.fleet, replace(rules, kinds=editing.kinds(kind)), reading),
        row=_upload_row(run, arguments, rules, reading),
        variables=variables,
    )
    rewriter = replace(
        editing.rewriter(kind),
        keep_repeats=options.repeats == "keep",
        available_at=_arrival(rules),
        dry_run=options.dry_run,
    )
    large = rules.kind.block_days and reading.staged.sizes.total() > settings().spread_rows
    if options.dry_run or not (large and run.has_company()):
        _finish(editing, arguments, read, rewriter.rewrite(reading.staged))
        return
    replaced, pieces = rewriter.pieces(reading.staged)
    read.replaced, shares = (
        [part.id for part in replaced],
        list(spreading.shares_of(rewriter, read.timezone, pieces)),
    )
    with run.wait_for_parts(notes=read) as session:
        for share in shares:
            staged = [piece.file for piece in share.pieces]
            enqueue(session, spreading.ROLL_UP, share, fleet=run.fleet, files=staged, parent=run.id)


def _finish(editing: Editing, arguments: UploadArguments, read: _Read, change: Change) -> None:
    result = counted(read.result, change.counts)
    if arguments.options.dry_run:
        with editing.run.finish(result):
            return
    editing.keep(change)
    if arguments.kind == "trains":
        editing.follow_aliases(change)
    counts = result.model_dump(include={"read", "stored", "updated", "duplicates", "rejected"})
    with editing.run.finish(result) as session:
        editing.commit(session)
        session.add(UploadRow.model_validate(read.row | counts))


def _upload_row(run: Run, arguments: UploadArguments, rules: Rules, reading: Reading) -> dict[str, Any]:
    """But for its counts."""
    options, days = arguments.options, reading.staged.days
    declares, keeps_rejected = (
        options.covers_from or options.covers_to,
        reading.rejected.reasons.total() and not options.dry_run,
    )
    return {
        "id": run.id,
        "fleet": run.fleet,
        "kind": arguments.kind,
        "filename": ", ".join(file.name for file in arguments.files[:10] if file.name) or None,
        "uploaded_by": arguments.uploaded_by,
        "first_day": days and day_of(days[0]),
        "last_day": days and day_of(days[1]),
        "covers_from": options.covers_from,
        "covers_to": options.covers_to,
        "covers_trains": sorted({train for _, train in reading.staged.sizes if train}) if declares else [],
        "available_at": _arrival(rules),
        "rejected_file": store.put(reading.rejected.path, "rejected") if keeps_rejected else None,
    }


@handles(WITHDRAW)
def withdraw(run: Run, withdrawal: Withdrawal) -> None:
    with reading_database() as session:
        kind = upload_or_raise(session, run.fleet, withdrawal.upload).public().kind
    with store.scratch() as scratch:
        editing = Editing(run, snapshot_for_editing(run.fleet), scratch)
        change = editing.edit(
            kind,
            lambda part: withdrawal.upload in part.uploads,
            lambda rows: rows.filter(pc.not_equal(rows["upload"], withdrawal.upload)),
        )
        if kind == "trains":
            editing.follow_aliases(change)
        with run.finish(withdrawal) as session:
            editing.commit(session)
            upload = upload_or_raise(session, run.fleet, withdrawal.upload)
            store.discard(session, [upload.rejected_file])
            session.delete(upload)
