"""How long the fleet's and a train's page take in headless Chromium, until nothing is loading."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measuring import Stopwatch, fresh_product, upload_all_but_logs
from railcast.simulation import Scenario, simulate
from tests.gateway.browsing import Visit, chromium

READINGS = 1_000_000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, fresh_product() as product, chromium() as browser:
        for trains in (40, 400):
            scenario = Scenario(seed=311, trains=trains, days=730, single_log=True, telemetry=None)
            files = simulate(scenario, Path(folder) / str(trains))
            (fleet := product.client.fleet(str(trains))).put(timezone=files.timezone)
            fleet.upload("logs", files.logs)
            upload_all_but_logs(fleet, files)
            sensor = {
                "time": np.datetime64("2023-01-02T00:00:00") + np.arange(READINGS) * np.timedelta64(60, "s"),
                "bar": np.random.default_rng(1).normal(9, 0.2, READINGS),
            }
            pq.write_table(pa.table(sensor), Path(folder) / "sensor.parquet")
            fleet.upload("telemetry", Path(folder) / "sensor.parquet", set="train:185-001", timezone="UTC")
            fleet.monitor("air").put(["bar"])
            for name, definition in json.loads(files.failure_types.read_text()).items():
                fleet.put_failure_type(name, **definition)
                fleet.train(name)
            fleet.settle()
            visit = Visit(browser, product.url, product.key)
            visit.settled()
            for page, query in 2 * [("fleet", {}), ("train", {"train": "185-001"})]:
                with Stopwatch() as watch:
                    visit.open(page, fleet=fleet.name, **query).locator(".chart .main-svg").first.wait_for()
                    visit.settled()
                print(f"{trains} trains, {page} page: {watch.seconds:.2f} s", flush=True)
            assert f"Readings: {READINGS:,}" in visit.page.inner_text("main") and not visit.errors


if __name__ == "__main__":
    main()
