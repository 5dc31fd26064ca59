"""Monitors through the gateway: SKAB, the simulator's compressor leak, and the cost to an upload.

The argument is the folder that holds `skab`.
"""

import csv
import json
import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.measuring import Stopwatch, fresh_product, peak_memory, upload_all_but_logs
from railcast.simulation import Scenario, simulate
from tests.product import Product

REFERENCE = 400
LABELS = ["anomaly", "changepoint"]


def skab(product: Product, folder: Path) -> None:
    (fleet := product.client.fleet("skab")).put()
    runs = {f"{file.parent.name}/{file.stem}": file for file in sorted(folder.glob("*/*.csv"))}
    fleet.upload("telemetry", list(runs.values()), train_from="filename", ignore=LABELS)
    monitor = fleet.monitor("pump")
    monitor.put([one.name for one in fleet.variables()], reference=REFERENCE)
    alarms = {
        (one.train, datetime.fromisoformat(one.time).replace(tzinfo=None)) for one in monitor.outliers()
    }
    counts = {name: Counter[tuple[bool, bool]]() for name in ("all", "valve1", "the others")}
    for train, file in runs.items():
        with file.open() as lines:
            for row in list(csv.DictReader(lines, delimiter=";"))[REFERENCE:]:
                cell = float(row["anomaly"]) > 0, (train, datetime.fromisoformat(row["datetime"])) in alarms
                for name in ("all", "valve1" if train.startswith("valve1") else "the others"):
                    counts[name][cell] += 1
    for name, cells in counts.items():
        hits, missed, false = cells[True, True], cells[True, False], cells[False, True]
        print(
            f"SKAB, {name}: F1 {2 * hits / (2 * hits + missed + false):.3f} at "
            f"{false / (false + cells[False, False]):.1%} false alarms"
        )
    print("  references flagged:", *(one.train for one in monitor.trains() if one.reference_suspect))


def leak(product: Product, folder: Path, seed: int = 701) -> None:
    files = simulate(Scenario(seed=seed), folder)
    (fleet := product.client.fleet("leak")).put(timezone=files.timezone)
    upload_all_but_logs(fleet, files)
    fleet.upload("logs", files.logs)
    fleet.upload("telemetry", files.telemetry)
    name, definition = next(
        one for one in json.loads(files.failure_types.read_text()).items() if "compr" in one[0]
    )
    fleet.put_failure_type(name, **definition)
    monitor = fleet.monitor("air")
    monitor.put(["tank_pressure"])
    gate = monitor.propose_gate().proposals[0].gate
    print("The proposed gate:", gate.model_dump_json(exclude_none=True))
    both = ["tank_pressure", "compressor_temperature"]
    variants = {
        "threshold, below 8.3 bar": {"method": "threshold", "below": 8.3},
        "raw MCOD": {"method": "mcod"},
        "MCOD, with the temperature": {"method": "mcod", "variables": both},
        "gated MCOD": {"method": "mcod", "gate": gate},
        "raw auto": {},
        "gated auto": {"gate": gate},
    }
    with Stopwatch() as backtest:
        result = monitor.backtest(failure_type=name, lead_days=14, variants=list(variants.values()))
    for title, row in zip(variants, result.rows, strict=True):
        print(
            f"  {title}: {row.alerts} alerts on {row.days_with_alerts} days; caught {row.failures_caught} of "
            f"{row.failures}, {row.median_lead_hours} hours ahead; {row.false_positive_days} "
            "false-positive days"
        )
    print(f"  {files.reading_count:,} readings, back-tested in {backtest.seconds:.1f} s")


def upload_rate(product: Product, folder: Path, size: int) -> None:
    rng, names = np.random.default_rng(size), ["a", "b", "c"]
    columns = {
        "train": np.arange(size) % 10,
        "time": pa.array(1_700_000_000 + np.arange(size) // 10, pa.timestamp("s")),
        **{name: rng.normal(50, 2, size).round(2) for name in names},
    }
    pyarrow.csv.write_csv(pa.table(columns), file := folder / "readings.csv")
    seconds = {}
    for method in None, "auto", "mcod":
        (fleet := product.client.fleet(f"rate-{size}-{method}")).put()
        if method:
            fleet.monitor("m").put(names, method=method)
        with peak_memory(product) as peaks, Stopwatch() as whole:
            fleet.upload("telemetry", file)
            fleet.settle()
        singles = []
        for step in range(7):
            with Stopwatch() as single:
                fleet.upload(
                    "telemetry",
                    [{"train": "0", "time": f"2023-11-29 10:00:0{step}", **dict.fromkeys(names, 50)}],
                )
                fleet.settle()
            singles.append(single.seconds)
        seconds[method] = whole.seconds, median(singles)
        shares = [plain / own for plain, own in zip(seconds[None], seconds[method], strict=True)]
        print(
            f"{size:,} readings, monitor {method}: {size / whole.seconds:,.0f} a second ({shares[0]:.2f} of "
            f"none), {peaks['short']} MB; one more takes {median(singles):.2f} s ({shares[1]:.2f})",
            flush=True,
        )


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, fresh_product() as product:
        skab(product, data / "skab")
        leak(product, Path(scratch) / "fleet")
        for size in 500_000, 5_000_000:
            upload_rate(product, Path(scratch), size)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
