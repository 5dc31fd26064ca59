"""Models and predictions through the API, on a small fleet where the code WARN often precedes a failure."""

import random
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.no_signal import verdict_without_precursors
from railcast.client import RailcastError
from tests.product import until

FIRST, DAYS = date(2023, 1, 1), 300
LAST = FIRST + timedelta(days=DAYS - 1)
EVER = {"first": "2000-01-01"}


def day(number):
    return FIRST + timedelta(days=number)


def records():
    chance, made = random.Random(1), {"logs": [], "reports": [], "workshop-orders": []}
    for train in map(str, range(12)):
        gaps = (18 + int(chance.expovariate(1 / 25)) for _ in range(20))
        failing = [number for number in accumulate(gaps) if number < DAYS - 5]
        for number in range(DAYS):
            near = any(0 < failure - number <= 5 for failure in failing)
            codes = ["RUN", chance.choice("ABCDEF")] + ["WARN"] * (chance.random() < (0.7 if near else 0.03))
            for hour, code in enumerate(codes, 8):
                end = f"{day(min(number + (code == 'A'), DAYS - 1))} 20:00"
                made["logs"].append(
                    {
                        "train": train,
                        "code": code,
                        "start": f"{day(number)} {hour}:00",
                        "end": end,
                        "p_to": round(chance.gauss(9 - near, 1), 2),
                    }
                )
        for number in failing:
            made["reports"].append({"train": train, "time": day(number), "text": "LZB gestört"})
            made["workshop-orders"].append(
                {
                    "train": train,
                    "start": day(number + 2),
                    "end": day(number + 3),
                    "component": "LZB",
                    "type": "corrective",
                }
            )
    return made


def loaded(new_fleet, up_to=LAST):
    fleet = new_fleet()
    for kind, rows in records().items():
        fleet.upload(kind, [row for row in rows if str(row.get("start") or row["time"])[:10] <= str(up_to)])
    fleet.upload(
        "codes",
        [{"code": "WARN", "system": "LZB", "description": "Antenna weak"}, {"code": "A", "system": "DOOR"}],
    )
    fleet.put_failure_type("lzb", keywords=["LZB"], components=["LZB"])
    return fleet


@pytest.fixture(scope="module")
def trained(new_fleet):
    """Tests that change its records take the change back."""
    fleet = loaded(new_fleet)
    return fleet, fleet.train("lzb", train_until=day(240))


def shown(fleet, **filters):
    fleet.settle()
    return {
        (one.train, one.day): (one.status, one.risk, one.alert, one.reasons)
        for one in fleet.predictions(**EVER | filters)
    }


def test_a_model_finds_the_precursor_and_names_it_in_the_depots_words(trained):
    fleet, model = trained
    evaluation = model.evaluation
    assert (model.verdict, model.active) == ("useful", True)
    assert evaluation.pr_auc_interval[0] > 2 * evaluation.base_rate < evaluation.unseen_trains_pr_auc
    assert evaluation.last_day <= day(233)
    assert "WARN Antenna weak" in [one.subject for one in model.importance[:3]]
    later = [one for one in fleet.predictions(first=day(241)) if one.alert]
    reason = next(
        reason
        for one in later
        for reason in one.reasons
        if "WARN" in reason.text and " times in " in reason.text
    )
    assert reason.text.startswith(f"WARN Antenna weak: {reason.value:g} times in ")
    assert "usually" in reason.text


def test_every_day_has_an_item_and_only_fitted_days_without_a_fair_score_are_in_sample(trained):
    fleet, model = trained
    days = fleet.predictions(train="3", **EVER)
    assert [one.day for one in days] == [day(number) for number in range(DAYS)]
    assert {(one.status, one.risk is None) for one in days} == {("ok", False), ("in_workshop", True)}
    assert all(one.in_sample == (one.day < model.evaluation.first_day) for one in days if one.risk)


def test_nothing_after_train_until_has_a_part_in_the_model(trained, new_fleet):
    fleet, model = trained
    earlier = loaded(new_fleet, up_to=day(240))
    twin = earlier.train("lzb")
    assert (twin.evaluation, twin.weights, twin.labels) == (model.evaluation, model.weights, model.labels)
    assert shown(earlier) == shown(fleet, last=day(240))


LATER = st.tuples(st.sampled_from(["0", "5"]), st.integers(1, 20))


