"""Serving an app with uvicorn."""

import socket
from types import FrameType

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from infra.errors import Problem
from infra.settings import settings
from infra.web.app import PROBLEM_JSON, stopping


class _Protocol(HttpToolsProtocol):
    def send_400_response(self, msg: str) -> None:
        cause = "This is not valid HTTP. Percent-encode the address, and keep it under 64 kB."
        body = Problem(cause, 400).document().model_dump_json()
        headers = f"content-type: {PROBLEM_JSON}\r\ncontent-length: {len(body)}\r\nconnection: close"
        self.transport.write(f"HTTP/1.1 400 Bad Request\r\n{headers}\r\n\r\n{body}".encode())
        self.transport.close()


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Ctrl-C reaches this process and the launcher, and uvicorn would cut the requests short at a second
        # signal.
        stopping.set()
        self.should_exit = True


def serve(app: str, listener: socket.socket) -> bool:
    """Until a signal. False if the app did not start."""
    config = uvicorn.Config(
        app,
        http=_Protocol,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=settings().stop_seconds,
    )
    (server := _Server(config)).run([listener])
    return server.started
