"""The ground truth against the simulator's hidden truth, and its time as the records grow."""

import argparse
import csv
import json
import random
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from benchmarks.measuring import Stopwatch, fresh_product
from railcast.client import Railcast
from railcast.simulation import Scenario, simulate


def score_fleet(client: Railcast, scenario: Scenario, folder: Path) -> Counter[tuple[str, str]]:
    """A true case is found if the product has a case of its train and kind on its very day."""
    files = simulate(scenario, folder / str(scenario.seed))
    with files.truth_cases.open() as file:
        truth = [case for case in csv.DictReader(file) if case["visit_after_last_day"] == "0"]
    sources = {"reports": files.reports, "workshop-orders": files.workshop_orders, "logs": files.logs}
    views = {
        "all": ["reports", "workshop-orders"],
        "diagnostics": ["logs"],
        "orders": ["workshop-orders"],
        "reports": ["reports"],
    }
    scores: Counter[tuple[str, str]] = Counter()
    for view, kinds in views.items():
        fleet = client.fleet(f"{view}-{scenario.seed}")
        fleet.put(timezone=files.timezone)
        for kind in kinds:
            fleet.upload(kind, sources[kind])
        for name, definition in json.loads(files.failure_types.read_text()).items():
            codes = json.loads(files.truth_malfunction_codes.read_text())[name]
            fleet.put_failure_type(name, **({"codes": codes} if view == "diagnostics" else definition))
            found = {(case.train, str(case.day), case.kind) for case in fleet.ground_truth(name)}
            own = {
                (case["train"], case["day"], case["kind"]): case
                for case in truth
                if case["failure_type"] == name
            }
            failures, claimed = ({key for key in keys if key[2] == "failure"} for keys in (own, found))
            scores.update(
                {
                    (view, "cases"): len(failures),
                    (view, "found"): len(failures & found),
                    (view, "claimed"): len(claimed),
                }
            )
            for key, case in own.items() if view == "all" else ():
                group = (
                    "wrong date" if case["wrong_date"] == "1" else "typo" if case["typo"] == "1" else "clean"
                )
                scores.update({(group, "cases"): 1, (group, "found"): key in found})
    return scores


def reconciling_seconds(client: Railcast, records: int, trains: int) -> float:
    fleet, chance, first = client.fleet(f"{records}-{trains}"), random.Random(records), date(1990, 1, 1)
    fleet.put()
    reports, orders = [], []
    for number in range(records // 2):
        train, day = str(number % trains), first + timedelta(days=chance.randrange(13_000))
        reports.append(
            {
                "id": number,
                "train": train,
                "time": day,
                "text": f"LZB gestört bei km {chance.randrange(9999)}",
            }
        )
        start, kind = (
            day + timedelta(days=chance.randrange(30)),
            chance.choice(["corrective", "o.B.", "PM09"]),
        )
        orders.append({"id": number, "train": train, "start": start, "text": "LZB getauscht", "type": kind})
    fleet.upload("reports", reports)
    fleet.upload("workshop-orders", orders)
    fleet.put_failure_type("lzb", keywords=["LZB", "Linienzugbeeinflussung"])
    with Stopwatch() as watch:
        fleet.ground_truth("lzb", limit=1)
    return watch.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[201, 202, 203])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, fresh_product() as product:
        scores: Counter[tuple[str, str]] = Counter()
        for seed in options.seeds:
            scenario = Scenario(
                seed=seed, trains=150, days=730, events_per_day=10, single_log=True, telemetry=None
            )
            scores += score_fleet(product.client, scenario, Path(folder))
        for group in ("clean", "typo", "wrong date", "all", "diagnostics", "orders", "reports"):
            found, cases, claimed = (scores[group, count] for count in ("found", "cases", "claimed"))
            print(
                f"{group}: {found} of {cases} ({found / cases:.1%})"
                + (f"; right: {found / claimed:.1%} of {claimed}" if claimed else "")
            )
        for trains in (400, 1):
            times = {
                records: round(reconciling_seconds(product.client, records, trains), 2)
                for records in (10_000, 100_000, 200_000)
            }
            print(f"{trains} trains, seconds by records: {times}")


if __name__ == "__main__":
    main()
