"""Uploads and trainings go on through faults, and end as they would have without."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from railcast.client import RailcastError
from tests.cluster import Cluster
from tests.operations import depot, faults
from tests.product import Product, until

# Nobody's job meets as many deaths as these.
SETTINGS = {"job_lease_seconds": 4, "job_attempts": 60}


def accepted(start):
    """As a careful caller does: try again until there is an answer."""

    def attempt():
        try:
            return start()
        except RailcastError as error:
            assert error.status in (None, 503), error.detail

    return until(attempt, 180)


def steps(product, name, files, count):
    """The fleet's first part is there. Each step uploads some more, and every few start a training."""
    fleet, cut = product.client.fleet(name), depot.SCENARIO.date_of(270)
    header, *rows = files.logs[0].read_text().splitlines()
    early, late = (
        [row for row in rows if (row.split(",")[2][:10] <= str(cut)) == side] for side in (True, False)
    )

    def file_of(number, some):
        (path := product.folder / f"{name}-{number}.csv").write_text("\n".join([header, *some]))
        return path

    depot.define(fleet, files)
    fleet.upload("logs", file_of("first", early))
    assert fleet.train("air", train_until=cut).verdict == "useful"

    def step(number):
        path = file_of(number, late[number * len(late) // count : (number + 1) * len(late) // count])
        jobs = [accepted(lambda: product.client.fleet(name).start_upload("logs", path))]
        if number % 5 == 0:
            settings = {"horizon_days": 8 + number // 5, "train_until": cut}
            jobs.append(accepted(lambda: product.client.fleet(name).start_training("air", **settings)))
        return jobs

    return step


def run_through(product, kinds, count, tmp_path):
    files, rng, jobs = depot.simulated(tmp_path / "files", single_log=True), random.Random(count), []
    product.client.fleet("other").put()
    calm = steps(product, "calm", files, count)
    for number in range(count):
        calm(number)
    product.client.fleet("calm").settle()

    step = steps(product, "f", files, count)
    with ThreadPoolExecutor(1) as caller:
        for number in range(count):
            started = caller.submit(step, number)
            time.sleep(rng.uniform(0, 0.6))
            with kinds[number % len(kinds)](product, rng):
                time.sleep(rng.uniform(0, 1.5))
            jobs += started.result()
            product.await_whole()
    until(lambda: not product.client.jobs(state=["queued", "running"]), 300)

    fleet, undisturbed = product.client.fleet("f"), product.client.fleet("calm")
    assert [(job.kind, job.error) for job in product.client.jobs() if job.state != "succeeded"] == []
    stored = [upload.id for upload in fleet.uploads()]
    assert {stored.count(job.id) for job in jobs if job.kind == "ingest.upload"} == {1}
    assert sum(one.stored for one in fleet.uploads()) == sum(one.stored for one in undisturbed.uploads())
    depot.assert_same(depot.results(undisturbed), depot.results(fleet))


@pytest.mark.parametrize("count", [7, pytest.param(50, marks=pytest.mark.slow)])
def test_a_cluster_loses_nothing(servers, tmp_path, count):
    with Cluster(tmp_path, servers, spread_rows=100, **SETTINGS) as cluster:
        run_through(cluster, faults.ON_A_CLUSTER, count, tmp_path)
    assert {"ingest.roll_up", "model.score_trains"} <= {kind for kind, _ in cluster.jobs_done()}


@pytest.mark.parametrize("count", [4, pytest.param(50, marks=pytest.mark.slow)])
def test_one_machine_loses_nothing(tmp_path, count):
    if not shutil.which("unshare"):
        pytest.skip("A disk to fill needs Linux's unshare")
    product = Product(tmp_path, **SETTINGS)
    with faults.small_disk(product) as mounted:
        if not mounted:
            pytest.skip("This system lets no test mount a disk to fill")
        with product:
            run_through(product, faults.ON_ONE_MACHINE, count, tmp_path)
