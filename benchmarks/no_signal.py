"""The verdict on simulated fleets whose failures come at random."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measuring import fresh_product, upload_all_but_logs
from railcast.client import Railcast
from railcast.simulation import Scenario, simulate


def verdict_without_precursors(client: Railcast, seed: int, folder: Path) -> str:
    """The fleet still has noisy workshop days, and a code that fires on the failure day."""
    files = simulate(
        Scenario(seed=seed, precursors=False, single_log=True, telemetry=None), folder / str(seed)
    )
    fleet = client.fleet(f"random-{seed}")
    fleet.put(timezone=files.timezone)
    fleet.upload("logs", files.logs)
    upload_all_but_logs(fleet, files)
    name, definition = list(json.loads(files.failure_types.read_text()).items())[seed % 2]
    fleet.put_failure_type(name, **definition)
    return fleet.train(name).verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=300)
    first = parser.parse_args().first_seed
    with tempfile.TemporaryDirectory() as folder, fresh_product() as product:
        print(
            Counter(
                verdict_without_precursors(product.client, seed, Path(folder))
                for seed in range(first, first + 20)
            )
        )


if __name__ == "__main__":
    main()
