"""What counts as the same record, and what is set aside."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from railcast.client import RailcastError


def counts(result):
    assert result.read == result.stored + result.duplicates + result.rejected
    return result.stored, result.updated, result.duplicates


def event(**cells):
    return {"train": "1", "code": "A", "start": "2024-01-01 10:00", **cells}


def test_a_later_download_closes_an_event_and_an_earlier_one_cannot_open_it_again(fleet):
    running, closed = [event(p_from=8)], [event(end="2024-01-01 11:00", p_from="8.0", p_to=10)]
    assert [counts(fleet.upload("logs", rows)) for rows in (running, closed, running, closed)] == [
        (1, 0, 0),
        (1, 1, 0),
        (0, 0, 1),
        (0, 0, 1),
    ]
    [stored] = fleet.records("logs")
    assert (stored.end, stored.variables) == ("2024-01-01T11:00:00+01:00", {"p_from": 8, "p_to": 10})


def test_within_a_file_equal_events_are_duplicates_unless_kept_and_different_ones_all_count(new_fleet):
    rows = [event(place="x"), event(place="x"), event(place="y")]
    assert counts(new_fleet().upload("logs", rows)) == (2, 0, 1)
    keeping = new_fleet()
    assert [counts(keeping.upload("logs", rows, repeats="keep")) for _ in range(2)] == [(3, 0, 0), (0, 0, 3)]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_values_in_long_form_join_their_event_in_either_order(fleet, order):
    long_form = [
        event(VARIABLE="Laufleistung", TYPE="LONG", FROM_VALUE="1000", TO_VALUE="1120"),
        event(VARIABLE="Traktion", TYPE="WERT", FROM_VALUE="4", TO_VALUE="0"),
        event(VARIABLE="Freigabe", TYPE="BOOL", FROM_VALUE="true", TO_VALUE="false"),
        event(VARIABLE="p", TYPE="UU.U", FROM_VALUE="8", TO_VALUE=None),
    ]
    uploads = [long_form, [event(end="2024-01-01 12:00", p_from=8)]]
    for at in order:
        fleet.upload("logs", uploads[at])
    [stored], [day] = fleet.records("logs"), fleet.daily()
    assert stored.end == "2024-01-01T12:00:00+01:00"
    assert {name: value for name, value in stored.variables.items() if value is not None} == {
        **{"Freigabe_from": True, "Freigabe_to": False, "Traktion_from": "4", "Traktion_to": "0"},
        **{"odometer_km_from": 1000, "odometer_km_to": 1120, "p_from": 8},
    }
    assert (day.events, day.distance_km, day.variables["p"].count) == (1, 120, 1)
    assert counts(fleet.upload("logs", long_form)) == (0, 0, 4)


@pytest.mark.parametrize("other", ["y", "yz", "yx"])
@pytest.mark.parametrize("flipped", [False, True])
def test_a_download_that_begins_between_two_events_of_one_key_loses_neither(fleet, other, flipped):
    for places in ["xy", other][:: -1 if flipped else 1]:
        assert fleet.upload("logs", [event(place=place) for place in places]).updated == 0
    assert sorted(one.variables["place"] for one in fleet.records("logs")) == sorted({*"xy", *other})


def test_a_reading_is_known_by_train_time_and_variable(fleet):
    at = {"train": "1", "time": "2024-01-01 10:00"}
    fleet.upload("telemetry", [{**at, "a": 1, "b": 2}])
    assert counts(
        fleet.upload("telemetry", [{**at, "variable": "a", "value": 5}, {**at, "variable": "b", "value": 2}])
    ) == (1, 1, 1)
    assert [one.variables for one in fleet.records("telemetry")] == [{"a": 5, "b": 2}]


def test_a_corrected_report_replaces_the_earlier_one_until_it_is_withdrawn(fleet):
    first = {"id": "M1", "train": "1", "time": "2024-01-01", "text": "LZB", "component": "LZB"}
    fleet.upload("reports", [first])
    corrected = fleet.upload("reports", [{"id": "M1", "train": "2", "time": "2024-03-01", "text": "PZB"}])
    assert counts(corrected) == (1, 1, 0)
    assert [(one.train, one.text, one.component) for one in fleet.records("reports")] == [("2", "PZB", None)]
    fleet.withdraw(corrected.upload)
    assert [(one.train, one.time, one.component) for one in fleet.records("reports")] == [
        ("1", "2024-01-01", "LZB")
    ]
    assert len(fleet.uploads()) == 1


def test_an_orders_rows_are_all_kept_and_unknown_words_are_listed_until_mapped(fleet):
    order = {"id": "A1", "train": "1", "start": "2024-01-01"}
    rows = [
        {**order, "text": "a", "type": "PM01", "cost": "1.234,- €"},
        {**order, "text": "b", "type": "o. B.", "cost": "Garantie"},
    ]
    assert fleet.upload("workshop-orders", rows).order_types_not_understood == {"PM01": 1}
    fleet.put(order_types={"pm01": "corrective"})
    stored = {
        one.text: (one.type, one.cost, one.columns["cost as written"])
        for one in fleet.records("workshop-orders")
    }
    assert stored == {"a": ("corrective", 1234, None), "b": ("no_fault_found", None, "Garantie")}


@pytest.mark.parametrize("order", [("trains", "logs"), ("logs", "trains")])
def test_aliases_join_a_trains_records_whichever_came_first(fleet, order):
    rows = {
        "trains": [{"train": "185-001", "aliases": "185001; 1"}],
        "logs": [event(), event(train="185001"), event(train="185-001", code="B")],
    }
    uploads = {kind: fleet.upload(kind, rows[kind]).upload for kind in order}
    assert [(one.train, one.code) for one in fleet.records("logs")] == [("185-001", "A"), ("185-001", "B")]
    fleet.withdraw(uploads["trains"])
    assert [one.train for one in fleet.records("logs")] == ["1", "185-001", "185001"]


def test_bad_rows_are_set_aside_with_their_line_and_reason(product, new_fleet, file_of):
    fleet = new_fleet(unknown_trains=["0"], train_pattern=r"\d+")
    good = [f"1,A,2024-01-{day:02},," for day in range(1, 9)]
    bad = {
        ",A,2024-01-01,,": "no train",
        "1,A,2024-02-30,,": "start is not a readable date or time",
        "1,A,2024-01-02 10:00,2024-01-02 09:00,": "end before its start",
        "1,A,2099-01-01,,": "start lies in the far future",
        "1,A,1970-01-01 00:03,,": "start lies before 1981, as from a reset clock",
        "1,A,2024-01-01,,a,b": (
            "more cells than the header has; a cell that holds the delimiter needs quotation marks"
        ),
        '1,B,2024-01-01,,"open': "a quotation mark opens a cell and nothing closes it",
        "=1+1,A,2024-01-01,,": "train outside the fleet's train_pattern",
        **{f"0,A,2024-01-{day:02},,": "unknown train" for day in range(1, 20)},
    }
    lines = ["train,code,start,end,note", '1,C,2024-01-01,,"two', 'lines"', "", *bad, *good]
    result = fleet.upload("logs", file_of("\n".join(lines)))
    assert (result.stored, result.rejected) == (9, len(bad))
    download = product.http.get(
        fleet.path("uploads", result.upload, "rejected"), headers={"accept": "text/csv"}
    ).content
    rows = list(csv.DictReader(io.StringIO(download.decode("utf-8-sig"))))
    assert download.startswith(b"\xef\xbb\xbf")
    assert {lines[int(row["line"]) - 1]: row["reason"] for row in rows} == bad
    assert "'=1+1" in [row["train"] for row in rows]


def test_a_clock_change_loses_no_row(fleet):
    autumn = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    fleet.upload("telemetry", [{"train": "1", "time": f"2024-10-27 {clock}", "x": 1} for clock in autumn])
    assert [one.time[11:16] + one.time[19:] for one in fleet.records("telemetry")] == [
        *(f"{clock}+02:00" for clock in autumn[:3]),
        *(f"{clock}+01:00" for clock in autumn[3:]),
    ]
    spring = [
        {"train": "2", "time": f"2024-03-31 {clock}", "x": at}
        for at, clock in enumerate(["01:30", "02:30", "03:30"])
    ]
    assert fleet.upload("telemetry", spring).stored == 3
    fleet.upload(
        "logs", [event(start="2024-10-27 02:50", end="2024-10-27 02:10"), event(start="2024-03-31 02:30")]
    )
    assert [(one.start, one.end) for one in fleet.records("logs")] == [
        ("2024-03-31T03:30:00+02:00", None),
        ("2024-10-27T02:50:00+02:00", "2024-10-27T02:10:00+01:00"),
    ]


def test_the_zone_cannot_change_under_stored_records(fleet):
    upload = fleet.upload("logs", [event()], timezone="UTC").upload
    assert fleet.records("logs")[0].start == "2024-01-01T11:00:00+01:00"
    with pytest.raises(RailcastError, match="would shift them"):
        fleet.put(timezone="Asia/Shanghai")
    fleet.withdraw(upload)
    assert fleet.put(timezone="Asia/Shanghai").timezone == "Asia/Shanghai"


def test_a_variables_kind_outlasts_strays_and_later_uploads_and_can_be_set(fleet):
    cells = zip(["0010", "1E10", "0010"], ["1.5", "ERR", "2.5"], ["ja", "nein", "JA"], strict=True)
    first = fleet.upload(
        "logs", [event(code=str(at), word=word, p=p, on=on) for at, (word, p, on) in enumerate(cells)]
    )
    assert first.variables == {"word": "state", "p": "numeric", "on": "boolean"}
    assert fleet.upload("logs", [event(Word="1000", p="off")]).variables == {"Word": "state", "p": "numeric"}
    [day] = fleet.daily()
    assert ({word: one.count for word, one in day.states["word"].items()}, day.variables["p"].mean) == (
        {"0010": 2, "1E10": 1, "1000": 1},
        2,
    )
    fleet.set_variable("p", "state")
    assert set(fleet.daily()[0].states["p"]) == {"1.5", "2.5", "ERR", "off"}


def test_durations_split_at_the_fleets_midnight_and_values_count_when_known(fleet):
    fleet.upload("logs", [event(start="2024-03-30 23:00", end="2024-04-01 01:00", p_from=1, p_to=3, q=7)])
    days = fleet.daily()
    assert [(day.codes["A"].count, day.codes["A"].seconds / 3600) for day in days] == [
        (1, 1),
        (0, 23),
        (0, 1),
    ]
    assert [{name: one.mean for name, one in day.variables.items()} for day in days] == [
        {"p": 1},
        {},
        {"p": 3, "q": 7},
    ]


def test_an_odometer_that_resets_or_jumps_gives_no_false_distance(fleet):
    readings = {1: (1000, 1200), 2: (1210, 1500), 3: (1510, 40), 4: (50, 300), 5: (900_300, 900_400)}
    rows = [
        event(start=f"2024-01-0{day} {hour}:00", km=km)
        for day, both in readings.items()
        for hour, km in zip((10, 18), both, strict=True)
    ]
    fleet.upload("logs", rows, column=["odometer_km:km"])
    assert [day.distance_km for day in fleet.daily()] == [200, 300, None, 260, 100]


def test_overlapping_uploads_at_the_same_time_count_each_event_once(fleet):
    rows = [event(start=f"2024-01-{day:02} 10:00") for day in range(1, 29)]
    with ThreadPoolExecutor(6) as pool:
        results = list(
            pool.map(lambda start: fleet.upload("logs", rows[start : start + 10]), range(0, 24, 4))
        )
    assert sum(result.stored for result in results) == len(fleet.records("logs")) == 28


def test_records_are_read_back_by_train_time_and_code_in_pages(http, fleet):
    fleet.upload(
        "logs",
        [
            event(train=train, code=code, start=f"2024-01-0{day}")
            for train in "12"
            for code in "AB"
            for day in range(1, 6)
        ],
    )
    assert len(fleet.records("logs", train="2", code="B", first="2024-01-02", last="2024-01-04")) == 3
    seen, cursor = [], ""
    while cursor is not None:
        page = http.get(fleet.path("logs"), params={"limit": 7, "cursor": cursor}).json()
        seen, cursor = seen + page["items"], page["next"]
    assert seen == fleet.records("logs").rows()
    assert len(seen) == 20


def test_a_deleted_fleet_leaves_nothing_to_one_of_the_same_name(fleet):
    fleet.upload("logs", [event()])
    fleet.put_failure_type("any")
    fleet.train("any")
    fleet.delete()
    with pytest.raises(RailcastError, match="no fleet"):
        fleet.predictions()
    fleet.put()
    assert fleet.records("logs") == fleet.uploads() == fleet.failure_types() == fleet.models() == []


def test_the_quality_report_finds_what_deserves_a_look(fleet):
    def daily(train, days):
        return [
            event(train=train, start=f"2024-{1 + day // 28:02}-{1 + day % 28:02}", fixed=5, p=day)
            for day in days
        ]

    logs = (
        daily("5001", range(84))
        + daily("5002", [*range(10), *range(20, 70)])
        + daily("0", range(84))
        + daily("50001", [3])
    )
    fleet.upload("logs", [*logs, event(train="5001", code="NEW", start="2024-03-20")])
    fleet.upload("reports", [{"train": "777", "time": "2024-01-05", "text": "x"}])
    report = fleet.quality()
    late = next(train for train in report.trains if train.train == "5002")
    assert (late.days_since_last_log, late.gap_days) == (14, 10)
    assert (str(late.gaps[0].first_day), str(late.gaps[0].last_day)) == ("2024-01-11", "2024-01-20")
    assert (
        report.constant_variables,
        [one.code for one in report.new_codes],
        report.trains_without_logs,
    ) == (["fixed"], ["NEW"], ["777"])
    reasons = {one.train: one.reason for one in report.suspect_ids}
    assert (set(reasons), "placeholder" in reasons["0"], "'5001'" in reasons["50001"]) == (
        {"0", "50001"},
        True,
        True,
    )
