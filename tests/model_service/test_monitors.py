from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from infra.clock import utc
from railcast.client import RailcastError
from tests.model_service.outlier_oracle import outliers_by_definition, random_case
from tests.product import Product

START = datetime(2024, 3, 1, tzinfo=UTC)


def at(step, minutes=60):
    return START + timedelta(minutes=int(step) * minutes)


def rows(train="7", first=0, minutes=60, **variables):
    return [
        {"train": train, "time": at(first + step, minutes), **dict(zip(variables, values, strict=True))}
        for step, values in enumerate(
            zip(*(np.asarray(one).tolist() for one in variables.values()), strict=True)
        )
    ]


def times(outliers):
    return [datetime.fromisoformat(one.time) for one in outliers]


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(9, 0.1, size).round(3)


@pytest.mark.slow
def test_outliers_equal_brute_force_through_shuffled_uploads_and_a_crash(tmp_path):
    rng = np.random.default_rng(5)
    cases = [random_case(rng) for _ in range(6)]
    uploads = []
    for number, (time, values, _) in enumerate(cases):
        table = [
            {"train": "1", "time": utc(moment), **{f"s{number}x{at}": one for at, one in enumerate(point)}}
            for moment, point in zip(time, values.tolist(), strict=True)
        ]
        cuts = sorted(rng.integers(1, len(table), 3))
        uploads += [
            table[max(low - 2, 0) : high] for low, high in zip([0, *cuts], [*cuts, None], strict=True)
        ]
    order = rng.permutation(len(uploads))

    product = Product(tmp_path).start()
    try:
        (fleet := product.client.fleet("f")).put()
        for number, (_, values, settings) in enumerate(cases):
            fleet.monitor(f"m{number}").put([f"s{number}x{at}" for at in range(values.shape[1])], **settings)
        for one in order[:12]:
            fleet.upload("telemetry", uploads[one])
    finally:
        product.kill_everything()
    with product:
        fleet = product.client.fleet("f")
        for one in order[12:]:
            fleet.upload("telemetry", uploads[one])
        fleet.settle()
        for number, (time, values, settings) in enumerate(cases):
            expected = [utc(time[one]) for one in sorted(outliers_by_definition(time, values, settings))]
            assert times(fleet.monitor(f"m{number}").outliers()) == expected


@pytest.mark.slow
def test_a_long_history_is_taken_up_where_it_changed(fleet):
    """Enough readings for several files, so that only the last is read again."""
    size = 330_000
    values, state = noise(size), np.arange(size) % 500 > 50
    values[::9107] = 12
    settings = {"method": "mcod", "window": 2000, "gate": {"when": [{"variable": "on", "equals": True}]}}
    table = rows(minutes=1, bar=values, on=state)
    fleet.monitor("live").put(["bar"], **settings)
    for piece in (table[:110_000], table[110_000:220_000], table[220_000:-3000], table[-3000:]):
        fleet.upload("telemetry", piece)
        fleet.settle()
    fleet.monitor("afresh").put(["bar"], **settings)
    assert len(fleet.monitor("live").outliers()) > 30
    assert fleet.monitor("live").outliers() == fleet.monitor("afresh").outliers()
    live, afresh = (
        [one.model_dump(exclude={"id", "rule", "live"}) for one in fleet.alerts(rule=name)]
        for name in ("live", "afresh")
    )
    assert live == afresh


def test_a_lasting_shift_is_one_alert_until_the_reference_is_reset(fleet):
    monitor, bar, heat = fleet.monitor("air"), noise(1500), noise(1500, 1)
    bar[800:] -= 0.6
    monitor.put(["bar", "heat"])
    fleet.upload("trains", [{"train": "7"}, {"train": "8"}])
    fleet.upload("telemetry", rows(bar=bar[:100], heat=heat[:100]))
    fleet.settle()
    assert [one.status for one in monitor.trains()] == ["learning", "no_data"]

    fleet.upload("telemetry", rows(bar=bar[:900], heat=heat[:900]))
    fleet.settle()
    [first] = fleet.alerts(state="open")
    fleet.upload("telemetry", rows(bar=bar, heat=heat))
    fleet.settle()
    [alert] = fleet.alerts(state="open")
    assert (alert.id, alert.source, alert.variables[0], alert.end) == (first.id, "monitor", "bar", at(1499))
    assert at(800) <= alert.opened < at(810)
    shown = monitor.trains()[0]
    assert (shown.status, shown.alerting, shown.reference_to) == ("ok", True, at(399))
    assert shown.chosen.centre["bar"] == pytest.approx(9, abs=0.05)

    monitor.reset("7", at(1000))
    assert not fleet.alerts(state="open")
    assert [one.closed for one in fleet.alerts() if one.id == alert.id] == [at(1000)]
    assert monitor.trains()[0].chosen.centre["bar"] == pytest.approx(8.4, abs=0.05)
    monitor.undo_reset("7")
    assert [one.id for one in fleet.alerts(state="open")] == [alert.id]


