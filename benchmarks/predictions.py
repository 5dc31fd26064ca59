"""The default model through the API on public data, beside two baselines in the same run."""

import argparse
import io
from pathlib import Path

import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks import baselines
from benchmarks.measuring import Stopwatch, fresh_product
from railcast.client import FleetClient, Railcast


def upload_azure(fleet: FleetClient, folder: Path) -> None:
    fleet.put()
    files = {
        "logs": "PdM_errors",
        "telemetry": "telemetry_daily",
        "workshop-orders": "PdM_maint",
        "failures": "PdM_failures",
        "trains": "PdM_machines",
    }
    for kind, name in files.items():
        fleet.start_upload(kind, folder / f"{name}.csv")
    fleet.put_failure_type("failure")


def upload_toronto(fleet: FleetClient, folder: Path) -> None:
    fleet.put(timezone="America/Toronto", train_pattern=r"[56]\d{3}")
    fleet.start_upload("logs", sorted(folder.glob("*data*.xlsx")))
    fleet.put_failure_type("failure", codes=["EU*"])


# The upload, the baselines' reader, the horizon, and two cuts. Choices are made on the earlier one alone.
TASKS = {
    "azure-100": (upload_azure, baselines.azure, 7, ["2015-06-30", "2015-08-31"]),
    "toronto-subway": (upload_toronto, baselines.toronto, 14, ["2020-12-31", "2021-12-31"]),
}


def downloaded_risks(client: Railcast, fleet: FleetClient, after: str) -> pd.DataFrame:
    client.connection.download(fleet.path("predictions"), saved := io.BytesIO(), **{"from": after})
    rows = pd.read_csv(
        io.BytesIO(saved.getvalue()),
        usecols=["train", "day", "risk"],
        dtype={"train": str},
        parse_dates=["day"],
    )
    return rows.pivot(index="day", columns="train", values="risk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds azure-100 and toronto-subway.")
    parser.add_argument(
        "--validation", action="store_true", help="Use the earlier cut, and no day of the test."
    )
    options = parser.parse_args()
    with fresh_product() as product:
        for name, (upload, read, horizon, cuts) in TASKS.items():
            until, fleet, risks, seconds = cuts[not options.validation], product.client.fleet(name), {}, {}
            with Stopwatch() as watch:
                upload(fleet, options.data / name)
                model = fleet.train("failure", horizon_days=horizon, train_until=until)
            risks["Railcast"], seconds["Railcast"] = (
                downloaded_risks(product.client, fleet, until),
                watch.seconds,
            )
            for baseline in (baselines.hand_built, baselines.techlok):
                with Stopwatch() as watch:
                    risks[baseline.__name__] = baseline(task := read(options.data / name), until)
                seconds[baseline.__name__] = watch.seconds
            labels = task.labels().dropna().loc[until:].iloc[1:]
            labels = (
                labels.loc[: pd.Timestamp(cuts[1]) - pd.Timedelta(days=horizon)]
                if options.validation
                else labels
            )
            print(f"{name}: base rate {labels.mean(axis=None):.3f}. {model.message}")
            for method, risk in risks.items():
                area = average_precision_score(
                    labels.to_numpy().ravel(), risk.reindex_like(labels).fillna(0).to_numpy().ravel()
                )
                print(
                    f"  {method}: PR-AUC {area:.4f}, {seconds[method]:.1f} s from files to predictions",
                    flush=True,
                )


if __name__ == "__main__":
    main()
