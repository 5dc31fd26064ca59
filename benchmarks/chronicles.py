"""Mining through the gateway with default settings. The argument is the folder that holds `azure-1000`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Stopwatch, fresh_product, peak_memory
from railcast.client import FleetClient
from tests.model_service.planting import load_planted, rank_of_planted
from tests.product import Product

SEEDS = range(801, 807)


def load_azure(fleet: FleetClient, folder: Path) -> None:
    fleet.put()
    fleet.upload("logs", folder / "errors.csv")
    fleet.upload("failures", folder / "failures.csv")
    fleet.upload("workshop-orders", folder / "maint.csv")
    fleet.upload("trains", folder / "machines.csv")
    fleet.put_failure_type("any")


def azure(product: Product, folder: Path) -> None:
    load_azure(fleet := product.client.fleet("azure"), folder)
    with Stopwatch() as mining:
        mined = fleet.chronicles("any").mine()
    print(f"azure-1000, in {mining.seconds:.1f} s: {mined.message}")
    for one in fleet.chronicles("any").all():
        print(f"  {one.text} (support {one.support}, precision {one.precision}, lift {one.lift})")


def planted(product: Product, name: str, **settings: object) -> None:
    fleet = product.client.fleet(name)
    with tempfile.TemporaryDirectory() as folder:
        load_planted(fleet, Path(folder), **settings)
    with peak_memory(product) as peaks, Stopwatch() as mining:
        mined = fleet.chronicles("any").mine()
    chronicles = fleet.chronicles("any").all()
    rank = rank_of_planted(chronicles)
    print(
        f"{settings}: {mined.predictive} offered, the planted one at place "
        f"{rank if rank is None else rank + 1}, in {mining.seconds:.1f} s and {peaks['long']} MB",
        ""
        if rank is None
        else chronicles[rank].evaluation.model_dump(
            include={"precision", "recall", "share_inside", "width_hours"}
        ),
        flush=True,
    )
    fleet.delete()


def main(data: Path) -> None:
    with fresh_product() as product:
        azure(product, data / "azure-1000")
        for seed in SEEDS:
            planted(product, f"planted-{seed}", seed=seed, timed=seed % 2 == 0)
            planted(product, f"nothing-{seed}", seed=seed, share=0)
        planted(product, "large", seed=SEEDS[0], trains=400)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
