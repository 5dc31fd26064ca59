"""The short way for rows that several files hold alike gives what the full merge gives."""

from datetime import date, datetime
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from infra import duck
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records import merging

VALUE = "v0123456789ab_plain"
row = st.tuples(st.sampled_from("12"), st.sampled_from(["8.5", "8.5", "8.5", "9", None]))
uploads = st.lists(
    st.lists(st.lists(row, min_size=1, max_size=3), min_size=1, max_size=2), min_size=2, max_size=3
)


def staged(kind, upload, files):
    time = {kind.time: datetime.fromisoformat("2024-01-01"), f"{kind.time}_day": date(2024, 1, 1)}
    rows = [
        {
            "upload": upload,
            "file": file,
            "row_line": line,
            "train": train,
            "id": train,
            "code": "A",
            VALUE: value,
        }
        | time
        for file, some in enumerate(files)
        for line, (train, value) in enumerate(some)
    ]
    return pa.Table.from_pylist(rows, merging.united(kind, []).schema.append(pa.field(VALUE, pa.string())))


def history(kind, uploads, keep_repeats):
    """After each upload: its counts, the rows as read, and the records."""
    kept = []
    for upload, files in enumerate(uploads):
        with duck.cursor() as cursor:
            merger = merging.Merger(cursor, kind, {}, keep_repeats=keep_repeats)
            content, counts = merger.merged(merging.united(kind, [*kept, staged(kind, upload, files)]))
        kept = [content.filter(content["as_read"]).drop_columns(["as_read", "current"])]
        as_read = kept[0].select(["upload", "file", "row_line", "n"])
        records = content.filter(content["current"]).select([*kind.stored, "n", VALUE])
        yield counts, *(sorted(table.to_pylist(), key=repr) for table in (as_read, records))


@pytest.mark.parametrize("kind", ["logs", "telemetry", "failures"])
@settings(max_examples=8)
@given(uploads=uploads, keep_repeats=st.booleans())
@example(uploads=[[[("1", "9")], [("1", "9"), ("2", "9")]], [[("1", "9"), ("2", None)]]], keep_repeats=False)
def test_it_equals_the_full_merge(kind, uploads, keep_repeats):
    quick = list(history(RECORD_KINDS[kind], uploads, keep_repeats))
    with patch.object(merging, "echoes", lambda rows, *_: (np.zeros(len(rows), np.bool_),) * 2):
        assert quick == list(history(RECORD_KINDS[kind], uploads, keep_repeats))
