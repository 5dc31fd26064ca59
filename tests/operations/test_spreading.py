"""A cluster's workers share the work, and it ends as on one worker."""

from datetime import timedelta

import psycopg
import pytest

from tests.cluster import Cluster
from tests.operations import depot
from tests.product import until


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    with Cluster(
        tmp_path_factory.mktemp("spread"), servers, copies=1, threads=1, spread_rows=5000
    ) as running:
        yield running


@pytest.fixture(scope="module")
def files(cluster):
    return depot.simulated(cluster.folder / "files")


def load(fleet, files):
    depot.define(fleet, files)
    fleet.upload("logs", files.logs[::2])
    fleet.train("air")
    second = fleet.upload("logs", files.logs[1::2])
    fleet.settle()
    return depot.results(fleet) | second.model_dump(include={"stored", "updated", "duplicates"})


@pytest.mark.slow
def test_roll_ups_and_scores_that_were_spread_equal_those_of_one_worker(cluster, files):
    spread = load(cluster.client.fleet("f"), files)
    assert {"ingest.roll_up", "model.score_trains"} <= {kind for kind, _ in cluster.jobs_done()}
    cluster.members["worker'"].process.terminate()
    assert cluster.members["worker'"].process.wait(30) == 0
    before = len(cluster.jobs_done())
    depot.assert_same(load(cluster.client.fleet("alone"), files), spread)
    assert {"ingest.roll_up", "model.score_trains"}.isdisjoint(
        kind for kind, _ in cluster.jobs_done()[before:]
    )
    cluster.members["worker'"].start()
    cluster.await_whole()


def test_both_workers_take_a_studys_cells_and_an_upload_does_not_wait_for_them(cluster, files):
    depot.define(fleet := cluster.client.fleet("studied"), files)
    fleet.upload("logs", files.logs)
    study = fleet.start_study("prediction", "air")
    until(lambda: len({pid for kind, pid in cluster.jobs_done() if kind == "model.study_cell"}) == 2)
    fleet.upload("codes", [{"code": "A"}])
    assert cluster.client.cancel(study.id).state == "cancelled"


def test_a_schedule_fires_once_however_many_workers_tick(cluster, files):
    depot.define(fleet := cluster.client.fleet("scheduled"), files)
    fleet.put_schedule("monthly", "air", every_days=30, method="logistic")
    with psycopg.connect(cluster.environment["RAILCAST_DATABASE_URL"]) as database:
        database.execute("UPDATE schedule SET next_run = now() - interval '1 day'")
    schedule = until(lambda: next((one for one in fleet.schedules() if one.last_job), None))
    job = cluster.client.job(schedule.last_job)
    assert schedule.next_run - job.created > timedelta(days=29)
    # Every worker has ticked since.
    touched = [cluster.folder / name / "worker-alive" for name in ("worker", "worker'")]
    until(lambda: min(one.stat().st_mtime for one in touched) > job.created.timestamp() + 2)
    assert [one.id for one in cluster.client.jobs(fleet="scheduled") if one.kind == "model.train"] == [job.id]
