from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.parquet as pq
from fastapi import APIRouter, Query, Request, Response
from sqlmodel import col, select
from starlette.concurrency import run_in_threadpool

from infra import store
from infra.api.base import Id, Name
from infra.api.fleets import Kind, RejectedRow, SavedMapping, StoredUpload, UploadOptions
from infra.api.jobs import Job
from infra.api.reading import RecordOptions
from infra.clock import zone
from infra.database import reading, writing
from infra.errors import Problem, quoted
from infra.jobs.queue import enqueue
from infra.tables.date_shapes import DateFormat
from infra.tables.header import HeaderFinder
from infra.web.caller import CallerOfRequest
from infra.web.lists import Paged, page_of
from infra.web.uploads import receive, upload_body
from ingest_service.kinds import RECORD_KINDS, RecordKind
from ingest_service.tables import MappingRow, UploadRow, fleet_or_raise, upload_or_raise
from ingest_service.uploads import rejected
from ingest_service.uploads.tasks import UPLOAD, WITHDRAW, UploadArguments, Withdrawal, without_odometer

router = APIRouter(prefix="/fleets/{fleet}", tags=["Uploads"])

_EXAMPLES: dict[Kind, dict[str, Any]] = {
    "logs": {"train": "185-001", "code": "8703", "start": "2024-03-05 04:47", "end": "2024-03-05 17:20"},
    "telemetry": {"train": "185-001", "time": "2024-03-05 05:00", "tank_pressure": 9.4},
    "reports": {"train": "185-001", "time": "2024-03-05", "text": "LZB gestört"},
    "workshop-orders": {"train": "185-001", "start": "2024-03-07", "component": "LZB", "type": "corrective"},
    "failures": {"train": "185-001", "time": "2024-03-05", "component": "LZB"},
    "trains": {"train": "185-001", "aliases": "185001", "model": "185.2"},
    "codes": {"code": "8703", "system": "ZSG", "description": "Battery voltage on"},
}


def _settled_options(fleet: str, kind: Kind, given: UploadOptions) -> UploadOptions:
    """With the saved mapping filled in, and checked before a large body is taken."""
    with reading() as session:
        today = zone(fleet_or_raise(session, fleet).settings.timezone).today()
        saved = MappingRow.named(session, fleet, given.mapping) if given.mapping else None
    if given.mapping and saved is None:
        raise Problem(
            f"The fleet has no mapping {quoted(given.mapping)}. GET /v1/fleets/{fleet}/mappings lists them."
        )
    options = given
    if saved:
        merged = saved.options | given.model_dump(include=given.model_fields_set)
        retargeted = {one.partition(":")[0] for one in given.column + given.set}
        for name in ("column", "set"):
            merged[name] = [
                one for one in saved.options.get(name, []) if one.partition(":")[0] not in retargeted
            ] + getattr(given, name)
        options = UploadOptions(**merged)
    HeaderFinder(RECORD_KINDS[kind].layout, without_odometer(options)[0])
    if options.date_format:
        DateFormat.parse(options.date_format)
    if options.covers_to and options.covers_to > today:
        raise Problem(f"covers_to ({options.covers_to}) lies in the future, which no export can cover.")
    if options.covers_from and options.covers_from > (options.covers_to or today):
        raise Problem(f"covers_from ({options.covers_from}) is after {options.covers_to or 'today'}.")
    return options


def _uploader(kind: Kind) -> Callable[..., Awaitable[Job]]:
    async def upload(
        fleet: Name, request: Request, caller: CallerOfRequest, given: Annotated[UploadOptions, Query()]
    ) -> Job:
        # FastAPI marks a query model's defaults as given.
        given = UploadOptions(**given.model_dump(include=set(request.query_params)))
        options = await run_in_threadpool(_settled_options, fleet, kind, given)
        files = await receive(request, options.filename)

        def accept() -> Job:
            arguments = UploadArguments(kind=kind, options=options, files=files, uploaded_by=caller.name)
            with writing() as session:
                fleet_or_raise(session, fleet)
                return enqueue(
                    session, UPLOAD, arguments, fleet=fleet, files=[file.key for file in files]
                ).public()

        return await run_in_threadpool(accept)

    return upload


