"""The client and the command line reach the whole API."""

import inspect
import json
import re
from contextlib import suppress

import pandas as pd
import pytest

from railcast.client import Railcast, RailcastError
from railcast.client.connection import Connection


class Sent(Exception):
    pass


def test_the_client_has_a_call_for_every_operation(product, monkeypatch):
    paths = product.outside.get(f"{product.url}/openapi.json").json()["paths"]
    sent, client = set(), Railcast(product.url, product.key)

    def note(_, method, path, *__, **___):
        sent.add(f"{method.lower()} /v1{path}")
        raise Sent

    monkeypatch.setattr(Connection, "_answer", note)
    fleet, kinds = (
        client.fleet("x"),
        ["logs", "telemetry", "reports", "workshop-orders", "failures", "trains", "codes"],
    )
    for holder in (client, fleet, fleet.monitor("x"), fleet.chronicles("x"), client.classifier("x")):
        for name, call in inspect.getmembers(holder, inspect.ismethod):
            needed = [
                one.name
                for one in inspect.signature(call).parameters.values()
                if one.default is one.empty and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
            ]
            for kind in kinds if not name.startswith("_") and name != "wait" else ():
                values = {"kind": kind, "source": [], "labels": {}}
                with suppress(Sent):
                    call(
                        *(values.get(one, "x") for one in needed if one != "enabled"),
                        **{one: True for one in needed if one == "enabled"},
                    )
    offered = {
        f"{method} {re.sub(r'{[a-z_]+}', 'x', path)}"
        for path in paths
        for method in paths[path]
        if path.startswith("/v1")
    }
    assert offered - sent == set()


def test_a_list_becomes_a_table_even_when_it_is_empty(fleet):
    assert "risk" in pd.DataFrame(fleet.predictions().table()).columns
    fleet.upload("reports", [{"train": "007", "time": "2024-01-01", "text": "车门"}])
    assert pd.DataFrame(fleet.records("reports").table())[["train", "text"]].to_numpy().tolist() == [
        ["007", "车门"]
    ]


def test_a_long_list_comes_as_parquet_with_its_types(fleet):
    assert pd.read_parquet(fleet.parquet("predictions")).risk.dtype == float
    assert pd.read_parquet(fleet.parquet("logs")).empty
    rows = [{"train": "007", "code": "=1", "start": f"2024-01-0{day}", "speed": day / 2} for day in (1, 2)]
    fleet.upload("logs", rows)
    table = pd.read_parquet(fleet.parquet("logs", first="2024-01-02"))
    assert table[["train", "code", "start", "variables.speed"]].to_numpy().tolist() == [
        ["007", "=1", "2024-01-02", 1.0]
    ]
    with pytest.raises(RailcastError, match="JSON or CSV"):
        fleet.parquet("alerts")


def test_the_command_line_sends_any_request(product, fleet):
    made = product.run("api", "put", f"/v1/fleets/{fleet.name}/mappings/车队", '{"column": ["train:Wagen"]}')
    assert json.loads(made.stdout)["name"] == "车队"
    assert "train:Wagen" in product.run("mappings", "list", fleet.name).stdout
    wrong = product.run("api", "GET", f"/fleets/{fleet.name}/logs?limit=0")
    assert (wrong.returncode, "limit" in wrong.stderr) == (1, True)
