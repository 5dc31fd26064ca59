"""Every feature through each interface, on a small and a large simulated fleet, beside a script."""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.features import features
from benchmarks.measuring import Stopwatch, fresh_product, peak_memory
from benchmarks.scripts import Scripts
from railcast.simulation import Scenario, simulate
from railcast.simulation.fault_texts import draw_fault_texts
from tests.product import COMMAND, Product

INTERFACES = ("HTTP", "command", "client")


def timed(work: Callable[[], object]) -> float:
    with Stopwatch() as watch:
        work()
    return watch.seconds


def command(product: Product, *arguments: object) -> None:
    subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=product.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )


def inputs(folder: Path, seed: int, trains: int) -> Scripts:
    files = simulate(Scenario(seed=seed, trains=trains, single_log=True), folder / "files")
    apart = simulate(Scenario(seed=seed, trains=trains, telemetry=None), folder / "apart").logs
    shutil.make_archive(str(folder / "downloads"), "zip", apart[0].parent)
    rng, texts = np.random.default_rng(seed), {}
    for _ in range(max(trains // 20, 1)):
        texts |= dict(draw_fault_texts(rng))
    with (folder / "texts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *texts.items()])
    print(
        f"\n{trains} trains: {files.event_count:,} events (or {len(apart):,} downloads), "
        f"{files.reading_count:,} readings, {len(texts):,} texts\n"
    )
    return Scripts(files, folder / "texts.csv", folder)


def measure(product: Product, scripts: Scripts, label: str, only: str) -> None:
    """Each interface has its own fleet, so that none finds another's answer in a cache."""
    script_start = timed(lambda: subprocess.run([sys.executable, "-c", "import pandas"], check=True))
    names = [f"{label}-{one}" for one in INTERFACES]
    print("| | Script | HTTP | Command | Client | Largest process |\n|---|---|---|---|---|---|")
    for each in zip(*(features(product.client, product.http, name, scripts) for name in names), strict=True):
        by_http, by_command, by_client = each
        works = by_http.http, lambda one=by_command: command(product, *one.command), by_client.client
        script = by_http.script and timed(by_http.script)
        cells, peak = [by_http.name, f"{script:.3g} s" if script else "–"], 0
        for name, feature, work, start in zip(names, each, works, (0, script_start, 0), strict=True):
            feature.before()
            product.client.fleet(name).settle()
            with peak_memory(product) as peaks:
                seconds = timed(work)
            product.client.fleet(name).settle()
            cells.append(f"{seconds:.3g} s" + (f" ({(script + start) / seconds:.2g})" if script else ""))
            peak = max(peak, *peaks.values())
        print("|", " | ".join([*cells, f"{peak / 1000:.1f} GB"]), "|", flush=True)
        if by_http.name == only:
            break


def starts(folder: Path) -> None:
    """The script is a process that imports what one would need: FastAPI, DuckDB, pandas and scikit-learn."""
    imports = "import fastapi, uvicorn, duckdb, pandas, sklearn.ensemble"
    script = timed(lambda: subprocess.run([sys.executable, "-c", imports], check=True))
    product = Product(folder)
    start = timed(product.start)
    try:
        fleet, row = product.client.fleet("first"), [{"train": "1", "code": "A", "start": "2024-01-01"}]
        first = [timed(fleet.put), *(timed(lambda: fleet.upload("logs", row)) for _ in range(2))]
        memory = sum(one.memory_full_info().uss for one in product.children().values()) / 1e9
    finally:
        stop = timed(product.stop)
    print(
        f"\nStart {start:.1f} s (script {script:.1f} s), stop {stop:.1f} s; {memory:.1f} GB in all when idle"
    )
    print("The first request {:.2f} s; the first upload {:.2f} s, the second {:.2f} s".format(*first))
    print(f"A command's start {timed(lambda: command(product, '--version')):.2f} s")
    print(f"The demo {timed(lambda: command(product, 'demo', '--exit')):.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1301)
    parser.add_argument("--trains", type=int, nargs="*", default=[40, 400])
    parser.add_argument("--until", default="", help="Stop after the feature of this name.")
    options = parser.parse_args()
    print(
        "In brackets: how many times as fast as the script. Against a command, the script also has to start."
    )
    for trains in options.trains:
        with tempfile.TemporaryDirectory() as folder, fresh_product() as product:
            measure(product, inputs(Path(folder), options.seed + trains, trains), str(trains), options.until)
    if not options.until:
        with tempfile.TemporaryDirectory() as folder:
            starts(Path(folder))


if __name__ == "__main__":
    main()
