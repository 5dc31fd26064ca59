from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from railcast.client import RailcastError
from tests.model_service.planting import load_planted, rank_of_planted

START = datetime(2024, 1, 1, tzinfo=UTC)
A_THEN_B = {
    "events": [["A"], ["B"]],
    "constraints": [{"from": 0, "to": 1, "min_hours": 2, "max_hours": 6}],
    "time_to_failure": {"min_hours": 48, "max_hours": 96},
}


def at(day, hour=0):
    return START + timedelta(days=day, hours=hour)


def log(train, *events):
    return [{"train": train, "code": code, "start": at(*when)} for code, *when in events]


def heartbeat(trains, first, last):
    return [row for train in trains for day in range(first, last + 1) for row in log(train, ("on", day, 1))]


@pytest.fixture(scope="module")
def planted(new_fleet, tmp_path_factory):
    load_planted(
        fleet := new_fleet(), tmp_path_factory.mktemp("planted"), seed=11, trains=30, events_per_day=15
    )
    mined = fleet.chronicles("any").mine()
    fleet.settle()
    return fleet, mined


def test_a_planted_chronicle_is_among_the_first_three_and_tested_on_later_data(planted):
    fleet, mined = planted
    chronicles = fleet.chronicles("any").all()
    assert rank_of_planted(chronicles) in (0, 1, 2)
    found = chronicles[rank_of_planted(chronicles)]
    assert found.text.startswith("PA, then PB within ")
    assert found.evaluation.first_day == mined.test_from
    assert found.precision > 0.6
    assert found.evaluation.share_inside > 0.8
    assert chronicles.about["notes"] == [mined.message]


def test_mining_again_keeps_ids_and_a_persons_switch(planted):
    fleet, _ = planted
    own = fleet.chronicles("any")
    first = own.all()[0]
    assert first.id in {one.chronicle for one in fleet.forecasts(first="2023-01-01")}
    own.switch(first.id, enabled=False)
    own.mine()
    fleet.settle()
    assert (own.all()[0].id, own.all()[0].enabled) == (first.id, False)
    assert first.id not in {one.chronicle for one in fleet.forecasts(first="2023-01-01")}
    own.switch(first.id, enabled=True)


def test_mining_that_would_explode_stops_and_says_what_to_change(planted):
    fleet, _ = planted
    before = fleet.chronicles("any").all()
    with pytest.raises(RailcastError, match=r"budget of time.*min_support"):
        fleet.chronicles("any").mine(selection="all", min_support=0.02, max_seconds=1)
    assert fleet.chronicles("any").all() == before


def test_with_nothing_planted_it_says_so(new_fleet, tmp_path):
    load_planted(fleet := new_fleet(), tmp_path, seed=12, share=0, trains=30, events_per_day=15)
    assert fleet.chronicles("any").mine().message.startswith("Nothing was found")
    assert fleet.chronicles("any").all() == []


def test_an_empty_fleet_has_too_few_failures(fleet):
    fleet.put_failure_type("any")
    assert "too few" in fleet.chronicles("any").mine().message