def test_a_dated_reference_judges_earlier_readings_too_and_an_unhealthy_one_is_flagged(fleet):
    bar = noise(1200)
    bar[100:200] += 2
    fleet.upload("telemetry", rows(bar=bar))
    monitor = fleet.monitor("air")
    monitor.put(["bar"], reference={"from": "2024-03-20", "to": "2024-04-10"})
    assert set(map(at, range(105, 200))) <= set(times(monitor.outliers()))
    assert not monitor.trains()[0].reference_suspect
    monitor.put(["bar"], reference="P8D")
    assert monitor.trains()[0].reference_suspect


def test_a_gate_counts_readings_once_the_state_has_settled(fleet):
    fleet.upload("telemetry", rows(minutes=1, bar=[1] * 12))
    changes = {2: "Run", 7: "stop", 9: "RUN"}
    fleet.upload(
        "telemetry",
        [
            {"train": "7", "time": at(step, 1), "variable": "mode", "value": mode}
            for step, mode in changes.items()
        ],
    )
    gate = {"when": [{"variable": "mode", "equals": "run"}], "settling": "PT2M"}
    fleet.monitor("low").put(["bar"], method="threshold", below=5, gate=gate)
    assert times(fleet.monitor("low").outliers()) == [at(step, 1) for step in (4, 5, 6, 11)]


def test_variables_read_at_different_times_meet_only_with_hold(fleet):
    fleet.upload("telemetry", rows(minutes=2, a=noise(30)))
    fleet.upload(
        "telemetry",
        [one | {"time": one["time"] + timedelta(minutes=1)} for one in rows(minutes=2, b=noise(30))],
    )
    monitor = fleet.monitor("both")
    monitor.put(["a", "b"])
    assert "hold" in monitor.trains()[0].notes[0]
    monitor.put(["a", "b"], hold="PT1M")
    assert monitor.trains()[0].readings == 59


def test_a_logs_variable_and_a_codes_daily_count_can_be_watched(fleet):
    def refills(day, count):
        return [
            {
                "train": "7",
                "code": "R",
                "start": at(24 * day + hour),
                "end": at(24 * day + hour) + timedelta(minutes=5),
                "bar_from": 8.5 - (count > 9),
                "bar_to": 10,
            }
            for hour in range(count)
        ]

    fleet.upload("logs", refills(0, 3) + refills(1, 3) + refills(2, 12))
    pressure, count = fleet.monitor("pressure"), fleet.monitor("count")
    pressure.put(["bar"], method="threshold", below=8)
    count.put(["code:R"], method="threshold", above=9)
    assert times(pressure.outliers()) == [at(48 + hour) for hour in range(12)]
    assert not count.outliers()
    upload = fleet.upload("logs", refills(3, 1)).upload
    fleet.settle()
    assert [(one.time, one.value) for one in count.outliers()] == [("2024-03-03", 12)]
    fleet.withdraw(upload)
    fleet.settle()
    assert not count.outliers()
    assert [one.closed_by for one in fleet.alerts(rule="count")] == ["withdrawn"]


def test_a_value_at_an_events_start_does_not_hide_the_one_at_its_end(fleet):
    fleet.upload("logs", [{"train": "7", "code": "R", "start": START, "bar_from": 9, "bar_to": 2}])
    fleet.monitor("low").put(["bar"], method="threshold", below=5)
    assert [one.value for one in fleet.monitor("low").outliers()] == [2]
    fleet.monitor("typo").put(["code:r"])
    assert "check its spelling" in fleet.monitor("typo").trains()[0].notes[-1]


