"""What the benchmarks share: a fresh installation, a stopwatch, and each process's peak memory."""

import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from railcast.client import FleetClient
from railcast.simulation import SimulatedFleet
from tests.product import Product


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
            for name, process in children.items():
                peaks[name] = max(peaks[name], process.memory_info().rss // 1_000_000)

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
