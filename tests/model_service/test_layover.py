import json
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from railcast.client import RailcastError
from railcast.simulation import Scenario, simulate

TYPE = "train-protection"
CUT = "2024-01-31"


def simulated(fleet, folder, **scenario):
    files = simulate(
        Scenario(
            trains=60,
            events_per_day=10,
            codes=60,
            failure_rate=1.5,
            telemetry=None,
            single_log=True,
            **scenario,
        ),
        folder,
    )
    fleet.put(timezone=files.timezone)
    for kind, source in {
        "logs": files.logs,
        "reports": files.reports,
        "workshop-orders": files.workshop_orders,
    }.items():
        fleet.upload(kind, source)
    fleet.put_failure_type(TYPE, **json.loads(files.failure_types.read_text())[TYPE])
    return fleet.train(TYPE, task="layover", train_until=CUT)


def later_calls(fleet):
    return [
        (case, next(one.text for one in case.evidence.records if one.source == "report"))
        for case in fleet.ground_truth(TYPE, first="2024-02-01")
        if case.kind in ("failure", "unnecessary_layover") and not case.pending
    ]


@pytest.fixture(scope="module")
def advised(new_fleet, tmp_path_factory):
    return (fleet := new_fleet()), simulated(fleet, tmp_path_factory.mktemp("layover"), seed=21)


@pytest.mark.slow
def test_where_false_reports_differ_the_advice_beats_the_base_rate_on_later_calls(advised):
    fleet, model = advised
    assert (model.verdict, model.task, model.active) == ("useful", "layover", True)
    errors = []
    for case, text in later_calls(fleet):
        advice = fleet.layover_advice(TYPE, case.train, case.day, text)
        assert all(one.day < case.day for one in advice.similar)
        if advice.no_fault_probability is not None:
            assert not advice.in_sample
            errors.append(
                np.subtract([advice.no_fault_probability, advice.base_rate], case.kind != "failure")
            )
    own, base = np.square(errors).mean(axis=0)
    assert len(errors) > 40
    assert own < 0.9 * base
    waved = [one.faults_waved_through for one in model.evaluation.waved_through]
    assert waved == sorted(waved, reverse=True)


def test_without_fresh_logs_it_cannot_tell(advised):
    fleet, model = advised
    case, text = later_calls(fleet)[0]
    for train, time in (case.train, "2025-06-01T08:00"), ("unknown", case.day):
        advice = fleet.layover_advice(TYPE, train, time, text)
        assert (advice.no_fault_probability, advice.reasons) == (None, [])
        assert "no logs" in advice.message
        assert any(one.finding for one in advice.similar)
    assert fleet.predictions() == []
    with pytest.raises(RailcastError, match="layover advice"):
        fleet.predictions(model=model.id)


def test_where_they_do_not_differ_it_cannot_tell(new_fleet, tmp_path):
    model = simulated(fleet := new_fleet(), tmp_path, seed=22, false_reports_differ=False)
    case, text = later_calls(fleet)[0]
    advice = fleet.layover_advice(TYPE, case.train, case.day, text)
    assert (model.verdict, advice.no_fault_probability) == ("no_better_than_baseline", None)
    assert advice.message.startswith("It cannot tell")


@pytest.mark.parametrize(("hour", "verdict"), [(9, "useful"), (11, "no_better_than_baseline")])
def test_only_events_before_the_call_count(new_fleet, hour, verdict):
    fleet, start, rng = new_fleet(), datetime(2024, 1, 1, tzinfo=UTC), np.random.default_rng(0)
    logs, reports, orders = [], [], []
    for train in map(str, range(30)):
        logs += [{"train": train, "code": "on", "start": start + timedelta(days=day)} for day in range(300)]
        for day in (
            start + timedelta(days=int(one)) for one in np.arange(30, 250, 60) + rng.integers(0, 20, 4)
        ):
            real = rng.random() < 0.6
            logs += [{"train": train, "code": "X", "start": day + timedelta(hours=hour)}] * real
            reports.append({"train": train, "time": day + timedelta(hours=10), "text": "LZB gestört"})
            kind = "corrective" if real else "no_fault_found"
            orders.append({"train": train, "start": day + timedelta(days=1), "type": kind, "text": "LZB"})
    fleet.upload("logs", logs)
    fleet.upload("reports", reports)
    fleet.upload("workshop-orders", orders, covers_to="2024-10-26")
    fleet.put_failure_type("lzb", keywords=["LZB"])
    assert fleet.layover_advice("lzb", "0", "2024-10-01").no_fault_probability is None
    assert fleet.train("lzb", task="layover").verdict == verdict
    if verdict == "useful":
        fleet.upload("logs", [{"train": "0", "code": "X", "start": "2024-10-20 09:00"}])
        before, after, dated = (
            fleet.layover_advice("lzb", "0", time)
            for time in ("2024-10-20T08:00", "2024-10-20T10:00", date(2024, 10, 20))
        )
        assert before.no_fault_probability > dated.no_fault_probability > after.no_fault_probability
        assert after.reasons[0].text.startswith("Code X: once on the day")
