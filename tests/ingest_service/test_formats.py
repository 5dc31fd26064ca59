"""The same table, however it is saved, gives the same records."""

import gzip
import io
import json
import zipfile
from datetime import date, datetime, time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from railcast.client import RailcastError
from tests.product import memory_cap

HEADER = ["train", "code", "start", "end", "pressure"]
ROWS = [
    ["007", "Tür", "2014-12-31 23:59:00", "2015-01-01 00:10:00", 8.5],
    ["185001", "0010", "2014-07-01 06:00:00", None, 1234.25],
]
EXPECTED = [
    ("007", "Tür", "2014-12-31T23:59:00+01:00", "2015-01-01T00:10:00+01:00", {"pressure": 8.5}),
    ("185001", "0010", "2014-07-01T06:00:00+02:00", None, {"pressure": 1234.25}),
]
CLEAN = (
    "\n".join(",".join("" if cell is None else str(cell) for cell in row) for row in [HEADER, *ROWS]) + "\n"
)
GERMAN = (
    "Diagnosedaten BR 185;;;;;\r\nStand: 02.01.2015\r\n\r\nBAUNR;CODE;FROM;TO;pressure;\r\n"
    "007;Tür;31.12.2014 23:59;01.01.2015 00:10;8,5;\r\n;;;;;\r\n185001.0;0010;01.07.14 "
    "06:00;\\N;1.234,25;\r\n"
)
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def archive(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return saved.getvalue()


def parquet():
    table = pa.Table.from_pylist(OBJECTS)
    pq.write_table(
        table.set_column(2, "start", table["start"].cast(pa.timestamp("ns"))), saved := io.BytesIO()
    )
    return saved.getvalue()


def events(fleet):
    return [tuple(row.values()) for row in fleet.records("logs").rows()]


FILES = {
    "clean": CLEAN.encode(),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "German office": GERMAN.encode("cp1252"),
    "Chinese office": (
        "车号,故障代码,开始时间,结束时间,pressure\n００７,Tür,2014年12月31日 23:59,2015年1月1日 0:10,8.5\n"
        "185001,0010,2014/7/1 6:00:00,NULL,1234.25"
    ).encode("gb18030"),
    "American office": (
        'Machine ID, Error ID, Start, End, pressure\n"007", "Tür", "12/31/2014 11:59 PM", "1/1/2015 '
        '12:10 AM", 8.5\n'
        '185001, 0010, 7/1/2014 6:00 AM, , "1,234.25"\n'
    ).encode(),
    "offsets and epochs": (
        "train|code|start|end|pressure\n007|Tür|2014-12-31T22:59:00Z|2015-01-01T05:40+0630|8.5\n"
        "185001|0010|1404187200||1234.25\n"
    ).encode(),
    "joined files": (CLEAN + CLEAN).encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON": json.dumps(OBJECTS).encode(),
    "JSON in a wrapper": json.dumps({"items": OBJECTS, "next": None}, indent=2).encode(),
    "JSON Lines": "\n".join(map(json.dumps, OBJECTS)).encode(),
    "Parquet": parquet(),
    "workbook": workbook(
        Notes=[["Exported by the depot"]],
        Dec=[["Title"], [], HEADER, ["007", "Tür", datetime.fromisoformat(ROWS[0][2]), ROWS[0][3], 8.5]],
        Jul=[
            ["Vehicle", "Code", "Date", "Time", "pressure"],
            [185001, "0010", date(2014, 7, 1), time(6), 1234.25],
        ],
    ),
    "zip": archive(
        {"a/1.csv.gz": gzip.compress(CLEAN.encode()), "b.json": json.dumps(OBJECTS), "LICENSE": "Free."}
    ),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_records(fleet, file_of, form):
    result = fleet.upload("logs", file_of(FILES[form], "named.wrongly"))
    assert events(fleet) == EXPECTED
    assert (result.stored, result.rejected, result.read) == (2, 0, 2 + result.duplicates)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Baë Fôfé", "utf-8"),
        ("Köln", "cp1252"),
        ("Tür klemmt", "cp1252"),
        ("红光带", "gb18030"),
        ("红光带", "utf-16"),
    ],
)
def test_one_word_among_plain_rows_is_enough_to_tell_the_encoding(fleet, file_of, text, encoding):
    rows = "".join(f"{train},2024-01-01,LZB defekt\n" for train in range(1, 300))
    fleet.upload("reports", file_of(f"train,time,text\n{rows}0,2024-01-01,{text}\n", encoding=encoding))
    assert fleet.records("reports", train="0")[0].text == text