@settings(max_examples=6, phases=[Phase.generate])
@given(st.integers(20, DAYS - 1), st.lists(LATER, min_size=2, max_size=6))
def test_nothing_added_or_changed_after_a_day_changes_that_days_risk(trained, today, later):
    fleet, _ = trained
    running = {"train": "0", "code": "WARN", "start": f"{day(today)} 23:00"}
    so_far = [
        fleet.upload("logs", [running]),
        fleet.upload("reports", [{"train": train, "time": day(today - 3), "text": "LZB"} for train in "05"]),
        fleet.upload(
            "workshop-orders",
            [
                {
                    "id": "X",
                    "train": "5",
                    "start": day(today),
                    "end": day(today + 1),
                    "component": "LZB",
                    "type": "o.B.",
                }
            ],
        ),
    ]
    before = shown(fleet)
    dated = [{"train": train, "start": day(today + ahead)} for train, ahead in later]
    added = {
        "logs": [
            running | {"end": f"{day(today + later[0][1])} 05:00", "p_to": 1},
            *({**one, "code": code} for one in dated for code in ("WARN", "NEW")),
        ],
        "reports": [{"train": one["train"], "time": one["start"], "text": "LZB"} for one in dated],
        "workshop-orders": [
            {
                "id": "X",
                "train": "5",
                "start": day(today),
                "end": day(today + 4),
                "component": "LZB",
                "type": "corrective",
            },
            *({**one, "component": "LZB", "type": "corrective"} for one in dated),
        ],
        "failures": [{"train": one["train"], "time": one["start"], "component": "LZB"} for one in dated[:1]],
    }
    uploads = [fleet.upload(kind, rows) for kind, rows in added.items()]
    after = shown(fleet)
    for upload in so_far + uploads:
        fleet.withdraw(upload.upload)
    assert after != before
    assert [key for key in before if key[1] <= day(today) and before[key] != after[key]] == []


def test_a_new_day_rescores_only_its_train_and_what_was_issued_can_still_be_read(trained):
    fleet, _ = trained
    before, latest = shown(fleet), fleet.predictions()
    issued, moment = (
        {(one.train, one.day): one.issued for one in fleet.predictions(**EVER)},
        datetime.now(UTC),
    )
    events = [
        {"train": train, "code": code, "start": f"{day(number)} 12:00"}
        for train, number in (("1", DAYS - 2), ("1", DAYS + 7), ("new", DAYS + 7))
        for code in ("WARN", "UNSEEN")
    ]
    upload = fleet.upload("logs", events).upload
    after = shown(fleet)
    assert {key for key in before if before[key] != after[key]} == {("1", day(DAYS - 2)), ("1", LAST)}
    assert all(
        one.issued == issued.get((one.train, one.day), one.issued)
        for one in fleet.predictions(**EVER)
        if one.train != "1"
    )
    assert after["2", day(DAYS)][:2] == ("no_data", None)
    now = fleet.predictions()
    assert [(one.stale, one.data_age_days) for one in now] == [(False, 0)] * 2 + [(True, 8)] * 11
    assert {one.train for one in now[:2]} == {"1", "new"}
    assert (shown(fleet, as_of=moment), fleet.predictions(as_of=moment)) == (before, latest)
    fleet.withdraw(upload)
    assert shown(fleet) == before


def test_the_same_inputs_give_the_same_model_and_versions_can_be_rolled_back(trained):
    fleet, first = trained
    second = fleet.train("lzb", train_until=day(240))
    assert (second.active, second.evaluation, shown(fleet, model=second.id)) == (
        False,
        first.evaluation,
        shown(fleet),
    )
    fleet.activate(second.id)
    assert {one.model for one in fleet.predictions()} == {second.id}
    with pytest.raises(RailcastError, match="Activate another"):
        fleet.delete_model(second.id)
    fleet.activate(first.id)
    fleet.delete_model(second.id)
    assert [(one.id, one.active) for one in fleet.models()] == [(first.id, True)]


@pytest.mark.parametrize(
    ("method", "more"),
    [("logistic", {"systems": ["lzb"]}), ("boosted", {}), ("forest", {"features": "paper"})],
)
def test_each_method_gives_calibrated_risks(trained, method, more):
    fleet, _ = trained
    model = fleet.train("lzb", method=method, **more)
    fleet.delete_model(model.id)
    bins = model.evaluation.calibration
    assert (model.verdict, bool(model.weights), all(name.startswith(method) for name in model.blend)) == (
        "useful",
        method == "logistic",
        True,
    )
    assert (
        sum(one.days * abs(one.mean_risk - one.share_failed) for one in bins) / model.evaluation.days < 0.06
    )
    assert method != "logistic" or not any(one.feature.startswith("Code ") for one in model.weights)