def test_a_written_chronicle_forecasts_as_logs_arrive(new_fleet):
    fleet = new_fleet()
    history = log("1", ("A", 10, 8), ("B", 10, 12), ("A", 20, 8), ("B", 20, 11), ("A", 30, 8), ("B", 30, 20))
    fleet.upload("logs", heartbeat("12", 0, 50) + history)
    fleet.upload(
        "failures", [{"train": "1", "time": at(13, 9)}], covers_from="2024-01-01", covers_to="2024-02-20"
    )
    fleet.put_failure_type("any")
    fleet.train("any")
    own = fleet.chronicles("any")
    written = own.write(**A_THEN_B)
    assert written.text == "A, then B within 2 to 6 hours; the failure follows in 2 to 4 days"
    assert (written.evaluation.forecasts, written.precision, written.evaluation.share_inside) == (2, 0.5, 1)
    assert own.backtest(written.id, first="2024-01-15").right == 0
    assert fleet.predictions(train="2")[0].forecasts == []

    fleet.upload("logs", log("2", ("A", 50, 8), ("B", 50, 13)))
    fleet.settle()
    [forecast] = fleet.predictions(train="2")[0].forecasts
    assert (forecast.earliest, forecast.latest) == (at(52, 13).isoformat(), at(54, 13).isoformat())
    assert [(one.codes, one.time) for one in forecast.matched] == [(["A"], at(50, 8)), (["B"], at(50, 13))]
    assert fleet.forecasts() == [forecast]
    [alert] = fleet.alerts(state="open")
    assert (alert.train, alert.source, alert.opened) == ("2", "chronicle", at(50, 13))
    assert alert.summary == f"{written.text}. Expected from {forecast.earliest} to {forecast.latest}."
    days = fleet.predictions(train="1", first="2024-01-01", last="2024-01-18")
    assert [one.day for one in days if one.forecasts] == [date(2024, 1, day) for day in (11, 12, 13)]

    fleet.upload("logs", heartbeat("1", 51, 56))
    fleet.settle()
    assert fleet.forecasts() == fleet.alerts(state="open") == []
    fleet.delete_failure_type("any")
    assert fleet.forecasts(first="2024-01-01") == []
    assert [one.id for one in fleet.alerts()] == [alert.id]


def test_where_failures_have_only_a_day_so_has_a_forecast(fleet):
    fleet.upload("logs", heartbeat("1", 0, 20) + log("1", ("A", 10, 8), ("B", 10, 12)))
    fleet.upload("failures", [{"train": "1", "time": "2024-01-14"}])
    fleet.put_failure_type("any")
    written = fleet.chronicles("any").write(
        **A_THEN_B | {"time_to_failure": {"min_hours": 50, "max_hours": 70}}
    )
    fleet.settle()
    assert (written.time_to_failure.min_hours, written.time_to_failure.max_hours) == (48, 72)
    [forecast] = fleet.forecasts(first="2024-01-01")
    fleet.put_failure_type("any", merge_days=3)
    fleet.settle()
    assert "redefined" in fleet.chronicles("any").all().about["notes"][-1]
    assert fleet.forecasts(first="2024-01-01")[0].precision is None
    assert (forecast.earliest, forecast.latest, forecast.failed) == (
        "2024-01-13",
        "2024-01-14",
        date(2024, 1, 14),
    )


def test_a_sensors_low_bin_becomes_an_event(new_fleet):
    fleet, rng, readings, failures = new_fleet(), np.random.default_rng(0), [], []
    for train in map(str, range(20)):
        bar, heat = rng.normal(9, 0.1, 300), rng.normal(50, 5, 300)
        for day in np.arange(30, 290, 70) + rng.integers(-20, 20, 4):
            bar[day - 3 : day] -= 1
            failures.append({"train": train, "time": at(int(day), 12)})
        readings += [
            {"train": train, "time": at(day, 9), "bar": bar[day], "heat": heat[day]} for day in range(300)
        ]
    fleet.upload("telemetry", readings)
    fleet.upload("failures", failures)
    fleet.put_failure_type("any")
    fleet.chronicles("any").mine()
    best = fleet.chronicles("any").all()[0]
    assert all(item.startswith("daily bar < ") for itemset in best.events for item in itemset)
    assert best.precision > 0.7


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"events": [["A"], ["typo"]]}, "logged the code 'typo'"),
        (
            {"constraints": [*A_THEN_B["constraints"], {"from": 0, "to": 2, "min_hours": 1, "max_hours": 3}]},
            "contradict",
        ),
        ({"constraints": []}, "from 0 to 1"),
        ({"time_to_failure": {"min_hours": 3, "max_hours": 2}}, "above max_hours"),
    ],
)
def test_a_chronicle_that_cannot_match_is_refused(fleet, changes, names):
    fleet.upload("logs", log("1", ("A", 0)))
    fleet.put_failure_type("any")
    with pytest.raises(RailcastError, match=names):
        fleet.chronicles("any").write(**A_THEN_B | changes)