def test_multipart_and_the_file_name_as_the_train(product, fleet):
    files = [("file", (f"{train}.csv", b"A,2024-01-01\n")) for train in ("185-001", "185-002")]
    answer = product.http.post(
        f"/fleets/{fleet.name}/logs?train_from=filename&header=code,start", files=files
    )
    assert product.client.wait(product.client.job(answer.json()["id"])).result["stored"] == 2
    assert [event[:3] for event in events(fleet)] == [
        ("185-001", "A", "2024-01-01"),
        ("185-002", "A", "2024-01-01"),
    ]


def test_files_of_one_name_in_two_folders_are_two_trains(fleet, file_of):
    reading = "time;flow\n2024-01-01 10:00;1\n"
    fleet.upload(
        "telemetry", file_of(archive({"a/0.csv": reading, "b/0.csv": reading})), train_from="filename"
    )
    assert [one.train for one in fleet.records("telemetry")] == ["a/0", "b/0"]
    fleet.delete_train("a/0")
    assert [one.train for one in fleet.records("telemetry")] == ["b/0"]


def test_small_files_that_are_checked_together_keep_their_own_trains_lines_and_clocks(fleet, file_of):
    # Each file holds the hour that the clocks repeat once, so both mean its first pass.
    files = {
        "a/7.csv": "time,p\n2024-10-27 02:30,1\n",
        "b/7.csv": "time,p\n2024-10-27 02:10,2\n\nnever,3\n",
        "c/8.csv": "time,p\n2024-10-27 02:10,4\n2024-10-28,5,6\n",
        "d/9.csv": "p,time\n7,2024-10-27 02:10\n",
    }
    result = fleet.upload("telemetry", file_of(archive(files)), set=["train:7"], repeats="keep")
    assert [(one.file, one.line) for one in fleet.rejected(result.upload)] == [("b/7.csv", 4), ("c/8.csv", 3)]
    assert {one.time[-6:] for one in fleet.records("telemetry")} == {"+02:00"}
    fleet.withdraw(result.upload)
    fleet.upload("telemetry", file_of(archive(files)), train_from="filename")
    stored = {one.train: one.variables["p"] for one in fleet.records("telemetry")}
    assert stored == {"a/7": 1, "b/7": 2, "c/8": 4, "d/9": 7}


@pytest.mark.parametrize(("written", "meant"), [("1,76", 1.76), ("1,764", 1.764)])
def test_files_with_other_decimal_marks_are_read_each_by_its_own_or_refused(fleet, file_of, written, meant):
    points = "train,code,start,bar,amps\n1,A,2024-01-01,7.85,1.802\n"
    commas = f"train;code;start;bar;amps\n1;A;2024-01-02;7,64;{written}\n"
    with pytest.raises(RailcastError, match="each style by themselves"):
        fleet.upload("logs", file_of(archive({"a.csv": points.replace(",", ";"), "b.csv": commas})))
    fleet.upload("logs", file_of(archive({"a.csv": points, "b.csv": commas})))
    assert [one.variables["amps"] for one in fleet.records("logs")] == [1.802, meant]


def test_odd_rows_in_a_long_file_leave_every_cell_and_line_number_right(fleet, file_of):
    notes = [f'"{n}' + "\nand on" * 2000 + '"' if n % 90 == 0 else str(n) for n in range(3000)]
    lines = [f"7,C{n},2024-01-01,{note}" + ",stray" * (n == 2999) for n, note in enumerate(notes)]
    text = "train,code,start,note\n" + "\n".join(lines)
    result = fleet.upload("logs", file_of(text))
    assert [one.line for one in result.rejected_examples] == [text.count("\n") + 1]
    fleet.set_variable("note", "state")
    stored = {one.code: one.variables["note"] for one in fleet.records("logs")}
    assert stored == {f"C{n}": note.strip('"') for n, note in enumerate(notes[:-1])}


def test_tables_side_by_side_are_both_read(fleet, file_of):
    rows = [
        [],
        ["Car code", "Description", None, "Tram code", "Description"],
        ["A", "Doors", None, "B", "Horn"],
        ["C", "Brakes"],
    ]
    fleet.upload("codes", file_of(workbook(Codes=rows)))
    assert [(one.code, one.description) for one in fleet.records("codes")] == [
        ("A", "Doors"),
        ("B", "Horn"),
        ("C", "Brakes"),
    ]


