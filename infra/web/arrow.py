"""Tables between services travel as Arrow, never as JSON."""

import httpx
import pyarrow as pa
from fastapi import Response


def arrow_response(table: pa.Table) -> Response:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return Response(sink.getvalue().to_pybytes(), media_type="application/vnd.apache.arrow.stream")


def arrow_table(response: httpx.Response) -> pa.Table:
    return pa.ipc.open_stream(response.content).read_all().combine_chunks()
