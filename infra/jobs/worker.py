"""A Celery worker that drains its lanes when woken, and keeps the jobs table in order with one tick."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import pyarrow as pa
from celery import signals
from celery.exceptions import SecurityWarning

from infra import store
from infra.database import now
from infra.errors import Problem
from infra.jobs import queue
from infra.jobs.broker import WAKE, celery, wake
from infra.jobs.run import HANDLERS, TICKS, WARM_UPS, Run, Superseded
from infra.jobs.table import JobRow
from infra.logs import log, request_id
from infra.settings import settings

OUTAGE_PATIENCE = timedelta(minutes=15)
_running: set[Run] = set()


def drain(lane: str) -> None:
    while job := queue.claim(lane):
        run = Run(job)
        request_id.set(job.request_id)
        _running.add(run)
        try:
            with suppress(Superseded):
                _attempt(run, job)
        finally:
            _running.discard(run)
            # Arrow would keep a large job's gigabyte for the next one.
            pa.default_memory_pool().release_unused()
        for waiting in queue.lanes_with_work():
            wake(waiting)


def _attempt(run: Run, job: JobRow) -> None:
    started = time.monotonic()
    try:
        HANDLERS[job.kind](run, job.arguments)
    except Superseded:
        raise
    except Problem as problem:
        _fail(run, problem)
    except Exception:
        # A cancelled job's files go at once, and its attempt may trip over that.
        with run.holding():
            log.exception("Job %d (%s) broke", job.id, job.kind)
        _fail(
            run,
            Problem(f"An internal error ended the job. The log has it under request {job.request_id}.", 500),
        )
    log.info("Job %d (%s) took %.2f s", job.id, job.kind, time.monotonic() - started)


def _fail(run: Run, problem: Problem) -> None:
    with run.holding() as (session, job):
        if problem.status == 503 and now() - job.created < OUTAGE_PATIENCE:
            queue.queue_again(job, after=timedelta(seconds=2))
        else:
            queue.end(session, job, "failed", problem)


def _tick() -> None:
    for run in list(_running):
        with suppress(Superseded), run.holding() as (_, job):
            queue.extend_lease(job)
    queue.recover_lost()
    for start_what_is_due in TICKS:
        start_what_is_due()
    for lane in queue.lanes_with_work():
        wake(lane)
    store.delete_discarded()


def _keep_ticking() -> None:
    while True:
        try:
            _tick()
        except Exception:
            log.exception("The tick failed, and will be tried again")
        time.sleep(min(2, settings().job_lease_seconds / 4))


def _hand_back_and_exit(*_: object) -> None:
    """Jobs are safe to repeat, so a stop need not wait for a training to end."""
    for run in list(_running):
        with suppress(Superseded), run.holding() as (_session, job):
            queue.queue_again(job)
    os._exit(0)


def _on_ready(**_: object) -> None:
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, _hand_back_and_exit)
    threading.Thread(target=_keep_ticking, daemon=True).start()


def _keep_our_logging(**_: object) -> None:
    """Celery sets up its own logging unless something listens to this signal."""


def work(lanes: Sequence[str], threads: int) -> None:
    # Celery's warning about root concerns pickled messages. Ours are JSON that names a lane.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app = celery()
    app.task(name=WAKE)(drain)
    signals.worker_ready.connect(_on_ready)
    signals.setup_logging.connect(_keep_our_logging)
    for prepare in WARM_UPS if "short" in lanes else ():
        threading.Thread(target=prepare, daemon=True).start()
    # Threads, because a forked child hangs once its parent has used a threaded engine.
    app.Worker(
        queues=list(lanes),
        pool="threads",
        concurrency=threads,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
