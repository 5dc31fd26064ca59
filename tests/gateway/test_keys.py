import re
import sqlite3
from contextlib import closing

import httpx
import pytest

from infra.web.caller import Caller
from railcast.client import RailcastError

ROW = [{"train": "1", "code": "A", "start": "2024-01-01 10:00"}]


def operations(product, fleet="some"):
    paths = httpx.get(f"{product.url}/openapi.json", trust_env=False).json()["paths"]
    for path, methods in paths.items():
        filled = re.sub(r"\{\w+\}", "999999", path.replace("{fleet}", fleet))
        yield from (
            (method, product.url + filled, one)
            for method, one in methods.items()
            if not path.startswith("/health")
        )


def test_no_route_but_health_passes_without_a_valid_key(product):
    for key in (None, "wrong"):
        http = product.http_with(key)
        statuses = {http.request(method, path).status_code for method, path, _ in operations(product)}
        assert statuses == {401}
    assert httpx.get(f"{product.url}/health", trust_env=False).status_code == 200


def test_a_read_key_gets_only_the_routes_that_read(product):
    http = product.http_with(product.client.create_key("reader").key)
    for method, path, operation in operations(product):
        assert (http.request(method, path).status_code == 403) == (operation["x-role"] != "read"), path
        assert (
            method == "get"
            or operation["x-role"] != "read"
            or path.endswith(("/classify", "/preview", "/layover-advice"))
        )


def test_a_key_limited_to_a_fleet_reaches_nothing_else(product, new_fleet):
    mine, theirs = new_fleet(), new_fleet()
    job = theirs.upload("logs", ROW).upload
    http = product.http_with(product.client.create_key("depot", "admin", fleets=[mine.name]).key)
    for method, path, _ in operations(product, theirs.name):
        if not re.fullmatch(r".*/v1/(fleets|text/classifiers|keys/me|jobs|jobs/\d+)", path):
            for accept in ("application/json", "text/csv"):
                assert http.request(method, path, headers={"accept": accept}).status_code == 403, path
    for path in ("/fleets", "/jobs", f"/jobs?fleet={theirs.name}", "/text/classifiers"):
        assert theirs.name not in http.get(path, headers={"accept": "text/csv"}).text
    assert http.get("/text/classifiers").json()["items"] == []
    assert [one["name"] for one in http.get("/fleets").json()["items"]] == [mine.name]
    assert http.get("/jobs").json()["items"] == []
    assert http.get(f"/jobs/{job}").status_code == http.delete(f"/jobs/{job}").status_code == 404
    assert http.get(f"/fleets/{mine.name}/uploads/{job}").status_code == 404
    assert http.post(f"/fleets/{mine.name}/logs", json=ROW).status_code == 202


def test_a_caller_cannot_pass_itself_off_as_another(product, fleet):
    http = product.http_with(product.client.create_key("depot", fleets=["other"]).key)
    forged = Caller(1, "x", "admin", None, None, None).header
    assert http.get("/fleets", headers={"x-railcast-caller": forged}).json()["items"] == []


def test_a_revoked_key_stops_working_at_once(product):
    made = product.client.create_key("temporary")
    http = product.http_with(made.key)
    assert http.get("/fleets").status_code == 200
    product.client.revoke_key(made.id)
    assert http.get("/fleets").status_code == 401


def test_the_last_admin_key_cannot_be_revoked(client):
    with pytest.raises(RailcastError, match="last admin key"):
        client.revoke_key(client.keys()[0].id)


def test_keys_are_in_neither_the_database_nor_the_log(product, tmp_path):
    key = product.client.create_key("secret").key
    product.http_with(key).post("/fleets/none/logs")
    product.http.get(f"/fleets/{key}/{product.key}")
    with closing(sqlite3.connect(product.backup(tmp_path / "backup") / "railcast.db")) as database:
        stored = "".join(database.iterdump()) + product.log.read_text()
    assert key not in stored
    assert product.key not in stored


def test_a_service_called_directly_refuses(product):
    environment = product.children()["gateway"].environ()
    for service in ("INGEST", "GT", "MODEL", "TEXT"):
        for path in ("/health", "/openapi.json", "/v1/fleets", "/internal/fleets/x"):
            headers = {"authorization": f"Bearer {product.key}"}
            answer = httpx.get(
                environment[f"RAILCAST_{service}_URL"].split(",")[0] + path, headers=headers, trust_env=False
            )
            assert answer.status_code == 401
