import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address, ip_network

import numpy as np
import pytest
from standardwebhooks import Webhook

from model_service.alerts.addresses import refusal
from railcast.client import RailcastError
from tests.product import until

START = datetime(2024, 1, 1, tzinfo=UTC)


def at(day, hour=12):
    return START + timedelta(days=int(day), hours=hour)


def pressure(fleet, values, *, train="7", start=START):
    fleet.upload(
        "telemetry",
        [
            {"train": train, "time": start + timedelta(hours=hour), "bar": bar}
            for hour, bar in enumerate(values)
        ],
    )
    fleet.settle()


@pytest.fixture
def watched(new_fleet):
    (fleet := new_fleet()).monitor("low").put(["bar"], method="threshold", below=5, quiet=1)
    return fleet


class Receiver(HTTPServer):
    """On loopback. It holds its port from the start, and refuses connections until it listens."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url, self.requests, self.status = f"http://127.0.0.1:{self.server_port}/hook", [], 204
        self.serving = threading.Thread(target=self.serve_forever, daemon=True)

    def listen(self):
        self.server_activate()
        self.serving.start()

    def server_close(self):
        # A loop that is left with a closed socket spins, and takes a core from every later test.
        if self.serving.is_alive():
            self.shutdown()
        super().server_close()

    def events(self):
        return [
            (message["type"], message["data"].get("train"))
            for message in (json.loads(body) for _, _, body in self.requests)
        ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(
            (self.path, dict(self.headers), self.rfile.read(int(self.headers["content-length"])))
        )
        self.send_response(self.server.status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


def test_a_person_acknowledges_and_closes_it_and_a_lasting_condition_does_not_bring_it_back(watched):
    pressure(watched, [9, 1])
    [alert] = watched.alerts(state="open")
    assert watched.acknowledge(alert.id, "on its way").state == "acknowledged"
    pressure(watched, [9, 1, 1])
    assert watched.alert(alert.id).state == "acknowledged"
    watched.close_alert(alert.id, "nothing_found")
    pressure(watched, [9, 1, 1, 1])
    [closed] = watched.alerts()
    assert (closed.state, closed.outcome, closed.note, closed.handled_by) == (
        "closed",
        "nothing_found",
        "on its way",
        "admin",
    )
    with pytest.raises(RailcastError, match="closed already"):
        watched.acknowledge(alert.id)

    pressure(watched, [9, 1, 1, 1, 9, 9, 1])
    counts = {one.source: one for one in watched.outcomes()}["monitor"]
    assert (counts.alerts, counts.open, counts.nothing_found) == (2, 1, 1)


def test_a_repair_closes_it_and_what_still_shows_afterwards_is_a_new_one(watched):
    pressure(watched, [9, 1, 1])
    watched.upload(
        "workshop-orders", [{"train": "7", "start": at(0, 3), "end": at(0, 5), "type": "corrective"}]
    )
    watched.settle()
    [alert] = watched.alerts()
    assert (alert.closed, alert.closed_by, alert.outcome, alert.prevented) == (
        at(0, 5),
        "repair",
        "fault_found",
        True,
    )
    for hours in (8, 9):
        pressure(watched, [9] + [1] * hours)
        new, old = watched.alerts()
        assert (new.state, new.opened, old.id, old.prevented) == ("open", at(0, 6), alert.id, False)


def test_the_alerts_before_and_after_a_repair_each_tell_of_their_own_readings(watched):
    repairs = [
        {"train": "7", "start": at(0, hour), "end": at(0, hour), "type": "corrective"} for hour in (2, 5)
    ]
    watched.upload("workshop-orders", repairs)
    pressure(watched, [9, 4, 3, 2, 1, 2, 4.5])
    assert [one.summary for one in watched.alerts()] == [
        "bar: 1 unusual reading; bar was 4.5 at the worst",
        "bar: 3 unusual readings; bar was 1 at the worst",
        "bar: 2 unusual readings; bar was 3 at the worst",
    ]


def test_a_mended_fault_does_not_echo_in_the_monitors_averages(new_fleet):
    (fleet := new_fleet()).monitor("air").put(["bar"])
    values = np.random.default_rng(0).normal(9, 0.1, 1000)
    values[500:600] -= 1
    fleet.upload(
        "workshop-orders", [{"train": "7", "start": at(0, 590), "end": at(0, 599), "type": "corrective"}]
    )
    pressure(fleet, values)
    assert datetime.fromisoformat(fleet.monitor("air").outliers()[-1].time) > at(0, 600)
    assert [(one.closed_by, one.prevented) for one in fleet.alerts()] == [("repair", True)]

    values[600:610] -= 1
    pressure(fleet, values, train="not mended")
    fleet.upload(
        "workshop-orders",
        [{"train": "not mended", "start": at(0, 590), "end": at(0, 599), "type": "corrective"}],
    )
    fleet.settle()
    again, first = fleet.alerts(train="not mended")
    assert (again.opened, first.prevented) == (at(0, 600), False)


def test_a_models_high_risk_is_one_alert_and_a_repair_inside_it_prevents_the_failure(new_fleet):
    fleet, rng, logs, failures = new_fleet(), np.random.default_rng(0), [], []
    for train in map(str, range(20)):
        logs += [{"train": train, "code": "on", "start": at(day)} for day in range(300)]
        for day in np.arange(30, 270, 60) + rng.integers(-15, 15, 4):
            logs += [{"train": train, "code": "W", "start": at(day - before)} for before in range(1, 5)]
            failures.append({"train": train, "time": at(day)})
    fleet.upload("logs", logs + [{"train": "0", "code": "W", "start": at(day)} for day in (297, 298, 299)])
    fleet.upload("failures", failures, covers_to=at(299).date())
    fleet.put_failure_type("any")
    model = fleet.train("any", horizon_days=4, alerting={"threshold": 0.5})
    fleet.settle()
    [alert] = fleet.alerts(state="open")
    assert (alert.train, alert.source, alert.opened.date(), alert.variables[0]) == (
        "0",
        "model",
        at(297).date(),
        "Code W",
    )
    past = fleet.alerts(state="closed")
    assert {(one.closed_by, one.outcome, one.live) for one in past} == {("failure", "fault_found", False)}
    for one in past:
        [last] = fleet.predictions(train=one.train, first=one.end.date(), last=one.end.date())
        assert one.summary.startswith(f"{last.risk:.0%} risk of any within 4 days. {last.reasons[0].text}")
    assert len(past) == pytest.approx(model.evaluation.tested_failures, abs=2)

    fleet.activate(fleet.train("any", horizon_days=4, alerting={"threshold": 0.4}).id)
    fleet.settle()
    assert [one.id for one in fleet.alerts(state="open")] == [alert.id]

    fleet.upload("workshop-orders", [{"train": "0", "start": at(300), "type": "corrective"}])
    fleet.upload(
        "logs",
        [
            {"train": str(train), "code": "on", "start": at(day)}
            for train in range(20)
            for day in range(300, 320)
        ],
    )
    fleet.upload("failures", failures, covers_to=at(319).date())
    fleet.settle()
    assert (fleet.alert(alert.id).closed_by, fleet.alert(alert.id).prevented) == ("repair", True)
    assert fleet.outcomes(live=True)[0].prevented == 1
    assert fleet.health(model.id).live.false_alarms_per_train_year == 0
    assert fleet.train("any", horizon_days=4).labels.repair_ahead == 4


def test_a_receiver_that_was_down_gets_every_alert_in_order_and_signed_but_no_history(watched, receiver):
    secret = watched.put_webhook("orders", receiver.url).secret
    assert watched.webhooks()[0].secret is watched.put_webhook("orders", receiver.url).secret is None
    pressure(watched, [1, 9, 9, 1], train="old")
    recently = datetime.now(UTC) - timedelta(hours=10)
    pressure(watched, [1, 9, 9], train="over", start=recently)
    for train in "ab":
        pressure(watched, [9, 1], train=train, start=recently)
    watched.close_alert(watched.alerts(train="a")[0].id, "ignored")
    watched.close_alert(watched.alerts(train="old")[0].id, "ignored")
    until(lambda: watched.deliveries("orders")[-1].attempts)
    assert watched.deliveries("orders")[-1].attempts[0].error.startswith("No answer")

    receiver.listen()
    until(lambda: watched.webhooks()[0].pending == 0)
    assert receiver.events() == [("alert.opened", "a"), ("alert.opened", "b"), ("alert.closed", "a")]
    for _, headers, body in receiver.requests:
        assert Webhook(secret).verify(body, headers)["data"]["fleet"] == watched.name

    watched.redeliver("orders", watched.deliveries("orders")[0].id)
    until(lambda: len(receiver.requests) == 4)
    assert receiver.requests[3][1]["webhook-id"] == receiver.requests[2][1]["webhook-id"]


def test_a_redirect_is_not_followed_and_a_refused_message_does_not_block_the_next(watched, receiver):
    receiver.listen()
    receiver.status = 307
    watched.put_webhook("orders", receiver.url)
    watched.ping_webhook("orders")
    until(lambda: watched.deliveries("orders")[0].attempts)
    assert "Redirects" in watched.deliveries("orders")[0].attempts[0].error
    receiver.status = 422
    until(lambda: watched.put_webhook("orders", receiver.url).pending == 0)
    assert watched.deliveries("orders")[0].state == "failed"
    assert {path for path, _, _ in receiver.requests} == {"/hook"}


def test_a_loopback_address_outside_the_allowed_networks_is_refused_and_only_an_admin_sets_one(
    product, fleet
):
    for host in ("127.0.0.2", "[::1]", "2130706434", "[::ffff:127.0.0.2]"):
        with pytest.raises(RailcastError, match="private address"):
            fleet.put_webhook("w", f"http://{host}:9/")
    writer = product.http_with(product.client.create_key("writer", "write").key)
    assert writer.put(fleet.path("webhooks", "w"), json={"url": "http://127.0.0.1:9/"}).status_code == 403


@pytest.mark.parametrize(
    ("address", "by_default", "with_all_allowed"),
    [
        ("169.254.169.254", False, False),
        ("::ffff:169.254.169.254", False, False),
        ("64:ff9b::a9fe:a9fe", False, False),
        ("fe80::1", False, False),
        ("fd00:ec2::254", False, False),
        ("100.100.100.200", False, False),
        ("0.0.0.0", False, False),
        ("10.1.2.3", False, True),
        ("::1", False, True),
        ("8.8.8.8", True, True),
    ],
)
def test_which_addresses_pass(address, by_default, with_all_allowed):
    """Of the rule alone, which opens no socket."""
    everything = [ip_network("0.0.0.0/0"), ip_network("::/0")]
    assert [refusal(ip_address(address), allowed) is None for allowed in ([], everything)] == [
        by_default,
        with_all_allowed,
    ]
