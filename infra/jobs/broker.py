"""Celery's part: a message that names a lane wakes one of its workers. A lost one costs only a tick."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from queue import Empty
from threading import Semaphore
from typing import Any

from celery import Celery
from kombu.exceptions import KombuError
from kombu.transport import filesystem

from infra.logs import log
from infra.settings import settings

WAKE = "railcast.wake"
_sender, _room = ThreadPoolExecutor(1), Semaphore(32)


class _Channel(filesystem.Channel):  # type: ignore[misc]
    def _get(self, queue: str) -> Any:
        try:
            return super()._get(queue)
        except ValueError:
            # A message file that a crash left empty, or that is still being written, would end the worker.
            raise Empty from None


class FolderTransport(filesystem.Transport):  # type: ignore[misc]
    Channel = _Channel


@cache
def celery() -> Celery:
    app = Celery("railcast", set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_enable_remote_control=False,
        # Outside its event loop Celery acknowledges only every two seconds, which a prefetch limit would
        # wait for.
        worker_prefetch_multiplier=0,
    )
    if url := settings().broker_url:
        options = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
        app.conf.update(broker_url=url.get_secret_value(), broker_transport_options=options)
    else:
        messages = str(settings().folder("broker/messages"))
        options_here = {
            "data_folder_in": messages,
            "data_folder_out": messages,
            "control_folder": str(settings().folder("broker/control")),
            "polling_interval": 0.02,
        }
        app.conf.update(
            broker_url="filesystem://localhost",
            broker_transport=f"{__name__}:FolderTransport",
            broker_transport_options=options_here,
        )
    return app


def wake(lane: str, passes: int = 0) -> None:
    """In the background, so that no caller waits for a broker that is down."""
    if _room.acquire(blocking=False):
        _sender.submit(_send, lane, passes)


def _send(lane: str, passes: int) -> None:
    try:
        celery().send_task(WAKE, args=[lane, passes], queue=lane)
    except (KombuError, OSError) as error:
        log.warning("The broker took no message (%s); the job waits for the next tick.", type(error).__name__)
    finally:
        _room.release()


def answers() -> bool:
    try:
        with celery().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except (KombuError, OSError):
        return False
    return True
