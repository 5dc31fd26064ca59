"""Storing an upload, and withdrawing one."""

from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pyarrow.compute as pc
from pydantic import BaseModel

from infra import store
from infra.api.fleets import Kind, UploadOptions, UploadResult
from infra.clock import day_of
from infra.database import reading as reading_database
from infra.jobs.queue import JobKind
from infra.jobs.run import Run, handles
from infra.messages.fleet import ODOMETER
from infra.messages.jobs import INGEST_LINE
from infra.tables.date_shapes import DateFormat
from infra.web.uploads import Received
from ingest_service.fleets.snapshot import snapshot_for_editing
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records.editing import Editing, stored_aliases
from ingest_service.tables import UploadRow, upload_or_raise
from ingest_service.uploads.checking import Rules
from ingest_service.uploads.reading import Reading, read_upload
from ingest_service.uploads.result import upload_result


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


@handles(UPLOAD)
def store_upload(run: Run, arguments: UploadArguments) -> None:
    kind, options = arguments.kind, arguments.options
    with store.scratch() as scratch:
        editing = Editing(run, snapshot_for_editing(run.fleet), scratch)
        rules = _rules(editing, arguments)
        reading = read_upload(
            [received.file() for received in arguments.files], rules, run.id, scratch, run.progress
        )
        for key, found in reading.new_kinds(rules).items():
            editing.set_variable(kind, key, reading.names[key], found)
        rewriter = replace(
            editing.rewriter(kind),
            keep_repeats=options.repeats == "keep",
            available_at=_arrival(rules),
            dry_run=options.dry_run,
        )
        change = rewriter.rewrite(reading.staged)
        result = upload_result(
            run.id, editing.fleet, replace(rules, kinds=editing.kinds(kind)), reading, change.counts
        )
        if options.dry_run:
            with run.finish(result):
                return
        editing.keep(change)
        if kind == "trains":
            editing.follow_aliases(change)
        row = _upload_row(run, arguments, rules, reading, result)
        with run.finish(result) as session:
            editing.commit(session)
            session.add(row)


def _upload_row(
    run: Run, arguments: UploadArguments, rules: Rules, reading: Reading, result: UploadResult
) -> UploadRow:
    options, days = arguments.options, reading.staged.days
    declares = options.covers_from or options.covers_to
    return UploadRow(
        id=run.id,
        fleet=run.fleet,
        kind=arguments.kind,
        filename=", ".join(file.name for file in arguments.files[:10] if file.name) or None,
        uploaded_by=arguments.uploaded_by,
        first_day=days and day_of(days[0]),
        last_day=days and day_of(days[1]),
        covers_from=options.covers_from,
        covers_to=options.covers_to,
        covers_trains=sorted({train for _, train in reading.staged.sizes if train}) if declares else [],
        available_at=_arrival(rules),
        rejected_file=store.put(reading.rejected.path, "rejected") if result.rejected else None,
        **result.model_dump(include={"read", "stored", "updated", "duplicates", "rejected"}),
    )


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
