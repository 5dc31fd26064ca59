import json
import re
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "names"),
    [
        ("GET", "/nowhere", None, 404, "/docs"),
        ("PATCH", "/fleets/{}", None, 405, "PUT"),
        ("GET", "/fleets/missing/predictions", None, 404, "no fleet 'missing'"),
        ("GET", "/fleets/{}/predictions?failure_type=typo", None, 404, "no failure type 'typo'"),
        ("GET", "/fleets/{}/logs?trian=1", None, 422, "'trian'"),
        ("GET", "/fleets/{}/logs?train=1&train=2", None, 422, "one value"),
        ("GET", "/fleets/{}/logs?from=2024", None, 422, "YYYY-MM-DD"),
        ("GET", "/fleets/{}/logs?from=2024-02-01&to=2024-01-01", None, 422, "after"),
        ("GET", "/fleets/{}/logs?limit=10001", None, 422, "limit"),
        ("GET", "/fleets/{}/logs?cursor=x", None, 422, "cursor"),
        ("GET", "/jobs/unknown", None, 404, "job"),
        ("PUT", "/fleets/{}", b'{"timezon": "UTC"}', 422, "timezon: there is no such field"),
        ("PUT", "/fleets/{}", b'{"timezone": "Mars/Olympus"}', 422, "time zone"),
        ("PUT", "/fleets/{}", b'{"train_pattern": "("}', 422, "train_pattern"),
        ("PUT", "/fleets/{}", b"{", 422, "not JSON"),
        ("PUT", "/fleets/{}", b'{"unknown_trains": ["\\ud800"]}', 422, "unknown_trains"),
        ("PUT", "/fleets/{}", b"[" * 100_000, 400, "body"),
        ("PUT", "/fleets/a%00b", b"{}", 422, "a name has"),
        ("POST", "/fleets/{}/logs", b"", 422, "empty"),
        ("POST", "/fleets/{}/logs?column=vehicle:X", b"a", 422, "train, code, start"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_problem_that_names_the_cause(http, fleet, method, path, body, status, names):
    answer = http.request(method, path.format(fleet.name), content=body)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    assert names in answer.json()["detail"]


def test_an_address_that_is_too_long_gets_a_problem_too(product):
    with closing(HTTPConnection(product.url.removeprefix("http://"))) as connection:
        connection.request("GET", "/v1/fleets?" + "a" * 70_000)
        answer = connection.getresponse()
        assert (answer.status, "64 kB" in json.load(answer)["detail"]) == (400, True)


def test_json_is_taken_as_curl_labels_it(http, fleet):
    form = {"content-type": "application/x-www-form-urlencoded"}
    answer = http.put(f"/fleets/{fleet.name}", content='{"unknown_trains": ["0"]}', headers=form)
    assert answer.json()["unknown_trains"] == ["0"]
    assert answer.json()["timezone"] == "Europe/Berlin"


@pytest.mark.parametrize("announced", [True, False])
def test_a_body_past_the_limit_is_refused(http, fleet, announced):
    blocks = [b" " * 1_000_000] * 17
    answer = http.put(f"/fleets/{fleet.name}", content=b"".join(blocks) if announced else iter(blocks))
    assert answer.status_code == 413
    assert "16 MB" in answer.json()["detail"]


def test_a_request_id_follows_the_request_into_its_job(product, fleet):
    rows = [{"train": "1", "code": "A", "start": "2024-01-01"}]
    answer = product.http.post(f"/fleets/{fleet.name}/logs", json=rows, headers={"x-request-id": "trace-me"})
    assert answer.headers["x-request-id"] == "trace-me"
    fleet.settle()
    processes = re.findall(r'"process": "([\w-]+)", "request_id": "trace-me"', product.log.read_text())
    assert {"gateway", "worker"} <= {name.partition("-")[0] for name in processes}


def test_one_document_covers_every_service_and_its_docs_need_no_internet(product):
    with httpx.Client(base_url=product.url, trust_env=False) as anyone:
        text = anyone.get("/openapi.json").text
        document = anyone.get("/openapi.json").json()
        assert set(re.findall(r'#/components/schemas/([^"]+)', text)) <= set(
            document["components"]["schemas"]
        )
        tags = {tag for path in document["paths"].values() for one in path.values() for tag in one["tags"]}
        assert {"Uploads", "Ground truth", "Predictions", "Fault text", "Jobs", "Keys"} <= tags
        assert "/internal" not in text
        page = anyone.get("/docs").text
        assert "http" not in page
        assets = re.findall(r'(?:src|href)="([^"]+)"', page)
        assert [anyone.get(f"/{asset}").status_code for asset in assets] == [200] * 3
