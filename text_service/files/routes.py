import io
from typing import Annotated, Literal

import pyarrow.parquet as pq
import xlsxwriter
from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from infra import store
from infra.api.base import Id, Name
from infra.api.jobs import Job
from infra.api.text import TextFileOptions
from infra.database import reading, writing
from infra.errors import Problem
from infra.jobs.queue import enqueue
from infra.web.lists import csv_download
from infra.web.uploads import receive, upload_body
from text_service.classifiers import versions
from text_service.classifiers.jobs import CLASSIFY_FILE, FileToClassify
from text_service.tables import ClassifiedFileRow

router = APIRouter(prefix="/text/classifiers/{classifier}/files", tags=["Fault text"])
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.post("", status_code=202, openapi_extra=upload_body([{"text": "道岔无表示", "station": "A"}]))
async def classify_file(
    classifier: Name, options: Annotated[TextFileOptions, Query()], request: Request
) -> Job:
    """Label every row of a table with a `text` column. The job's result names the `file` to download."""
    version = versions.served_or_raise(classifier)[0]
    files = await receive(request, options.filename)

    def start() -> Job:
        asked = FileToClassify(version=version, files=files, options=options)
        with writing() as session:
            return enqueue(
                session, CLASSIFY_FILE, asked, classifier=classifier, files=[one.key for one in files]
            ).public()

    return await run_in_threadpool(start)


@router.get("/{file}", response_class=Response, responses={200: {"content": {_XLSX: {}, "text/csv": {}}}})
def download_classified_file(
    classifier: Name, file: Id, request: Request, format: Literal["xlsx", "csv"] | None = None
) -> Response:
    """The file's own columns, then the label, its confidence and its evidence. xlsx by default."""
    with reading() as session:
        row = session.get(ClassifiedFileRow, file)
    if row is None or row.classifier != classifier:
        raise Problem(f"The classifier has no file {file}. A classified file is kept for a week.", 404)
    rows = pq.ParquetFile(store.path(row.file))
    format = format or ("csv" if "text/csv" in request.headers.get("accept", "") else "xlsx")
    if format == "csv":
        response = csv_download(rows.iter_batches() if rows.metadata.num_rows else [rows.read()])
    else:
        response = Response(_workbook(rows), media_type=_XLSX)
    response.headers["content-disposition"] = f'attachment; filename="classified-{file}.{format}"'
    return response


def _workbook(rows: pq.ParquetFile) -> bytes:
    saved = io.BytesIO()
    with store.scratch() as scratch:
        # A user's text stays text, whatever it looks like.
        options = {
            "constant_memory": True,
            "strings_to_formulas": False,
            "strings_to_urls": False,
            "tmpdir": scratch,
        }
        with xlsxwriter.Workbook(saved, options) as book:
            sheet = book.add_worksheet()
            sheet.add_write_handler(
                str, lambda sheet, row, column, text, *_: sheet.write_string(row, column, text)
            )
            sheet.write_row(0, 0, rows.schema_arrow.names, book.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            cells = (
                row for batch in rows.iter_batches() for row in zip(*batch.to_pydict().values(), strict=True)
            )
            for line, row in enumerate(cells, 1):
                if sheet.write_row(line, 0, row):
                    raise Problem(
                        "The rows are too many, or a cell too long, for a workbook. Pass format=csv."
                    )
    return saved.getvalue()
