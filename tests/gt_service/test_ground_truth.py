"""The ground truth through the API."""

import itertools

import pytest

from benchmarks.ground_truth import score_fleet
from railcast.client import RailcastError
from railcast.simulation import Scenario

REPORTS = [
    {"id": "M1", "train": "1", "time": "2024-01-10", "text": "LZBPZB gestoert"},
    {"id": "M2", "train": "1", "time": "2024-03-01", "text": "LZB Leuchtmelder an"},
    {"id": "M3", "train": "2", "time": "2024-01-05", "text": "LZB geprüft, keine Störung"},
    {"id": "M4", "train": "2", "time": "2024-04-01", "text": "Holzbrett im Führerraum, LBZ?"},
]
ORDERS = [
    {
        "id": "A1",
        "train": "1",
        "start": "2024-01-13",
        "end": "2024-01-15",
        "component": "LZB",
        "type": "korrektiv",
        "cost": 900,
    },
    {"id": "A2", "train": "1", "start": "2024-03-02", "component": "LZB", "type": "o.B.", "cost": 250},
    {"id": "A3", "train": "2", "start": "2024-01-30", "component": "LZB", "type": "corrective"},
]
LZB = {"keywords": ["LZB"], "components": ["LZB"]}


def cases(fleet, name="lzb", **filters):
    return [(case.train, str(case.day), case.kind) for case in fleet.ground_truth(name, **filters)]


@pytest.fixture
def depot(fleet):
    fleet.put_failure_type("lzb", **LZB)
    fleet.upload("reports", REPORTS)
    fleet.upload("workshop-orders", ORDERS, covers_to="2024-06-30")
    return fleet


def test_a_case_carries_its_evidence(depot):
    assert cases(depot) == [
        ("1", "2024-01-10", "failure"),
        ("1", "2024-03-01", "unnecessary_layover"),
        ("2", "2024-01-05", "unconfirmed_report"),
        ("2", "2024-01-30", "unreported_repair"),
    ]
    [case] = depot.ground_truth("lzb", train="1", last="2024-01-10")
    evidence = case.evidence
    assert (evidence.rule, evidence.gap_days, str(evidence.workshop_end), case.components) == (
        "report_and_repair",
        3,
        "2024-01-15",
        ["LZB"],
    )
    assert [(one.id, one.matched_by) for one in evidence.records] == [
        ("M1", "keyword LZB"),
        ("A1", "component LZB"),
    ]


def test_upload_order_does_not_matter(depot, new_fleet):
    uploads = [("reports", REPORTS[:1]), ("workshop-orders", ORDERS[::-1]), ("reports", REPORTS[::-1])]
    for ordered in itertools.permutations(uploads):
        other = new_fleet(timezone="Europe/Berlin")
        for kind, rows in ordered:
            other.upload(kind, rows, covers_to="2024-06-30")
        other.put_failure_type("lzb", **LZB)
        assert other.ground_truth("lzb") == depot.ground_truth("lzb")


def test_the_answer_says_when_reports_alone_count_and_a_late_export_settles_what_was_pending(fleet):
    fleet.put_failure_type("lzb", **LZB)
    fleet.upload("reports", REPORTS[1:2])
    alone = fleet.ground_truth("lzb")
    assert (alone[0].kind, alone.about["basis"], len(alone.about["notes"])) == ("failure", "reports_only", 1)
    fleet.upload("workshop-orders", [ORDERS[1], {"train": "1", "start": "2030-01-01", "type": "scheduled"}])
    assert [(case.kind, case.pending) for case in fleet.ground_truth("lzb")] == [
        ("unnecessary_layover", True)
    ]
    fleet.upload("workshop-orders", [ORDERS[1]], covers_to="2024-03-22")
    assert not fleet.ground_truth("lzb")[0].pending


def test_as_of_uses_no_repair_that_had_not_yet_happened(depot):
    [during] = depot.ground_truth("lzb", train="1", as_of="2024-01-14")
    assert (during.kind, during.pending, len(during.evidence.records)) == ("unconfirmed_report", True, 1)
    assert cases(depot, train="1", as_of="2024-01-15") == [("1", "2024-01-10", "failure")]


def test_a_preview_shows_matches_near_misses_negations_and_pairs_just_outside(depot):
    preview = depot.preview("unsaved", **LZB)
    assert preview.matched == {"report": 3, "order": 3}
    assert ([one.id for one in preview.near_misses], [one.id for one in preview.negated]) == (["M4"], ["M3"])
    assert [(pair.report.id, pair.order.id, pair.gap_days) for pair in preview.just_outside_window] == [
        ("M3", "A3", 25)
    ]
    assert [one.name for one in depot.failure_types()] == ["lzb"]


