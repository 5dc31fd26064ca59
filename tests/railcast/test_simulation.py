import csv
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import mean

import pytest

from railcast.simulation import Scenario, SimulatedFleet, simulate

Row = dict[str, str]

SMALL = Scenario(seed=1, trains=3, days=320, telemetry=60)
MANY_CASES = Scenario(
    seed=2, trains=40, days=500, events_per_day=10, codes=40, failure_rate=5, single_log=True, telemetry=None
)


def read(path: Path, delimiter: str = ",") -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def key(event: Row) -> tuple[str, str, str]:
    return event["BAUNR"], event["CODE"], event["FROM"]


def share(rows: Iterable[Row], flag: str) -> float:
    return mean(int(row[flag]) for row in rows)


def german_date(text: str) -> date:
    return date(*map(int, reversed(text.split("."))))


def warnings_in_week_before(fleet: SimulatedFleet, kind: str) -> float:
    """The mean count of train-protection warnings on the seven days before a case of this kind."""
    warnings = {"2110", "2111", "2112", "2120", "2121", "2130", "2131", "2132"}
    counts = Counter((e["BAUNR"], e["FROM"][:10]) for e in read(fleet.logs[0]) if e["CODE"] in warnings)
    return mean(
        sum(counts[case["train"], str(date.fromisoformat(case["day"]) - timedelta(n))] for n in range(1, 8))
        for case in read(fleet.truth_cases)
        if (case["failure_type"], case["kind"]) == ("train-protection", kind)
    )


@pytest.fixture(scope="module")
def small(tmp_path_factory: pytest.TempPathFactory) -> SimulatedFleet:
    return simulate(SMALL, tmp_path_factory.mktemp("small"))


@pytest.fixture(scope="module")
def busy(tmp_path_factory: pytest.TempPathFactory) -> SimulatedFleet:
    return simulate(MANY_CASES, tmp_path_factory.mktemp("busy"))


@pytest.fixture(scope="module")
def random_failures(tmp_path_factory: pytest.TempPathFactory) -> SimulatedFleet:
    return simulate(replace(MANY_CASES, precursors=False), tmp_path_factory.mktemp("random"))


def test_same_seed_gives_same_bytes_and_another_seed_does_not(small: SimulatedFleet, tmp_path: Path) -> None:
    assert contents(simulate(SMALL, tmp_path / "same").folder) == contents(small.folder)
    assert (
        simulate(replace(SMALL, seed=9), tmp_path / "other").reports.read_bytes()
        != small.reports.read_bytes()
    )


def test_telemetry_changes_no_other_file(small: SimulatedFleet, tmp_path: Path) -> None:
    expected = contents(small.folder)
    del expected[Path("telemetry.csv")]
    assert contents(simulate(replace(SMALL, telemetry=None), tmp_path).folder) == expected


def test_each_download_repeats_the_last_ones_tail_and_closes_its_open_events(small: SimulatedFleet) -> None:
    downloads = [read(path) for path in small.logs if path.name.startswith("185-001")]
    assert len(downloads) > 4
    for earlier, later in pairwise(downloads):
        repeated = {key(event): event for event in later}
        assert all(key(event) in repeated for event in earlier[-10:])
        battery = [event for event in earlier if event["CODE"] == "8703"][-1]
        assert battery["TO"] == battery["tank_pressure_to"] == ""
        assert repeated[key(battery)]["TO"] > battery["FROM"]
    assert small.logs[-1].name == f"185-003_{SMALL.last_day}.csv"


def test_single_log_holds_the_same_downloads_in_closed_form(small: SimulatedFleet, tmp_path: Path) -> None:
    downloaded = [event for path in small.logs for event in read(path)]
    latest = {key(event): event for event in downloaded}
    (single,) = simulate(replace(SMALL, single_log=True), tmp_path).logs
    assert read(single) == [latest[key(event)] for event in downloaded]
    assert (len(latest), len(downloaded)) == (small.event_count, small.log_row_count)


def test_times_are_german_wall_clock_times(tmp_path: Path) -> None:
    scenario = Scenario(trains=60, days=3, first_day=date(2023, 3, 25), events_per_day=300, single_log=True)
    hours = {event["FROM"][:13] for event in read(simulate(scenario, tmp_path).logs[0])}
    assert {"2023-03-26T01", "2023-03-26T03"} <= hours
    assert "2023-03-26T02" not in hours


def test_fleet_logs_as_many_events_as_asked(busy: SimulatedFleet) -> None:
    asked = MANY_CASES.trains * MANY_CASES.days * MANY_CASES.events_per_day
    assert busy.event_count == pytest.approx(asked, rel=0.2)


def test_reports_have_the_stated_shares_of_flaws(busy: SimulatedFleet) -> None:
    cases = read(busy.truth_cases)
    reported_once = [case for case in cases if len(case["report_ids"].split()) == 1]
    assert share(reported_once, "typo") == pytest.approx(0.1, abs=0.03)
    assert share(reported_once, "wrong_date") == pytest.approx(0.05, abs=0.025)
    kinds = Counter(case["kind"] for case in cases)
    false = kinds["unnecessary_layover"]
    assert false / (false + kinds["failure"]) == pytest.approx(0.3, abs=0.05)
    assert len(kinds) == 4
    assert min(share(cases, "missed_repair"), share(cases, "double_repair")) > 0.02