def _description(kind: RecordKind) -> str:
    required = ", ".join(" or ".join(f"`{name}`" for name in either) for either in kind.required)
    named = {name for either in kind.required for name in either}
    optional = ", ".join(f"`{one.name}`" for one in kind.layout.targets if one.name not in named)
    same = f"A record is known by {', '.join(f'`{name}`' for name in kind.key)}."
    if "id" in kind.stored:
        same = (
            "A record with the same `id` (and `line`) replaces the earlier one whole, so send all its fields."
        )
    return (
        "Takes CSV, xlsx, JSON, JSON Lines, Parquet, gzip or zip. The job's result is an `UploadResult`.\n\n"
        f"It needs the columns {required}, and knows {optional}. Other columns become its `{kind.others}`. "
        "Usual English, German and Chinese headings are recognised; `dry_run=true` shows how, and "
        "`column` names "
        f"any other. {same}"
    )


for _kind, _example in _EXAMPLES.items():
    _name = f"upload_{_kind.replace('-', '_')}"
    router.post(
        f"/{_kind}",
        name=_name,
        status_code=202,
        description=_description(RECORD_KINDS[_kind]),
        openapi_extra=upload_body([_example]),
    )(_uploader(_kind))


@router.get("/uploads", **page_of(StoredUpload))
def list_uploads(fleet: Name, page: Paged, kind: Kind | None = None) -> Response:
    """Newest first."""
    query = select(UploadRow).where(UploadRow.fleet == fleet).order_by(col(UploadRow.id).desc())
    with reading() as session:
        fleet_or_raise(session, fleet)
        rows = session.exec(query.where(UploadRow.kind == kind) if kind else query).all()
    return page.of_slices(
        len(rows), lambda start, stop: [row.public() for row in rows[start:stop]], StoredUpload
    )


@router.get("/uploads/{upload}")
def get_upload(fleet: Name, upload: Id) -> StoredUpload:
    with reading() as session:
        return upload_or_raise(session, fleet, upload).public()


@router.delete("/uploads/{upload}", status_code=202)
def withdraw_upload(fleet: Name, upload: Id) -> Job:
    """The fleet becomes what it would be without this upload, and all that is derived from it follows."""
    with writing() as session:
        upload_or_raise(session, fleet, upload)
        return enqueue(session, WITHDRAW, Withdrawal(upload=upload), fleet=fleet).public()


@router.get("/uploads/{upload}/rejected", **page_of(RejectedRow, bulk=True))
def list_rejected_rows(fleet: Name, upload: Id, page: Paged) -> Response:
    with reading() as session:
        key = upload_or_raise(session, fleet, upload).rejected_file
    if key is None:
        return page.of_table(rejected.schema([]).empty_table())

    def fetch(offset: int, most: int | None) -> Iterator[pa.RecordBatch]:
        for batch in pq.ParquetFile(store.path(key)).iter_batches():
            yield (some := batch.slice(min(offset, len(batch)), most))
            offset = max(offset - len(batch), 0)
            if most is not None and (most := most - len(some)) == 0:
                return

    return page.of_rows(fetch)


@router.put("/mappings/{mapping}")
def save_mapping(fleet: Name, mapping: Name, options: RecordOptions) -> SavedMapping:
    """Save an upload's options under a name, to pass as `mapping=NAME`."""
    with writing() as session:
        fleet_or_raise(session, fleet)
        row = MappingRow.named(session, fleet, mapping) or MappingRow(fleet=fleet, name=mapping, options={})
        row.options = options.model_dump(mode="json", exclude_unset=True)
        session.add(row)
    return SavedMapping(name=mapping, options=options)


@router.get("/mappings", **page_of(SavedMapping))
def list_mappings(fleet: Name, page: Paged) -> Response:
    with reading() as session:
        fleet_or_raise(session, fleet)
        rows = session.exec(
            select(MappingRow).where(MappingRow.fleet == fleet).order_by(MappingRow.name)
        ).all()
    return page.of_items(
        [SavedMapping.model_validate(row, from_attributes=True) for row in rows], SavedMapping
    )


@router.delete("/mappings/{mapping}", status_code=204)
def delete_mapping(fleet: Name, mapping: Name) -> None:
    with writing() as session:
        row = MappingRow.named(session, fleet, mapping)
        if row is None:
            raise Problem(f"The fleet has no mapping {quoted(mapping)}.", 404)
        session.delete(row)
