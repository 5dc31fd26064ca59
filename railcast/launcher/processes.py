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

from infra.logs import start_logging
from infra.settings import SERVICES, settings


def _end_with_parent() -> None:
    """The launcher holds this process's standard input open. If even it is killed, nothing stays behind."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def prepare_folder(*, alone: bool) -> None:
    """Migrate the database. If no other process can be using it, also clear up after a crash."""
    from infra.database import migrate

    settings().folder("files")
    migrate()
    if alone and settings().database_url is None:
        from infra.jobs.queue import recover_lost

        shutil.rmtree(settings().folder("scratch"))
        shutil.rmtree(settings().folder("broker"))
        recover_lost(all_running=True)


def _prepare(name: str, supervised: bool) -> None:
    start_logging(name)
    settings().secret()
    if supervised:
        _end_with_parent()
    else:
        prepare_folder(alone=False)


def serve(name: str, listener: socket.socket, *, supervised: bool) -> None:
    import uvicorn

    _prepare(name, supervised)
    config = uvicorn.Config(
        "gateway.app:app" if name == "gateway" else f"{name}_service.app:app",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([listener])


def work(lanes: Sequence[str], threads: int, *, supervised: bool) -> None:
    # Spinning OpenMP threads starve each other as soon as another process wants a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    _prepare(f"worker-{'-'.join(lanes)}", supervised)
    for service in SERVICES:
        import_module(f"{service}_service.tasks")
    import_module("infra.jobs.worker").work(lanes, threads)