def test_decimal_readings_a_radius_apart_are_neighbours(fleet):
    fleet.upload("telemetry", rows(bar=[8.2, 8.3, 8.5]))
    fleet.monitor("m").put(["bar"], method="mcod", window=3, k=1, radius=0.1, normalize=False)
    assert [one.value for one in fleet.monitor("m").outliers()] == [8.5]


def test_outliers_are_paged_filtered_and_gone_with_their_train(fleet, http):
    fleet.upload("telemetry", rows("1", bar=[0] * 50) + rows("=2", bar=[0] * 50))
    monitor = fleet.monitor("low")
    monitor.put(["bar"], method="threshold", below=5)
    page = http.get(f"{monitor.path}/outliers", params={"cursor": 48, "limit": 4}).json()
    assert ([one["train"] for one in page["items"]], page["next"]) == (["1", "1", "=2", "=2"], "52")
    assert len(monitor.outliers(train="1", first="2024-03-02", last="2024-03-02")) == 24
    assert "'=2" in http.get(f"{monitor.path}/outliers", headers={"accept": "text/csv"}).text
    fleet.delete_train("=2")
    fleet.settle()
    assert {one.train for one in [*monitor.outliers(), *fleet.alerts()]} == {"1"}
    monitor.delete()
    assert fleet.monitors() == []
    assert [one.closed_by for one in fleet.alerts()] == ["withdrawn"]


def test_a_proposed_gate_spares_the_false_positive_days_in_a_backtest(fleet):
    hours = np.arange(24 * 60)
    speed = np.where(hours % 24 < 8, 0, 40 + hours % 50)
    bar = np.where(speed > 0, noise(len(hours)), np.random.default_rng(1).uniform(2, 9, len(hours)))
    bar[24 * 38 : 24 * 40] -= 1.5
    fleet.upload("telemetry", rows(minutes=60, first=-1, bar=bar, speed=speed, heat=noise(len(hours), 2)))
    fleet.upload(
        "failures", [{"train": "7", "time": "2024-04-10"}], covers_from="2024-03-01", covers_to="2024-04-29"
    )
    fleet.put_failure_type("any")
    monitor = fleet.monitor("low")
    monitor.put(["bar"], method="threshold", below=8)
    gate = monitor.propose_gate().proposals[0].gate
    assert [(one.variable, one.min) for one in gate.when] == [("speed", 40)]

    result = monitor.backtest(failure_type="any", variants=[{}, {"gate": gate}], grid={"below": [8, 0]})
    raw, never, gated, _ = result.rows
    assert (raw.failures_caught, never.failures_caught, gated.failures_caught, gated.failures) == (1, 0, 1, 1)
    assert raw.false_positive_days > 30
    assert (gated.false_positive_days, gated.days_with_alerts) == (0, 3)
    assert (gated.median_lead_hours, gated.median_lead_shifts) == (39, 4.9)


@pytest.mark.parametrize(
    ("variables", "settings", "names"),
    [
        (["presure"], {}, "no variable 'presure'"),
        (["mode"], {}, "holds states"),
        (["bar"], {"k": 3}, "belongs to the method mcod"),
        (["bar"], {"method": "mcod", "window": 10, "slide": "PT1M"}, "both"),
        (["bar"], {"method": "mcod", "window": 2.5}, "ISO 8601"),
        (["bar"], {"method": "mcod", "window": 10, "k": 10}, "less than"),
        (["bar"], {"method": "threshold", "above": 1, "close_below": 2}, "order"),
        (["bar"], {"reference": 5}, "at least 20"),
        (["bar"], {"reference": {"from": "2024-02-02", "to": "2024-02-01"}}, "before"),
        (["bar"], {"gate": {"when": [{"variable": "bar", "equals": "high"}]}}, "never equals"),
    ],
)
def test_a_monitor_that_cannot_work_is_refused_with_the_cause(fleet, variables, settings, names):
    fleet.upload("telemetry", rows(bar=[1.5], mode=["run"]))
    with pytest.raises(RailcastError, match=names):
        fleet.monitor("m").put(variables, **settings)
