"""What one process runs: a service or a worker. They are named, not imported, so each loads only its own."""

import os
import shutil
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from importlib import import_module

from infra.errors import Outage
from infra.logs import log, start_logging
from infra.settings import SERVICES, settings


def _end_with_parent() -> None:
    """The launcher holds this process's standard input open. If even it is killed, nothing stays behind."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def prepare_data(*, alone: bool) -> None:
    """Migrate. If no other process can be using the data, the jobs that a crash left need not wait either."""
    from infra.upkeep.identity import prepare

    prepare()
    if alone and settings().database_url is None:
        from infra.database import writing
        from infra.jobs import presence, queue

        shutil.rmtree(settings().folder("broker"))
        with writing() as session:
            queue.recover_lost(session, all_running=True)
            presence.forget_all(session)


def _prepare(name: str, supervised: bool) -> None:
    # Idle threads of these libraries spin, and starve the other processes of their cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    start_logging(name)
    settings().secret()
    for service in SERVICES:
        settings().copies_of(service)
    if supervised:
        _end_with_parent()
        return None
    while True:
        try:
            return prepare_data(alone=False)
        except Outage as outage:
            log.warning(outage.detail)
            time.sleep(1)


class _WithoutPandas:
    """Where it is installed, Arrow and DuckDB would load it during the first request, for nothing."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("This process does without pandas.", name=name)


def serve(name: str, listener: socket.socket, *, supervised: bool) -> None:
    _prepare(name, supervised)
    sys.meta_path.insert(0, _WithoutPandas())
    app = "gateway.app:app" if name == "gateway" else f"{name}_service.app:app"
    started = import_module("infra.web.server").serve(app, listener)
    # Unloading the libraries would take seconds, and a request that ran out of time may still hold a thread.
    os._exit(0 if started else 1)


def work(lanes: Sequence[str], threads: int, *, supervised: bool) -> None:
    _prepare(f"worker-{'-'.join(lanes)}", supervised)
    if "long" not in lanes:
        sys.meta_path.insert(0, _WithoutPandas())
    modules = {
        "short": [f"{service}_service.tasks" for service in SERVICES],
        "long": ["model_service.long_tasks", "text_service.long_tasks"],
    }
    import_module("infra.jobs.worker").work({lane: modules[lane] for lane in lanes}, threads)
