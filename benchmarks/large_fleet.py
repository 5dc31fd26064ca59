"""A fleet of Techlok's size through the gateway: upload, training, and one train's new day."""

import argparse
import json
import statistics
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.measuring import Stopwatch, fresh_product, peak_memory, upload_all_but_logs
from benchmarks.scripts import Scripts
from railcast.client import FleetClient
from railcast.simulation import Scenario, SimulatedFleet, simulate
from tests.product import Product


def new_days(fleet: FleetClient, train: str) -> tuple[float, float]:
    """The median seconds until one train's new day is stored, and until all that follows is up to date."""
    last = next(kind.last_day for kind in fleet.quality().coverage if kind.kind == "logs")
    stored, settled = [], []
    for ahead in range(1, 8):
        day = last + timedelta(days=ahead)
        rows = [{"train": train, "code": "8703", "start": f"{day} 10:{minute:02}"} for minute in range(60)]
        with Stopwatch() as whole:
            with Stopwatch() as upload:
                fleet.upload("logs", rows)
            fleet.settle()
        stored.append(upload.seconds)
        settled.append(whole.seconds)
    return statistics.median(stored), statistics.median(settled)


def measure(product: Product, files: SimulatedFleet, name: str, folder: Path, *, train: bool) -> None:
    fleet = product.client.fleet(name)
    fleet.put(timezone=files.timezone)
    with Stopwatch() as script:
        Scripts(files, files.fault_texts, folder).upload_logs()
    baseline = script.seconds
    with peak_memory(product) as peaks, Stopwatch() as upload:
        result = fleet.upload("logs", files.logs)
    assert result.stored == files.event_count, result
    print(
        f"{name}: {result.read:,} rows, {result.stored:,} events, {files.logs[0].stat().st_size / 1e9:.2f} GB"
    )
    print(f"  upload {upload.seconds:.1f} s, DuckDB {baseline:.1f} s, ratio {upload.seconds / baseline:.2f}")
    print(f"  largest process: {peaks.most_common(1)} MB")
    if train:
        upload_all_but_logs(fleet, files)
        kind, definition = next(iter(json.loads(files.failure_types.read_text()).items()))
        fleet.put_failure_type(kind, **definition)
        with peak_memory(product) as peaks, Stopwatch() as training:
            model = fleet.train(kind)
        print(f"  training {training.seconds:.1f} s, {model.features_considered:,} features considered")
        print(f"  largest process: {peaks.most_common(1)} MB. {model.message}")
    size = sum(file.stat().st_size for file in product.data.glob("files/*/*/*"))
    print(f"  the store now holds {size / 1e6:.0f} MB")
    stored, settled = new_days(fleet, "185-007")
    print(f"  one train's new day: stored in {stored:.3f} s, all up to date in {settled:.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--trains", type=int, nargs="+", default=[40, 400])
    parser.add_argument("--no-training", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, fresh_product() as product:
        for trains in options.trains:
            scenario = Scenario(
                seed=options.seed,
                trains=trains,
                days=730,
                events_per_day=72,
                codes=700,
                single_log=True,
                telemetry=None,
            )
            files = simulate(scenario, Path(folder) / str(trains))
            measure(product, files, f"{trains} trains", Path(folder), train=not options.no_training)


if __name__ == "__main__":
    main()