def test_a_workbook_keeps_every_digit(fleet, file_of):
    fleet.upload(
        "telemetry", file_of(workbook(S=[["train", "time", "x"], [1, date(2024, 1, 1), 0.0001234567891]]))
    )
    assert fleet.records("telemetry")[0].variables == {"x": 0.0001234567891}


def test_a_dry_run_shows_the_reading_and_a_saved_mapping_repeats_it(fleet, file_of):
    path = file_of("Tag,Uhr,Was,Wer\n01/02/2024,10:30,A,me\n")
    how = {
        "column": ["start:Tag", "start:#2", "code:was"],
        "set": ["train:9"],
        "ignore": ["Wer"],
        "date_format": "%d/%m/%Y",
    }
    dry = fleet.upload("logs", path, dry_run=True, **how)
    assert dry.columns == {"Tag": "start", "Uhr": "start", "Was": "code", "Wer": "ignored"}
    assert (dry.stored, dry.preview[0]["start"], dry.date_format) == (
        1,
        "2024-02-01T10:30:00+01:00",
        "DD/MM/YYYY hh:mm",
    )
    assert (events(fleet), fleet.uploads()) == ([], [])
    fleet.save_mapping("erp", **how)
    fleet.upload("logs", path, mapping="erp", set=["train:10"])
    assert events(fleet) == [("10", "A", "2024-02-01T10:30:00+01:00", None, {})]


def test_the_order_of_day_and_month_comes_from_the_whole_upload(fleet, file_of):
    files = {"1.csv": "train,code,start\n1,A,01/02/2024\n", "2.csv": "train,code,start\n1,B,01/13/2024\n"}
    fleet.upload("logs", file_of(archive(files)))
    assert [event[2] for event in events(fleet)] == ["2024-01-02", "2024-01-13"]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("train,code,start\n1,A,01/02/2024\n1,A,03/04/2024\n", ["'01/02/2024'", "date_format"]),
        ("train,code,start\n1,A,13/02/2024\n1,A,02/14/2024\n", ["mixes", "'13/02/2024'", "'02/14/2024'"]),
        ("train;code;start;km\n1;A;13.02.2024;1.234\n", ["'1.234'", "decimal=comma"]),
        ("train;code;start;p\n1;A;13.02.2024;8,5 bar\n1;B;13.02.2024;850 mbar\n", ["bar, mbar"]),
        ("Wagen,code,start\n1,A,2024-01-01\n", ["'Wagen', 'code', 'start'", "column=train:NAME"]),
        ("train,code,code,start\n1,A,B,2024-01-01\n", ["column=code:#2 or column=code:#3"]),
        ("train,code,start\n1,A,soon\n2,A,later\n3,A,2024-01-01\n", ["2 of 3 rows", "line 2", "soon"]),
        ('[{"train": "1", "code": "A", "start": "2024-01-01"}, {', ["not valid JSON"]),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], ["cut short"]),
        (b"%PDF-1.7", ["a PDF"]),
        (b"PAR1 and no more", ["damaged Parquet"]),
        (archive({"xl/workbook.xml": "<"}), ["damaged"]),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_file_that_cannot_be_read_for_certain_is_refused_whole(fleet, file_of, content, names):
    with pytest.raises(RailcastError) as refusal:
        fleet.upload("logs", file_of(content))
    assert refusal.value.status == 422
    assert [name for name in names if name not in refusal.value.detail] == []
    assert events(fleet) == []


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ900000"] = "train", "x"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


PAST_A_LIMIT = {
    "MB": lambda: gzip.compress(b"0" * 150_000_000, 6),
    "columns": lambda: "train,code,start," + ",".join(f"v{n}" for n in range(3000)) + "\n",
    "characters": lambda: "train,code,start,note\n1,A,2024-01-01," + "x" * 100_001 + "\n",
    "4,000,000 characters": lambda: "x" * 5_000_000,
    "levels of nesting": lambda: '[{"train": ' + "[" * 100_000,
    "8 levels": lambda: '[{"train": ' + '{"a": ' * 9 + "1" + "}" * 10 + "]",
    "cells": far_cell,
}


@pytest.mark.parametrize("unit", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_in_little_memory(product, fleet, file_of, unit):
    workers = product.workers()
    fleet.upload("logs", file_of(CLEAN))
    with (
        memory_cap(workers, megabytes=500),
        pytest.raises(RailcastError, match=f"{unit}.*which is the limit") as refusal,
    ):
        fleet.upload("logs", file_of(PAST_A_LIMIT[unit]()))
    assert refusal.value.status == 413
    assert product.workers() == workers
    assert all(one.status() != "zombie" for one in workers)
