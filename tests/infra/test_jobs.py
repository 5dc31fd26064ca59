"""The jobs table's promises, on a real migrated database and without a worker."""

from datetime import timedelta
from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, delete

from infra.database import engine, migrate, now, reading, writing
from infra.errors import Problem
from infra.jobs import queue
from infra.jobs.queue import JobKind, NoArguments
from infra.jobs.run import Run, Superseded, handles
from infra.jobs.table import JobRow
from infra.jobs.worker import Worker
from infra.settings import SERVICES

IN_LINE = JobKind("test.in_line", NoArguments, line="first")
BEHIND = JobKind("test.behind", NoArguments, behind="first")


@pytest.fixture(autouse=True)
def empty_queue():
    migrate()
    with writing() as session:
        session.exec(delete(JobRow))


def add(kind, fleet="a"):
    with writing() as session:
        return queue.enqueue(session, kind, NoArguments(), fleet=fleet).id


def stored(job):
    with reading() as session:
        return session.get_one(JobRow, job)


def lose_worker(job):
    with writing() as session:
        session.get_one(JobRow, job).lease_until = now() - timedelta(seconds=1)
        queue.recover_lost(session)


def test_the_migrations_give_the_tables_that_the_code_declares():
    for module in (
        "gateway.app",
        "infra.jobs.worker",
        "model_service.long_tasks",
        *(f"{service}_service.tasks" for service in SERVICES),
    ):
        import_module(module)
    with engine().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_a_fleets_jobs_of_one_line_run_one_at_a_time_and_other_fleets_do_not_wait():
    first, second, behind, elsewhere = add(IN_LINE), add(IN_LINE), add(BEHIND), add(IN_LINE, "b")
    running = queue.claim("short")
    assert (running.id, queue.claim("short").id, queue.claim("short")) == (first, elsewhere, None)
    for expected in (second, behind):
        with Run(running).finish():
            pass
        running = queue.claim("short")
        assert running.id == expected


def test_only_the_latest_claim_of_a_job_can_commit():
    job = add(IN_LINE)
    slow = Run(queue.claim("short"))
    lose_worker(job)
    fresh = Run(queue.claim("short"))
    with pytest.raises(Superseded), slow.finish():
        pass
    with fresh.finish():
        pass
    assert stored(job).state == "succeeded"


def test_a_job_that_keeps_killing_its_worker_is_given_up():
    job = add(IN_LINE)
    while queue.claim("short"):
        lose_worker(job)
    assert (stored(job).state, stored(job).claims) == ("failed", 5)


def test_follow_ups_are_committed_with_the_result_or_not_at_all():
    add(IN_LINE)
    run = Run(queue.claim("short"))
    with pytest.raises(ZeroDivisionError), run.finish() as session:
        queue.announce(session, BEHIND, "b")
        raise ZeroDivisionError
    assert queue.claim("short") is None
    with run.finish() as session:
        queue.announce(session, BEHIND, "b")
        queue.announce(session, BEHIND, "b")
    assert (queue.claim("short").kind, queue.claim("short")) == (BEHIND.name, None)


@pytest.mark.parametrize(("status", "state"), [(422, "failed"), (503, "queued")])
def test_a_problem_fails_a_job_but_an_outage_only_delays_it(status, state):
    @handles(IN_LINE)
    def refuse(run, _):
        raise Problem("because", status)

    job = add(IN_LINE)
    Worker(["short"], 1).drain("short")
    assert stored(job).state == state
