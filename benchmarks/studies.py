"""The papers' experiments through the gateway. The argument is the folder that holds `azure-1000`."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.chronicles import load_azure
from benchmarks.measuring import Stopwatch, fresh_product, upload_all_but_logs
from railcast.client import FleetClient
from railcast.simulation import Scenario, simulate

TYPE = "train-protection"
ALL_PAIRS = {"learners": ["ripper", "forest", "bayes"], "selectors": ["cfs", "relieff", "none"]}
SHOWN = {"warning_days", "window_days", "learner", "selector", "roc_auc", "pr_auc", "base_rate"}


def load_simulated(fleet: FleetClient, **scenario: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = simulate(Scenario(single_log=True, **scenario), folder)
        fleet.put(timezone=files.timezone)
        upload_all_but_logs(fleet, files)
        fleet.upload("logs", files.logs)
        if files.telemetry:
            fleet.upload("telemetry", files.telemetry)
        fleet.put_failure_type(TYPE, **json.loads(files.failure_types.read_text())[TYPE])


def main(data: Path) -> None:
    with fresh_product() as product:
        load_azure(azure := product.client.fleet("azure"), data / "azure-1000")
        with Stopwatch() as watch:
            study = azure.run_study(
                "logistic", "any", features=["errors", "attributes"], attributes=["model"], reduced=False
            )
        print(
            f"azure-1000: recall {study.best.recall:.2%} at {study.best.false_positive_rate:.4%} "
            f"false positives, {watch.seconds:.1f} s"
        )

        load_simulated(demo := product.client.fleet("demo"))
        for kind, settings in (
            ("prediction", {}),
            ("prediction", ALL_PAIRS | {"warning_days": [7], "window_days": [4]}),
            ("layover", {}),
            ("sampling", {}),
        ):
            with Stopwatch() as watch:
                study = demo.run_study(kind, TYPE, **settings)
            judged = sum(one.roc_auc is not None for one in demo.study_results(study.id))
            print(
                f"{kind}: {judged} results in {watch.seconds:.0f} s; the best "
                f"{study.best.model_dump(include=SHOWN)}",
                flush=True,
            )

        for differ in True, False:
            for seed in range(901, 905):
                fleet = product.client.fleet(f"calls-{differ}-{seed}")
                load_simulated(
                    fleet,
                    seed=seed,
                    trains=100,
                    events_per_day=10,
                    telemetry=None,
                    false_reports_differ=differ,
                )
                print(
                    f"False reports differ: {differ}.", fleet.train(TYPE, task="layover").message, flush=True
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
