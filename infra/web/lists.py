"""Lists as the API answers them: a page of JSON, or all of it as one file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, TypeVar

import pyarrow as pa
from fastapi import Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from pydantic_core import to_json
from sqlmodel import func, select
from sqlmodel.sql.expression import SelectOfScalar

from infra.api.base import PARQUET, Day, Page
from infra.database import reading
from infra.errors import Problem
from infra.tables.writing import csv_chunks, parquet_chunks, text_table

Row = TypeVar("Row")
Item = BaseModel | dict[str, Any]
Fetch = Callable[[int, int | None], Iterable[pa.RecordBatch | pa.Table]]
"""Gives the rows from an offset on, up to a number or all; an empty list is one batch without rows."""


def page_of(
    item: type[BaseModel], page: type[BaseModel] | None = None, *, bulk: bool = False
) -> dict[str, Any]:
    """The route options that document a list of such items. A `bulk` list is answered by `of_rows`."""
    forms = ["text/csv", PARQUET] if bulk else ["text/csv"]
    files = {form: {"schema": {"type": "string"}} for form in forms}
    return {"response_model": page or Page[item], "responses": {200: {"content": files}}}  # type: ignore[valid-type]


@dataclass(frozen=True)
class Paging:
    offset: int
    limit: int
    as_csv: bool
    as_parquet: bool

    def of_items(self, items: Sequence[Item], item: type[BaseModel]) -> Response:
        return self.of_slices(len(items), lambda start, stop: items[start:stop], item)

    def of_slices(
        self, total: int, build: Callable[[int, int], Sequence[Item]], item: type[BaseModel], **about: object
    ) -> Response:
        """For items that are costly to build: `build` gives those from one index up to another."""
        self._refuse_parquet()
        if self.as_csv:
            slices = (build(start, min(start + 2000, total)) for start in range(0, max(total, 1), 2000))
            return csv_download(
                text_table(
                    [one if isinstance(one, dict) else one.model_dump(mode="json") for one in some],
                    item.model_fields,
                )
                for some in slices
            )
        return self._page(build(min(self.offset, total), min(self.offset + self.limit + 1, total)), **about)

    def of_query(
        self, query: SelectOfScalar[Row], public: Callable[[Row], Item], item: type[BaseModel]
    ) -> Response:
        """Of a database table too long to load whole."""

        def build(start: int, stop: int) -> list[Item]:
            with reading() as session:
                return list(map(public, session.exec(query.slice(start, stop))))

        self._refuse_parquet()
        if not self.as_csv:
            return self._page(build(self.offset, self.offset + self.limit + 1))
        with reading() as session:
            total = session.exec(select(func.count()).select_from(query.order_by(None).subquery())).one()
        return self.of_slices(total, build, item)

    def of_table(self, table: pa.Table, **about: object) -> Response:
        return self.of_rows(lambda offset, most: [table.slice(min(offset, len(table)), most)], **about)

    def of_rows(self, fetch: Fetch, **about: object) -> Response:
        if self.as_csv:
            return csv_download(fetch(0, None))
        if self.as_parquet:
            return StreamingResponse(parquet_chunks(fetch(0, None)), media_type=PARQUET)
        return self._page(
            [row for batch in fetch(self.offset, self.limit + 1) for row in batch.to_pylist()], **about
        )

    def _refuse_parquet(self) -> None:
        if self.as_parquet:
            raise Problem("This list comes as JSON or CSV, and not as Parquet.", 406)

    def _page(self, items: Sequence[object], **about: object) -> Response:
        following = str(self.offset + self.limit) if len(items) > self.limit else None
        body = to_json({"items": items[: self.limit], "next": following, **about}, inf_nan_mode="null")
        return Response(body, media_type="application/json")


def csv_download(batches: Iterable[pa.RecordBatch | pa.Table]) -> Response:
    chunks: Iterator[bytes] = csv_chunks(batches)
    return StreamingResponse(chunks, media_type="text/csv; charset=utf-8")


async def _paging(
    request: Request,
    limit: Annotated[
        int, Query(ge=1, le=10_000, description="Of a page; a file holds the whole list.")
    ] = 1000,
    cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> Paging:
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 13):
        raise Problem("cursor: pass the `next` of the page before, unchanged.")
    accepted = request.headers.get("accept", "")
    return Paging(int(cursor or 0), limit, "text/csv" in accepted, PARQUET in accepted)


@dataclass(frozen=True)
class Period:
    first: date | None
    last: date | None

    @property
    def bounds(self) -> tuple[date, date]:
        return self.first or date(1900, 1, 1), self.last or date(2200, 1, 1)

    def check(self) -> "Period":
        if self.first and self.last and self.first > self.last:
            raise Problem(f"`from` ({self.first}) is after `to` ({self.last}).")
        return self


async def period_of(
    first: Annotated[Day | None, Query(alias="from", description="The first day, included.")] = None,
    last: Annotated[Day | None, Query(alias="to", description="The last day, included.")] = None,
) -> Period:
    return Period(first, last).check()


Paged = Annotated[Paging, Depends(_paging)]
InPeriod = Annotated[Period, Depends(period_of)]
