"""Schemathesis over the whole OpenAPI document, aimed mostly at things that exist."""

import socket
from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.operations import depot
from tests.product import until

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture
def nobody():
    """An address on loopback that is ours, and at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


def key_ids(client):
    keys = client.keys()
    return {key.id for key in keys}


def existing(client, name, files, nobody):
    fleet = depot.fill(client, name, files)
    fleet.put_webhook("hook", nobody)
    return {
        "fleet": name,
        "classifier": name,
        "failure_type": "air",
        "type": "air",
        "variables": ["tank_pressure"],
        "events": [["4112"]],
        "monitor": "tank",
        "webhook": "hook",
        "url": nobody,
        "train": "185-001",
        "variable": "tank_pressure",
        "version": 1,
        "rank": 1,
        "delivery": fleet.ping_webhook("hook").id,
        "model": next(one.id for one in fleet.models() if one.task == "failure"),
        "alert": fleet.alerts()[0].id,
        "upload": fleet.uploads()[0].id,
        "chronicle": fleet.chronicles("air").all()[0].id,
        "study": fleet.run_study(
            "prediction", "air", warning_days=[3], window_days=[2], folds=2, learners=["logistic"]
        ).id,
        "key": client.create_key("spare").id,
    }


@pytest.mark.parametrize("examples", [3, pytest.param(40, marks=pytest.mark.slow)])
def test_no_request_gets_a_500_or_a_reply_outside_the_schema(product, tmp_path, nobody, examples):
    client, keys = product.client, key_ids(product.client)
    known = existing(client, f"fuzzed{examples}", depot.simulated(tmp_path), nobody)
    # Another test walks the routes without a key.
    del (described := product.outside.get(f"{product.url}/openapi.json").json())["security"]
    document = schemathesis.openapi.from_dict(described)
    operations, failures = [one.ok() for one in document.get_all_operations()], []
    # Reading first, and deleting last, from the leaves up.
    operations.sort(key=lambda one: ({"get": 0, "delete": 2}.get(one.method, 1), -len(one.path)))

    def fuzz(operation, mode):
        @settings(max_examples=examples, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode), st.integers(0, 4))
        def check(case, aim):
            for given_values in (case.path_parameters, case.query, case.body):
                if isinstance(given_values, dict):
                    aimed = known.keys() if aim < 4 else {"key", "url"}
                    given_values |= {name: known[name] for name in given_values.keys() & aimed}
            case.query = {name: value for name, value in (case.query or {}).items() if name != "wait"}
            answer = case.call(product.url, headers={"Authorization": f"Bearer {product.key}"})
            try:
                case.validate_response(answer, checks=CHECKS)
            except BaseExceptionGroup as found:
                failures.append(
                    (
                        operation.label,
                        answer.request.url,
                        str(case.body)[:300],
                        str(found.exceptions[0])[:700],
                    )
                )

        check()

    for operation in operations:
        for mode in schemathesis.GenerationMode:
            with suppress(Unsatisfiable, SkipTest):
                fuzz(operation, mode)
        # Some of the long jobs that it has started get a moment to break; a few would take hours.
        if examples > 10:
            with suppress(AssertionError):
                until(lambda: not client.jobs(state=["queued", "running"]), 30)
        for job in client.jobs(state=["queued", "running"]):
            product.http.delete(f"/jobs/{job.id}")
    for key in key_ids(client) - keys:
        client.revoke_key(key)
    assert list({one[0]: one for one in failures}.values()) == []
    assert [(job.kind, job.error) for job in client.jobs(state=["failed"]) if job.error.status == 500] == []
