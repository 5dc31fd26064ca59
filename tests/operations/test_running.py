"""What an operator relies on, in an installation of either size."""

import json

import pytest

from railcast.client import RailcastError
from tests.operations import depot
from tests.product import until

ROW = [{"train": "1", "code": "A", "start": "2024-01-01 10:00"}]
_DAYS_LATER = """
import json, re, datetime
from infra import database, store
from infra.store.files import place
from infra.upkeep import references, tidying

with store.scratch() as folder:
    (folder / "left.parquet").write_text("by a crash")
    orphan = store.put(folder / "left.parquet", "records")
with database.reading() as session:
    named = references.needed_files(session.connection())
    anywhere = references.needed_files(session.connection(), re.compile("(?!key$|arguments$).*"))

def tidy_after(days):
    tidying.now = lambda: database.now() + datetime.timedelta(days=days)
    tidying.tidy()
    return {key for key, _ in place().listing()}

tidy_after(2)
left = tidy_after(31)
unneeded = left - named - {"installation"}
print(json.dumps([orphan in left, *map(sorted, (anywhere - named, named - left, unneeded))]))
"""


def test_tidying_takes_orphans_and_old_jobs_and_nothing_that_is_needed(product, tmp_path):
    fleet = depot.fill(product.client, "tidied", depot.simulated(tmp_path))
    before = depot.everything(product.client, "tidied")
    until(lambda: not product.client.jobs(state=["queued", "running"]))
    orphan_stays, in_other_columns, lost, unneeded = json.loads(product.inside(_DAYS_LATER))
    assert (orphan_stays, in_other_columns, lost, unneeded) == (False, [], [], [])
    assert product.client.jobs() == []
    assert depot.everything(product.client, "tidied") == before
    assert fleet.upload("logs", ROW).upload == fleet.uploads()[0].id


def test_every_change_is_in_the_audit_log_with_its_key_and_nothing_else_is(product, fleet):
    key = product.client.create_key("夜班", "write", fleets=[fleet.name])
    http = product.http_with(key.key)
    http.put(fleet.path("failure-types", "车门"), json={"keywords": ["door"]})
    http.put(fleet.path("failure-types", "bad"), json={"keywrds": []})
    http.post(fleet.path("failure-types", "车门", "preview"))
    http.get(fleet.path("logs"))
    http.post(
        fleet.path("logs"), params={"filename": "a.json"}, json=ROW, headers={"x-railcast-change": "{}"}
    )
    product.client.revoke_key(key.id)
    assert [(one.key_name, one.request, one.body) for one in product.client.audit(key=key.id)] == [
        ("夜班", f"POST /v1/fleets/{fleet.name}/logs?filename=a.json", None),
        ("夜班", f"PUT /v1/fleets/{fleet.name}/failure-types/车门", '{"keywords":["door"]}'),
    ]
    assert product.client.audit(limit=1)[0].request == f"DELETE /v1/keys/{key.id}"
    assert "put_fleet" in product.run("audit", "--fleet", fleet.name, "--csv").stdout


def test_a_key_past_its_rate_is_refused_and_no_other_is(product):
    http = product.http_with(product.client.create_key("eager", requests_per_minute=3).key)
    answers = [http.get("/fleets") for _ in range(4)]
    assert [one.status_code for one in answers] == [200, 200, 200, 429]
    assert 0 < int(answers[-1].headers["retry-after"]) <= 60
    assert product.http.get("/fleets").status_code == 200


def test_metrics_count_requests_and_jobs_and_name_no_fleet(product, fleet):
    before = product.metrics().get(("railcast_request_seconds_count", "upload_logs", "202"), 0)
    with pytest.raises(RailcastError):
        fleet.upload("logs", [{"no": "columns"}])
    metrics = product.metrics()
    assert metrics["railcast_request_seconds_count", "upload_logs", "202"] == before + 1
    assert metrics["railcast_jobs_last_hour", "ingest.upload", "failed"] >= 1
    assert {up for (name, *_), up in metrics.items() if name == "railcast_up"} == {1}
    assert fleet.name not in str(metrics)