def test_clean_records_agree_with_the_truth(busy: SimulatedFleet) -> None:
    definitions = json.loads(busy.failure_types.read_text(encoding="utf-8"))
    reports = {report["id"]: report for report in read(busy.reports, ";")}
    orders = {order["id"]: order for order in read(busy.workshop_orders)}
    for case in read(busy.truth_cases):
        if "1" in (case["typo"], case["wrong_date"], case["visit_after_last_day"]):
            continue
        definition = definitions[case["failure_type"]]
        own_orders = [orders[number] for number in case["order_ids"].split()]
        own_reports = [reports[number] for number in case["report_ids"].split()]
        assert all(order["component"] in definition["components"] for order in own_orders)
        assert all(any(k.lower() in r["TEXT"].lower() for k in definition["keywords"]) for r in own_reports)
        repaired = any(order["type"] == "corrective" for order in own_orders)
        assert repaired == (case["kind"] in ("failure", "unreported_repair"))
        visited = bool(own_orders) or any(report["workshop_start"] for report in own_reports)
        assert visited == (case["kind"] != "unconfirmed_report")
        first = str(german_date(own_reports[0]["DATE"])) if own_reports else own_orders[0]["start"]
        assert first == case["day"]


@pytest.mark.parametrize("fixture", ["busy", "random_failures"])
def test_cases_lie_far_enough_apart_to_be_told_apart(fixture: str, request: pytest.FixtureRequest) -> None:
    def days(earlier: str, later: str) -> int:
        return (date.fromisoformat(later) - date.fromisoformat(earlier)).days

    series = defaultdict(list)
    for case in read(request.getfixturevalue(fixture).truth_cases):
        series[case["train"], case["failure_type"]].append(case)
        assert days(case["day"], case["workshop_start"] or case["day"]) <= 21
    for earlier, later in (pair for cases in series.values() for pair in pairwise(cases)):
        assert days(earlier["workshop_end"] or earlier["day"], later["day"]) > 2
        if later["workshop_start"] and earlier["workshop_end"]:
            assert days(earlier["workshop_end"], later["workshop_start"]) >= 14
        if later["workshop_start"] and earlier["report_ids"]:
            assert days(earlier["day"], later["workshop_start"]) > 21


def test_warnings_rise_before_failures_only_with_precursors(
    busy: SimulatedFleet, random_failures: SimulatedFleet
) -> None:
    def rise(fleet: SimulatedFleet) -> float:
        return warnings_in_week_before(fleet, "failure") / warnings_in_week_before(
            fleet, "unnecessary_layover"
        )

    assert rise(busy) > 1.2
    # Noisy workshop days scatter this ratio by about 0.07 from seed to seed.
    assert rise(random_failures) == pytest.approx(1, abs=0.2)
    assert share(read(random_failures.truth_cases), "precursor") == 0


def test_false_reports_can_look_just_like_real_ones(tmp_path: Path) -> None:
    fleet = simulate(replace(MANY_CASES, false_reports_differ=False), tmp_path)
    before_false = warnings_in_week_before(fleet, "unnecessary_layover")
    assert before_false == pytest.approx(warnings_in_week_before(fleet, "failure"), rel=0.2)


def test_compressor_works_harder_during_a_leak(tmp_path: Path) -> None:
    fleet = simulate(Scenario(seed=3, trains=4, days=300, failure_rate=3), tmp_path)
    assert fleet.telemetry
    leaking = {(case["train"], case["day"]) for case in read(fleet.truth_cases) if case["leak"] == "1"}
    moving = [reading for reading in read(fleet.telemetry) if reading["speed_kmh"] != "0"]
    during_leak = [reading for reading in moving if (reading["train"], reading["time"][:10]) in leaking]
    assert share(during_leak, "compressor_on") > 1.15 * share(moving, "compressor_on")
    assert mean(8.4 <= float(reading["tank_pressure"]) <= 10.1 for reading in moving) > 0.97


@pytest.mark.parametrize("seed", range(8))
def test_progress_runs_from_0_to_1_even_for_a_single_day(seed: int, tmp_path: Path) -> None:
    shares: list[float] = []
    simulate(Scenario(seed=seed, trains=2, days=1), tmp_path, shares.append)
    assert shares == [0, 0.5, 1]


def test_folder_in_use_is_left_alone(tmp_path: Path) -> None:
    (tmp_path / "reports.csv").write_text("ours")
    with pytest.raises(FileExistsError, match="not empty"):
        simulate(SMALL, tmp_path)
    assert contents(tmp_path) == {Path("reports.csv"): b"ours"}


def test_impossible_scenario_is_refused_by_name() -> None:
    with pytest.raises(ValueError, match="trains must be between 1 and"):
        Scenario(trains=0)
