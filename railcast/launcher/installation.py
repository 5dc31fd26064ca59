"""Everything on one machine: the five services and two workers, started, watched and stopped together."""

import errno
import fcntl
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx

from infra.errors import Problem
from infra.settings import SERVICES, settings
from railcast.nearby import KEY_FILE

_WORKERS = {"short": 4, "long": 2}
_START_SECONDS = 120


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Problem(
                f"Port {port} is in use. Stop what listens there, or pass another --port."
            ) from None
        raise Problem(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@dataclass
class _Child:
    name: str
    arguments: list[str]
    listener: socket.socket | None = None
    """The launcher keeps it open, so a restarted service has the same address and loses no waiting caller."""
    process: subprocess.Popen[bytes] | None = None
    started: float = 0


class Installation(ExitStack):
    def __init__(self, data: Path, host: str, port: int, environment: Mapping[str, str]) -> None:
        super().__init__()
        self.data, self._host, self._port = data.expanduser().resolve(), host, port
        self._environment = {**environment, "RAILCAST_DATA": str(self.data)}
        self._children: list[_Child] = []
        self.url = self.key = ""
        self.key_is_new = False

    def start(self) -> None:
        self._take_folder()
        gateway = self.enter_context(listen(self._host, self._port))
        prepared = subprocess.run(
            self._command(["migrate", "--supervised"]), env=self._environment, capture_output=True, text=True
        )
        if prepared.returncode:
            raise Problem(prepared.stderr.strip().removeprefix("Error: "))
        self.url, self.key = _address(gateway), self._admin_key()
        self._environment |= {
            "RAILCAST_API_KEY": self.key,
            "RAILCAST_INTERNAL_SECRET": secrets.token_urlsafe(32),
        }
        for name in SERVICES:
            listener = self.enter_context(listen("127.0.0.1", 0))
            self._environment[f"RAILCAST_{name.upper()}_URL"] = _address(listener)
            self._children.append(_Child(name, ["serve", name], listener))
        self._children.append(_Child("gateway", ["serve", "gateway"], gateway))
        self._children += [
            _Child(f"{lane} worker", ["worker", "--lane", lane, "--threads", str(n)])
            for lane, n in _WORKERS.items()
        ]
        self.callback(self._stop)
        for child in self._children:
            self._spawn(child)
        self._await_health()

    def _take_folder(self) -> None:
        try:
            self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = os.open(self.data, os.O_RDONLY)
            self.callback(os.close, self._lock)
        except OSError as error:
            raise Problem(f"Cannot use {self.data} as the data folder: {error.strerror}.") from None
        # The processes of a launcher that was just killed hold the lock for a moment longer.
        deadline = time.monotonic() + 4
        while True:
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise Problem(
                        f"The data folder {self.data} is in use by another Railcast. Stop it, or pass "
                        "another --data."
                    ) from None
                time.sleep(0.1)

    def _admin_key(self) -> str:
        if given := self._environment.get("RAILCAST_API_KEY", "").strip():
            return given
        path = self.data / KEY_FILE
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.write_text(f"rc_{secrets.token_urlsafe(32)}\n")
            self.key_is_new = True
        return path.read_text().strip()

    @staticmethod
    def _command(arguments: list[str]) -> list[str]:
        # -P keeps a user's own `infra` or `gateway` folder from being imported in place of ours.
        return [sys.executable, "-P", "-m", "railcast", *arguments]

    def _spawn(self, child: _Child) -> None:
        listening = [child.listener.fileno()] if child.listener else []
        child.process = subprocess.Popen(
            self._command([*child.arguments, "--supervised", *(f"--fd={one}" for one in listening)]),
            env=self._environment,
            stdin=subprocess.PIPE,
            pass_fds=[self._lock, *listening],
        )
        child.started = time.monotonic()

    def _await_health(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        with httpx.Client(trust_env=False, timeout=3) as http:
            while time.monotonic() < deadline:
                for child in self._children:
                    if child.process and child.process.poll() is not None:
                        raise Problem(f"The {child.name} process ended as it started; its log is above.")
                try:
                    if http.get(f"{self.url}/health").is_success:
                        return
                except httpx.TransportError:
                    pass
                time.sleep(0.05)
        raise Problem(f"The services did not become ready within {_START_SECONDS} seconds.")

    def supervise(self, say: Callable[[str], None]) -> None:
        """Until interrupted."""
        while True:
            time.sleep(0.1)
            for child in self._children:
                # One that dies as it starts is tried every two seconds, not in a tight loop.
                if (
                    child.process
                    and child.process.poll() is not None
                    and time.monotonic() - child.started > 2
                ):
                    say(
                        f"The {child.name} process ended with status {child.process.returncode}; "
                        "starting it again."
                    )
                    child.process.communicate()
                    self._spawn(child)

    def _stop(self) -> None:
        """The gateway first: the requests that it finishes still need the others."""
        _end([child.process for child in self._children if child.process and child.name == "gateway"])
        _end([child.process for child in self._children if child.process and child.name != "gateway"])


def _end(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + settings().stop_seconds + 2
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0.1))
        except subprocess.TimeoutExpired:
            process.kill()
        process.communicate()
