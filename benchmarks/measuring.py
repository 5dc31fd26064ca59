"""What the benchmarks share: a fresh installation, a stopwatch, and each process's peak memory."""

import asyncio
import itertools
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import uvloop

from railcast.client import FleetClient
from railcast.simulation import SimulatedFleet
from tests.product import Product, until


@contextmanager
def fresh_product() -> Iterator[Product]:
    with tempfile.TemporaryDirectory() as folder, Product(Path(folder)) as product:
        # The workers go on importing for a moment after the gateway is ready.
        (warm := product.client.fleet("warm")).put()
        warm.upload("logs", [{"train": "1", "code": "A", "start": "2024-01-01"}])
        warm.put_failure_type("any")
        warm.train("any")
        yield product


class Stopwatch:
    def __enter__(self) -> "Stopwatch":
        self._started = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._started


@contextmanager
def peak_memory(product: Product) -> Iterator[Counter[str]]:
    """Each process's greatest resident size in MB, sampled."""
    peaks, done, children = Counter[str](), threading.Event(), product.children()

    def watch() -> None:
        while not done.wait(0.1):
            look()

    def look() -> None:
        for name, process in children.items():
            peaks[name] = max(peaks[name], process.memory_info().rss // 1_000_000)

    look()
    threading.Thread(target=watch).start()
    try:
        yield peaks
    finally:
        done.set()


def upload_all_but_logs(fleet: FleetClient, files: SimulatedFleet) -> None:
    fleet.upload("trains", files.trains)
    fleet.upload("codes", files.codes)
    fleet.upload("reports", files.reports)
    fleet.upload("workshop-orders", files.workshop_orders)


@contextmanager
def serving(app: str, **environment: str) -> Iterator[str]:
    """A one-file FastAPI app in a process of its own, and its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", app, "--port", str(port), "--log-level", "error"]
    with subprocess.Popen(command, env=os.environ | environment) as server:
        try:
            until(lambda: _listens(port), 300)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def requests_per_second(
    requests: Sequence[tuple[str, object]], key: str = "", *, connections: int = 16, seconds: float = 3
) -> float:
    """Each request is an address and, for a POST, its JSON. They are sent round and round."""

    async def load() -> float:
        waiting, done, began = itertools.cycle(requests), itertools.count(), time.perf_counter()

        async def send(session: aiohttp.ClientSession) -> None:
            while time.perf_counter() - began < seconds:
                url, body = next(waiting)
                async with session.request("GET" if body is None else "POST", url, json=body) as answer:
                    await answer.read()
                next(done)

        async with aiohttp.ClientSession(
            headers={"authorization": f"Bearer {key}"}, raise_for_status=True
        ) as session:
            await asyncio.gather(*(send(session) for _ in range(connections)))
        return next(done) / (time.perf_counter() - began)

    return uvloop.run(load())
