"""A Celery worker that drains its lanes when woken, and keeps the jobs table in order with one tick."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from importlib import import_module

import pyarrow as pa
from sqlmodel import Session

from infra.database import now, writing
from infra.errors import Outage, Problem, outage_behind
from infra.jobs import presence, queue
from infra.jobs.broker import WAKE, celery, wake
from infra.jobs.run import HANDLERS, TICKS, WARM_UPS, Run, Superseded
from infra.jobs.table import JobRow
from infra.logs import log, request_id
from infra.settings import settings
from infra.upkeep.tidying import tidy

OUTAGE_PATIENCE = timedelta(days=3)
ALIVE_FILE = "worker-alive"
_LONGEST_PAUSE_SECONDS = 30
_MOST_PASSES = 3


class Worker:
    def __init__(self, lanes: Sequence[str], threads: int) -> None:
        # Each lane has its own threads, so that uploads never wait behind trainings.
        self._free = {lane: threading.Semaphore(threads) for lane in lanes}
        self._running: set[Run] = set()
        self._stopping = False
        self.loaded = threading.Event()

    def woken(self, lane: str, passes: int = 0) -> None:
        if not self.drain(lane) and passes < _MOST_PASSES and settings().broker_url:
            wake(lane, passes + 1)

    def drain(self, lane: str) -> bool:
        """Do the lane's jobs until none is ready. False if all its threads are busy."""
        if not self._free[lane].acquire(blocking=False):
            return False
        try:
            if lane == "long":
                self.loaded.wait()
            while not self._stopping and (job := queue.claim(lane)):
                self._do(job)
                for waiting in queue.lanes_with_work():
                    wake(waiting)
        except Outage as outage:
            log.warning(outage.detail)
        finally:
            self._free[lane].release()
        return True

    def _do(self, job: JobRow) -> None:
        request_id.set(job.request_id)
        self._running.add(run := Run(job))
        try:
            with suppress(Superseded):
                _attempt(run, job)
        finally:
            self._running.discard(run)
            # Young cycles may hold tables, and Arrow would keep a large job's gigabyte for the next one.
            gc.collect(1)
            pa.default_memory_pool().release_unused()

    def _own_jobs(self, session: Session) -> list[JobRow]:
        return [job for run in list(self._running) if (job := run.own_job(session))]

    def tick(self) -> None:
        with writing() as session:
            presence.report(session, [] if self._stopping else list(self._free))
            for job in self._own_jobs(session):
                queue.extend_lease(job)
            queue.recover_lost(session)
        (settings().data / ALIVE_FILE).touch()
        for start_what_is_due in TICKS:
            start_what_is_due()
        # Not by way of the broker, so that jobs go on while it is down.
        for lane in self._free.keys() & queue.lanes_with_work():
            _in_background(self.drain, lane)

    def stop(self) -> None:
        """Jobs are safe to repeat, so a stop need not wait for a training to end."""
        self._stopping = True
        with suppress(Outage), writing() as session:
            presence.report(session, [])
            for job in self._own_jobs(session):
                queue.queue_again(job)
        os._exit(0)


def _attempt(run: Run, job: JobRow) -> None:
    started = time.monotonic()
    try:
        HANDLERS[job.kind](run, job.arguments)
    except Superseded:
        raise
    except Exception as error:
        # A cancelled job's files go at once, and its attempt may trip over that. Then this raises
        # `Superseded`.
        with run.holding() as (session, held):
            problem = outage_behind(error) or error
            if not isinstance(problem, Problem):
                log.exception("Job %d (%s) broke", job.id, job.kind)
                problem = Problem(
                    f"An internal error ended the job. The log has it under request {job.request_id}.", 500
                )
            if problem.status == 503 and now() - job.created < OUTAGE_PATIENCE:
                queue.queue_again(held, after=timedelta(seconds=min(job.claims, _LONGEST_PAUSE_SECONDS)))
                held.step = f"waiting: {problem.detail.removesuffix(' Try again shortly.')}"
            else:
                queue.end(session, held, "failed", problem)
    log.info("Job %d (%s) took %.2f s", job.id, job.kind, time.monotonic() - started)


def _in_background(work: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _keep_doing(duty: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            duty()
        except Exception as error:
            if outage := outage_behind(error):
                log.warning(outage.detail)
            else:
                log.exception("A worker's %s failed, and will be tried again", duty.__name__)
        time.sleep(seconds)


def _finish_starting(worker: Worker, long_modules: Sequence[str]) -> None:
    """What is slow to load and not needed at once. A long job that comes earlier waits for it."""
    try:
        for module in long_modules:
            import_module(module)
    except Exception:
        log.exception("The worker cannot load its jobs")
        os._exit(1)
    worker.loaded.set()
    for prepare in WARM_UPS:
        prepare()


def work(lanes: Mapping[str, Sequence[str]], threads: int) -> None:
    """Each lane comes with the modules that handle its jobs."""
    worker, app = Worker(list(lanes), threads), celery()
    for module in lanes.get("short", ()):
        import_module(module)
    _in_background(_finish_starting, worker, lanes.get("long", ()))
    app.task(name=WAKE)(worker.woken)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: _in_background(worker.stop))
    _in_background(_keep_doing, worker.tick, min(2, settings().job_lease_seconds / 4))
    _in_background(_keep_doing, tidy, 5)
    # Threads, because a forked child hangs once its parent has used a threaded engine. One is spare, to pass
    # a message on while the others are busy.
    app.WorkController(
        queues=list(lanes),
        pool="threads",
        concurrency=len(lanes) * threads + 1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
