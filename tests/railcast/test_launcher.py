import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from railcast.client import RailcastError
from railcast.simulation import Scenario, simulate
from tests.product import Product, until

ROWS = [{"train": str(n % 5), "code": "A", "start": f"2024-01-{n + 1:02}"} for n in range(20)]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """An installation that these tests may kill, with a key that it made itself."""
    with Product(tmp_path_factory.mktemp("own"), key=None, job_lease_seconds=4) as running:
        yield running


@pytest.fixture(scope="module")
def loaded(own):
    files = simulate(
        Scenario(seed=3, trains=25, days=400, events_per_day=10, single_log=True, telemetry=None),
        own.folder / "files",
    )
    fleet = own.client.fleet("loaded")
    fleet.put(timezone=files.timezone)
    for kind, paths in (
        ("logs", files.logs),
        ("reports", files.reports),
        ("workshop-orders", files.workshop_orders),
    ):
        fleet.upload(kind, paths)
    fleet.put_failure_type("any")
    return fleet.name


def test_the_first_key_is_kept_for_its_owner_and_found_by_commands(own):
    assert (own.data / "admin.key").stat().st_mode & 0o077 == 0
    assert own.key in own.log.read_text()
    assert own.run("fleets", "list", "--json").returncode == 0


def test_that_key_is_not_sent_to_another_address(own):
    environment = own.environment | {"RAILCAST_URL": "http://127.0.0.1:1"}
    done = subprocess.run(
        [sys.executable, "-m", "railcast", "fleets", "list"], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (1, "Error: Set RAILCAST_API_KEY to your key.\n")


def test_a_port_or_a_folder_in_use_is_said_plainly(own, tmp_path):
    port = own.url.rpartition(":")[2]
    same_port, same_folder = (
        own.run("up", "--data", tmp_path, "--port", port),
        own.run("up", "--data", own.data, "--port", 0),
    )
    assert (same_port.returncode, same_folder.returncode) == (1, 1)
    assert same_port.stderr.startswith(f"Error: Port {port} is in use")
    assert same_folder.stderr.startswith(f"Error: The data folder {own.data} is in use")


def test_a_service_that_dies_is_started_again(own):
    own.children()["ingest"].kill()
    until(
        lambda: own.http.get("/fleets").status_code == 200 and "ingest process ended" in own.log.read_text()
    )
    assert "ingest" in own.children()


def test_a_training_outlasts_its_workers_death(own, loaded):
    fleet = own.client.fleet(loaded)
    job = fleet.start_training("any")
    until(lambda: own.client.job(job.id).state == "running")
    own.children()["long"].kill()
    assert own.client.job(job.id).state != "succeeded"
    model = own.client.wait(job).result["model"]
    assert [one.id for one in fleet.models()] == [model]
    assert len(fleet.predictions()) == 25


def test_a_cancelled_training_leaves_no_model(own, loaded):
    fleet = own.client.fleet(loaded)
    before, job = len(fleet.models()), fleet.start_training("any")
    until(lambda: own.client.job(job.id).state == "running")
    own.client.cancel(job.id)
    with pytest.raises(RailcastError, match="cancelled"):
        own.client.wait(job)
    fleet.train("any", method="logistic")
    assert len(fleet.models()) == before + 1


def test_an_empty_message_file_does_not_end_the_worker(own):
    worker = own.children()["short"]
    (own.data / "broker" / "messages" / "0_left-by-a-crash.short.msg").touch()
    own.client.fleet("after").put()
    assert own.client.fleet("after").upload("logs", ROWS).stored == 20
    assert own.children()["short"] == worker


@pytest.mark.slow
def test_an_accepted_upload_outlasts_the_death_of_everything(own):
    own.client.fleet("crash").put()
    own.client.fleet("after").settle()
    # A worker that was frozen in the middle of a write would keep the database locked.
    worker = own.children()["short"]
    with closing(sqlite3.connect(own.data / "railcast.db", timeout=30, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        worker.suspend()
        until(lambda: worker.status() == psutil.STATUS_STOPPED)
    job = own.client.fleet("crash").start_upload("logs", ROWS)
    own.kill_everything()
    own.start()
    assert own.client.wait(job).result["stored"] == len(own.client.fleet("crash").records("logs")) == 20


def test_nothing_stays_behind_a_killed_launcher(own):
    children = list(own.children().values())
    own.process.kill()
    own.process.wait()
    until(lambda: not any(map(_runs, children)), 15)
    assert "not running" in own.run("fleets", "list").stderr


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_stop_lets_a_request_finish_and_ends_every_process(own):
    own.start()
    children = list(own.children().values())

    def slowly():
        yield b"train,code,start\n"
        until(lambda: any(own.data.glob("scratch/*/*/body")))
        own.process.terminate()
        time.sleep(3)
        yield b"9,A,2024-01-01\n"

    answer = own.http.post("/fleets/after/logs", content=slowly())
    assert (answer.status_code, own.process.wait(30)) == (202, 0)
    assert (len(children), list(filter(_runs, children))) == (7, [])
