"""The store, driven job by job inside this process, with parts so small that they split all the time."""

import csv
import uuid
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from infra import store
from infra.api.fleets import UploadOptions
from infra.database import migrate, writing
from infra.jobs.queue import enqueue
from infra.jobs.run import HANDLERS, Run
from infra.web.lists import Period
from infra.web.uploads import Received
from ingest_service.fleets.snapshot import current_snapshot
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records import parts
from ingest_service.records.daily import DailyList
from ingest_service.records.listing import RecordList
from ingest_service.tables import FleetRow
from ingest_service.uploads.tasks import UPLOAD, WITHDRAW, UploadArguments, Withdrawal

COLUMNS = ["train", "code", "start", "end", "p_from", "p_to", "word"]
ORIGIN = datetime.fromisoformat("2024-01-01")


@pytest.fixture(scope="module", autouse=True)
def small_parts():
    migrate()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts, "PART_ROWS", 6)
        yield


class Store:
    def __init__(self):
        self.name = uuid.uuid4().hex
        with writing() as session:
            session.add(FleetRow(name=self.name))

    def _do(self, kind, arguments):
        with writing() as session:
            job = enqueue(session, kind, arguments, fleet=self.name)
            job.state = "running"
        HANDLERS[kind.name](Run(job), job.arguments)
        return job.id

    def upload(self, rows):
        with store.scratch() as folder:
            with (folder / "log").open("w", newline="") as file:
                csv.writer(file).writerows([COLUMNS, *rows])
            received = Received(key=store.put(folder / "log", "incoming"), name="log")
        return self._do(
            UPLOAD,
            UploadArguments(kind="logs", options=UploadOptions(), files=[received], uploaded_by="test"),
        )

    def withdraw(self, upload):
        self._do(WITHDRAW, Withdrawal(upload=upload))

    def content(self):
        fleet, always = current_snapshot(self.name), Period(None, None)
        records = [
            row
            for some in RecordList(fleet, RECORD_KINDS["logs"], None, None, always).fetch(0, None)
            for row in some.to_pylist()
        ]
        days = DailyList(fleet, None, always)
        rollups = [day.model_dump() for day in days.build(0, len(days))]
        for figures in (figures for day in rollups for figures in day["variables"].values()):
            figures.update({name: round(value, 6) for name, value in figures.items()})
        return records, rollups, fleet.holdings["logs"].covered


@st.composite
def logs(draw):
    """Events in order of their start, a few of them twins that differ only in their values."""
    keys = st.tuples(st.integers(0, 90 * 4), st.sampled_from(["7", "007", "8"]), st.sampled_from("AB"))
    rows = []
    for quarter, train, code in sorted(draw(st.sets(keys, min_size=8, max_size=25))):
        start = ORIGIN + timedelta(hours=6 * quarter)
        for twin in range(draw(st.sampled_from([1, 1, 1, 2]))):
            hours = draw(st.sampled_from([None, 1, 30, 24 * 40]))
            rows.append(
                [
                    train,
                    code,
                    start,
                    hours and start + timedelta(hours=hours),
                    twin + 0.5,
                    hours,
                    hours and "00FF",
                ]
            )
    return rows


def download(rows, first, last):
    """What a mechanic gets: events that are still running have no end yet."""
    begin, now = rows[first][2], rows[last][2]
    keys = {tuple(row[:3]) for row in rows if row[2] <= now and (row[3] or row[2]) >= begin}
    cut_off = now if now < rows[-1][2] else ORIGIN.max
    return [
        [*row[:3], None, row[4], None, None] if (row[3] or now) > cut_off else row
        for row in rows
        if tuple(row[:3]) in keys
    ]


# An example takes seconds, which is too long for shrinking.
@settings(max_examples=5, phases=[Phase.generate])
@given(logs(), st.data())
def test_any_splits_overlaps_orders_and_withdrawals_give_the_clean_store(rows, data):
    index = st.integers(0, len(rows) - 1)
    cuts = [0, *sorted(data.draw(st.lists(index, min_size=1, max_size=3))), len(rows) - 1]
    pieces = [download(rows, first, last) for first, last in pairwise(cuts)]
    pieces += [download(rows, *sorted(data.draw(st.tuples(index, index))))]
    wrong = [[*row[:3], row[2] + timedelta(days=3), 99, 98, "0BAD"] for row in rows[::2]] + [
        ["9", "C", ORIGIN, None, 1, 1, "0001"]
    ]
    uploads = data.draw(st.permutations([*pieces, pieces[0], wrong]))

    clean, messy = Store(), Store()
    clean.upload(rows)
    done = [(messy.upload(piece), piece) for piece in uploads]
    messy.withdraw(next(upload for upload, piece in done if piece is wrong))
    messy.withdraw(next(upload for upload, piece in done if piece is pieces[0]))

    records, rollups, covered = messy.content()
    assert (records, rollups, covered) == clean.content()
    assert len(records) == len(rows)
    assert {(day["train"], day["day"]): day["events"] for day in rollups if day["events"]} == Counter(
        (row[0], row[2].date()) for row in rows
    )
    seconds = sum(code["seconds"] for day in rollups for code in day["codes"].values())
    assert seconds == sum((row[3] - row[2]).total_seconds() for row in rows if row[3])


def test_many_small_uploads_leave_few_files_and_each_rewrites_one():
    fleet = Store()
    for day in range(8):
        fleet.upload([["1", "A", ORIGIN + timedelta(days=day), None, None, None, None]])
    assert len(current_snapshot(fleet.name).holdings["logs"].parts) == 1
    fleet.upload(
        [
            [str(train), "A", ORIGIN + timedelta(hours=hour), None, None, None, None]
            for train in range(2, 8)
            for hour in range(5)
        ]
    )
    before = {part.records for part in current_snapshot(fleet.name).holdings["logs"].parts}
    fleet.upload([["5", "A", ORIGIN + timedelta(days=1), None, None, None, None]])
    assert (
        len(before - {part.records for part in current_snapshot(fleet.name).holdings["logs"].parts})
        == 1
        < len(before)
    )