def test_decisions_outlast_new_uploads_and_can_be_undone(depot):
    failure, layover, _, unreported = depot.ground_truth("lzb")
    depot.decide("lzb", "redate", case=failure.id, day="2024-01-08", note="call log")
    dismissal = depot.decide("lzb", "dismiss", case=layover.id)
    depot.decide("lzb", "confirm", case=unreported.id)
    depot.decide("lzb", "add", train="2", day="2024-05-01")
    depot.upload(
        "reports",
        [
            *REPORTS,
            {"train": "1", "time": "2024-01-09", "text": "LZB"},
            {"train": "1", "time": "2024-02-29", "text": "LZB"},
        ],
    )
    assert cases(depot, kind="failure") == [
        ("1", "2024-01-08", "failure"),
        ("2", "2024-01-30", "failure"),
        ("2", "2024-05-01", "failure"),
    ]
    [moved] = depot.ground_truth("lzb", train="1")
    assert [(one.note, one.decided_by) for one in moved.evidence.decisions] == [("call log", "admin")]
    depot.undo_decision("lzb", dismissal.id)
    assert cases(depot, train="1")[1] == ("1", "2024-02-29", "unnecessary_layover")
    with pytest.raises(RailcastError, match="no case"):
        depot.decide("lzb", "confirm", case="gone")


def test_the_summary_counts_layovers_their_cost_and_the_wait_for_repair(depot):
    summary = depot.summary("lzb")
    assert (summary.failures, summary.layover_share, summary.layover_cost, summary.mean_days_to_repair) == (
        1,
        0.5,
        250,
        3,
    )
    assert [one.train for one in summary.worst_trains] == ["1"]


def test_codes_are_failures_only_where_named_and_where_narrows_them(fleet):
    codes = {1: "EUAC", 2: "EUNT", 3: "EUXX", 4: "MUIS", 5: "eubk"}
    fleet.upload(
        "logs",
        [
            {"train": "1", "code": code, "start": f"2024-01-0{day} 23:30", "line": f"L{day}"}
            for day, code in codes.items()
        ],
    )
    fleet.put_failure_type("any")
    fleet.put_failure_type("eu", codes=["EU*"], exclude_codes=["EUXX"], no_fault_codes=["EUNT"])
    fleet.put_failure_type("line", codes=["*"], where={"Line": ["l4", "*5"]})
    fleet.put_failure_type("typo", codes=["*"], where={"Lien": "L4"})
    assert cases(fleet, "any") == cases(fleet, "typo") == []
    assert "'Lien'" in fleet.ground_truth("typo").about["notes"][0]
    assert cases(fleet, "eu") == [
        ("1", "2024-01-01", "failure"),
        ("1", "2024-01-02", "unnecessary_layover"),
        ("1", "2024-01-05", "failure"),
    ]
    assert [day for _, day, _ in cases(fleet, "line")] == ["2024-01-04", "2024-01-05"]


def test_a_classifiers_label_matches_at_the_version_that_was_pinned(client, fleet):
    doors, brakes = (
        ["door stuck open", "door will not close", "cab door jammed"],
        ["brake pipe leak", "brake drags", "weak brake"],
    )
    classifier = client.classifier(fleet.name)

    def teach(first, second):
        classifier.train(
            [
                {"text": f"{text} {n}", "label": label}
                for n in "abc"
                for texts, label in ((doors, first), (brakes, second))
                for text in texts
            ]
        )

    teach("doors", "brakes")
    fleet.upload(
        "reports",
        [
            {"train": "1", "time": "2024-01-01", "text": doors[0]},
            {"train": "2", "time": "2024-01-01", "text": brakes[0]},
        ],
    )
    assert fleet.put_failure_type(
        "doors", classifier={"name": classifier.name, "labels": ["doors"]}
    ).classifier.version
    teach("brakes", "doors")
    assert cases(fleet, "doors") == [("1", "2024-01-01", "failure")]


def test_a_day_is_valid_with_records_outside_the_workshop_and_over_ten_km(fleet):
    driven = {1: 100, 2: 10, 3: 10.5, 5: 100, 6: 100, 7: 100}
    rows, odometer = [], 0
    for day, km in driven.items():
        rows += [
            {"train": "1", "code": "A", "start": f"2024-01-0{day} {hour}:00", "odometer_km": odometer + far}
            for hour, far in ((10, 0), (18, km))
        ]
        odometer += km
    fleet.upload("logs", rows)
    fleet.upload("workshop-orders", [{"train": "1", "start": "2024-01-05", "type": "scheduled"}])
    fleet.upload("trains", [{"train": "1", "in_service_to": "2024-01-06"}])
    assert [(day.status, day.valid) for day in fleet.days()] == [
        *[("ok", True), ("ok", False), ("ok", True), ("no_data", False)],
        *[("in_workshop", False), ("ok", True), ("not_in_service", False)],
    ]
    fleet.put(silent_days="normal")
    assert fleet.days(first="2024-01-04", last="2024-01-04")[0].valid


def test_where_logs_are_sparse_a_silent_day_is_a_normal_day(fleet):
    fleet.upload("logs", [{"train": "1", "code": "A", "start": f"2024-0{month}-01"} for month in (1, 2, 3)])
    days = fleet.days()
    assert (len(days), all(day.valid for day in days), days.about["silent_days"]) == (61, True, "normal")


def test_every_case_with_clean_records_is_found_on_its_day(client, tmp_path):
    scores = score_fleet(
        client,
        Scenario(seed=5, trains=30, days=400, events_per_day=10, single_log=True, telemetry=None),
        tmp_path,
    )
    assert scores["clean", "found"] == scores["clean", "cases"] > 100
