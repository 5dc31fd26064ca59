"""What a second worker gains, each on a core of its own, and how many changes the database takes."""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Stopwatch, requests_per_second, upload_all_but_logs
from railcast.simulation import Scenario, simulate
from tests.cluster import Cluster
from tests.servers import Servers

LEAST_GAIN = 1.7


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Servers() as servers:
        studied = simulate(
            Scenario(seed=411, trains=25, single_log=True, telemetry=None), Path(folder) / "studied"
        )
        large = simulate(
            Scenario(seed=412, trains=300, single_log=True, telemetry=None), Path(folder) / "large"
        )
        cluster = Cluster(Path(folder), servers, copies=1, workers=0)
        for name, core in zip(("worker", "worker'"), sorted(os.sched_getaffinity(0)), strict=False):
            cluster.add(name, "worker", "--threads", 1, within=["taskset", "--cpu-list", core])
        with cluster:
            (fleet := cluster.client.fleet("studied")).put(timezone=studied.timezone)
            fleet.upload("logs", studied.logs)
            upload_all_but_logs(fleet, studied)
            fleet.put_failure_type("any", **json.loads(studied.failure_types.read_text())["train-protection"])
            fleet.run_study("prediction", "any", warning_days=[3, 5], window_days=[2], folds=2)
            seconds = {}
            for workers in (2, 1):
                with Stopwatch() as study:
                    fleet.run_study("prediction", "any")
                (other := cluster.client.fleet(str(workers))).put(timezone=large.timezone)
                with Stopwatch() as upload:
                    other.upload("logs", large.logs)
                seconds[workers] = study.seconds
                print(
                    f"{workers} workers: study {study.seconds:.1f} s, {large.event_count:,} events "
                    f"{upload.seconds:.1f} s"
                )
                if workers == 2:
                    cluster.members["worker'"].process.terminate()
                    cluster.members["worker'"].process.wait()
            changes = [(f"{cluster.url}/v1/keys", {"name": "any"})]
            print(f"{requests_per_second(changes, cluster.key):.0f} changes a second")
    print(f"Two workers finish the study {seconds[1] / seconds[2]:.2f} times as fast as one.")
    sys.exit(seconds[1] < LEAST_GAIN * seconds[2])


if __name__ == "__main__":
    main()