def test_alerts_follow_the_threshold_and_the_consecutive_days(trained):
    fleet, model = trained
    fleet.set_alerting(model.id, threshold=0.3, consecutive_days=2)
    days = [one for one in fleet.predictions(train="0", **EVER) if one.risk]
    fleet.set_alerting(model.id)
    expected = [at > 0 and min(one.risk, days[at - 1].risk) >= 0.3 for at, one in enumerate(days)]
    assert [one.alert for one in days] == expected
    assert any(expected)
    assert fleet.model(model.id).threshold == model.threshold


def test_health_reports_the_live_hit_rate_and_drift(trained):
    fleet, model = trained
    calm = fleet.health(model.id)
    assert (
        calm.live_pr_auc > 2 * calm.live_base_rate,
        calm.live.failures_caught > 0,
        calm.unseen_code_share,
    ) == (True, True, 0)
    flood = [
        {"train": str(train), "code": code, "start": f"{day(number)} 05:00"}
        for train in range(12)
        for number in range(270, DAYS)
        for code in ("WARN", "NEW")
    ]
    upload = fleet.upload("logs", flood).upload
    changed = fleet.health(model.id)
    fleet.withdraw(upload)
    assert (
        changed.drifted,
        changed.drift[0].shift > 3 * calm.drift[0].shift,
        changed.unseen_code_share > 0.2,
    ) == (True, True, True)


def test_a_schedule_promotes_a_better_model_and_drops_a_worse_one(client, new_fleet):
    fleet = loaded(new_fleet)

    def scheduled(name, **recipe):
        fleet.put_schedule(name, "lzb", **recipe)
        job = until(lambda: next(one.last_job for one in fleet.schedules() if one.name == name))
        return client.wait(client.job(job)).result

    weak = {"features": "paper", "systems": ["DOOR"], "method": "logistic"}
    fleet.train("lzb", **weak)
    better, worse = scheduled("better"), scheduled("worse", **weak)
    assert (better["active"], worse["model"]) == (True, None)
    assert [one.id for one in fleet.models() if one.active] == [better["model"]]


def test_too_few_failures_are_counted_and_give_the_base_rate_without_alerts(new_fleet):
    fleet = loaded(new_fleet, up_to=day(50))
    model = fleet.train("lzb")
    assert (model.verdict, model.threshold) == ("too_few_failures", None)
    assert (
        f"found {model.evaluation.failures} with a labelled day before them, and 20 are needed"
        in model.message
    )
    assert all(0 < one.risk < 1 and not one.alert for one in fleet.predictions())


def test_a_fleet_without_precursors_gets_the_baseline(client, tmp_path):
    assert verdict_without_precursors(client, 1, tmp_path) == "no_better_than_baseline"
    assert not any(one.alert for one in client.fleet("random-1").predictions(**EVER))


@pytest.mark.slow
def test_at_least_19_of_20_fleets_without_precursors_get_the_baseline(client, tmp_path):
    verdicts = [verdict_without_precursors(client, seed, tmp_path) for seed in range(300, 320)]
    assert verdicts.count("no_better_than_baseline") >= 19


def test_a_silent_main_sensor_is_no_data_and_not_a_healthy_train(new_fleet):
    fleet, chance = new_fleet(), random.Random(2)
    failing = {(train, number) for train in range(10) for number in range(5, 200) if chance.random() < 0.03}
    readings = [
        {
            "train": train,
            "time": day(number),
            "temp": round(
                chance.gauss(60, 1) + 8 * any((train, number + ahead) in failing for ahead in (1, 2, 3)), 2
            ),
        }
        for train in range(10)
        for number in range(200)
    ]
    fleet.upload("telemetry", readings)
    fleet.upload("failures", [{"train": train, "time": day(number)} for train, number in failing])
    fleet.put_failure_type("any")
    assert fleet.train("any", horizon_days=3).verdict == "useful"
    fleet.upload("telemetry", [{"train": 1, "time": day(number), "volt": 24} for number in range(200, 205)])
    assert [status for status, *_ in shown(fleet, train="1", first=day(200)).values()] == ["ok"] * 2 + [
        "no_data"
    ] * 3


def test_failures_under_other_ids_give_no_risk_and_say_why(new_fleet):
    fleet = new_fleet()
    fleet.upload("logs", records()["logs"][:500])
    fleet.upload("failures", [{"train": "X0", "time": day(number)} for number in range(0, 200, 5)])
    fleet.put_failure_type("any")
    assert "40 failures are of trains without logs or telemetry, such as 'X0'" in fleet.train("any").message
    assert {(one.status, one.risk) for one in fleet.predictions(**EVER)} == {("no_data", None)}
