"""Each feature as it is asked for over HTTP, on the command line and through the Python client."""

import csv
import io
import json
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import pandas as pd

from benchmarks.scripts import Scripts
from railcast.client import Railcast

TYPE, TRAIN, SMALL_STUDY = "air-compressor", "185-001", {"warning_days": [3], "window_days": [5], "folds": 3}


class Feature(NamedTuple):
    name: str
    script: Callable[[], object] | None
    http: Callable[[], object]
    command: list[object]
    client: Callable[[], object]
    before: Callable[[], object] = lambda: None
    """What it needs. That is not timed."""


def features(client: Railcast, http: httpx.Client, name: str, scripts: Scripts) -> list[Feature]:
    """On a fleet and a classifier of this name, each building on those before it."""
    files, fleet, classifier = scripts.files, client.fleet(name), client.classifier(name)
    at, typed, text = fleet.path(), fleet.path("failure-types", TYPE), classifier.path
    other = client.fleet(f"{name}-downloads")
    with scripts.texts.open(encoding="utf-8") as lines:
        texts = [row["text"] for row in islice(csv.DictReader(lines), 1000)]

    def get(path: str, accept: str = "application/json", **query: Any) -> bytes:
        return http.get(path, params=query, headers={"accept": accept}).raise_for_status().content

    def pages(path: str, **query: Any) -> None:
        while cursor := json.loads(get(path, limit=10_000, **query))["next"]:
            query["cursor"] = cursor

    def post(path: str, body: object, method: str = "POST") -> Any:
        if isinstance(body, Path):
            with body.open("rb") as file:
                return (
                    http.post(path, content=iter(lambda: file.read(1 << 20), b"")).raise_for_status().json()
                )
        return http.request(method, path, json=body).raise_for_status().json()

    def finish(job: int) -> Any:
        while (found := json.loads(get(f"/jobs/{job}", wait=30)))["state"] != "succeeded":
            assert found["state"] in ("queued", "running"), found
        return found["result"]

    def run(path: str, body: object) -> Any:
        return finish(post(path, body)["id"])

    def papers() -> None:
        for kind, file in (
            ("codes", files.codes),
            ("reports", files.reports),
            ("workshop-orders", files.workshop_orders),
        ):
            fleet.upload(kind, file)
        fleet.put_failure_type(TYPE, **json.loads(files.failure_types.read_text())[TYPE])

    return [
        Feature(
            "Upload logs",
            scripts.upload_logs,
            lambda: run(f"{at}/logs", files.logs[0]),
            ["upload", name, "logs", files.logs[0]],
            lambda: fleet.upload("logs", files.logs[0]),
            lambda: fleet.put(timezone=files.timezone),
        ),
        Feature(
            "The same logs again",
            scripts.upload_again,
            lambda: run(f"{at}/logs", files.logs[0]),
            ["upload", name, "logs", files.logs[0]],
            lambda: fleet.upload("logs", files.logs[0]),
        ),
        Feature(
            "A zip of downloads",
            scripts.upload_downloads,
            lambda: run(other.path("logs"), scripts.downloads),
            ["upload", other.name, "logs", scripts.downloads],
            lambda: other.upload("logs", scripts.downloads),
            lambda: other.put(timezone=files.timezone),
        ),
        Feature(
            "All logs as CSV",
            scripts.export_logs,
            lambda: get(f"{at}/logs", "text/csv"),
            ["records", name, "logs", "--csv"],
            lambda: client.connection.download(f"{at}/logs", io.BytesIO()),
        ),
        Feature(
            "10,000 events of a train",
            scripts.one_trains_logs,
            lambda: get(f"{at}/logs", train=TRAIN, limit=10_000),
            ["records", name, "logs", "--train", TRAIN, "--limit", 10_000, "--json"],
            lambda: fleet.records("logs", train=TRAIN, limit=10_000),
        ),
        Feature(
            "Quality report", scripts.quality, lambda: get(f"{at}/quality"), ["quality", name], fleet.quality
        ),
        Feature(
            "Ground truth",
            scripts.ground_truth,
            lambda: get(f"{typed}/ground-truth", limit=10_000),
            ["ground-truth", name, TYPE, "--json"],
            lambda: fleet.ground_truth(TYPE),
            papers,
        ),
        Feature(
            "Train and score",
            scripts.train,
            lambda: run(f"{at}/models", {"failure_type": TYPE}),
            ["train", name, TYPE],
            lambda: fleet.train(TYPE),
        ),
        Feature(
            "Latest risks",
            scripts.latest_risks,
            lambda: get(f"{at}/predictions"),
            ["predictions", name],
            fleet.predictions,
        ),
        Feature(
            "All risks, with reasons",
            scripts.all_risks,
            lambda: get(f"{at}/predictions", "text/csv", **{"from": "2000-01-01"}),
            ["predictions", name, "--from", "2000-01-01", "--csv"],
            lambda: pd.read_parquet(fleet.parquet("predictions", first="2000-01-01")),
        ),
        Feature(
            "The same as JSON or objects",
            scripts.all_risks,
            lambda: pages(f"{at}/predictions", **{"from": "2000-01-01"}),
            ["predictions", name, "--from", "2000-01-01", "--json"],
            lambda: fleet.predictions(first="2000-01-01"),
        ),
        Feature(
            "All risks alone",
            scripts.all_risks,
            lambda: get(f"{at}/risks"),
            ["api", "GET", f"{at}/risks"],
            lambda: pd.DataFrame(fleet.risk_table()),
        ),
        Feature(
            "Mine chronicles",
            None,
            lambda: run(f"{typed}/chronicles", {}),
            ["chronicles", "mine", name, TYPE],
            fleet.chronicles(TYPE).mine,
        ),
        Feature(
            "Layover advice",
            None,
            lambda: post(f"{typed}/layover-advice", {"train": TRAIN, "time": "2024-03-01"}),
            ["advice", name, TYPE, TRAIN, "2024-03-01"],
            lambda: fleet.layover_advice(TYPE, TRAIN, "2024-03-01"),
            lambda: fleet.train(TYPE, task="layover"),
        ),
        Feature(
            "A study of one cell",
            None,
            lambda: run(f"{at}/studies", {"kind": "prediction", "failure_type": TYPE, **SMALL_STUDY}),
            [
                "studies",
                "run",
                name,
                "prediction",
                TYPE,
                "--set=warning_days=3",
                "--set=window_days=5",
                "--set=folds=3",
            ],
            lambda: fleet.run_study("prediction", TYPE, **SMALL_STUDY),
        ),
        Feature(
            "Upload readings",
            scripts.upload_readings,
            lambda: run(f"{at}/telemetry", files.telemetry),
            ["upload", name, "telemetry", files.telemetry],
            lambda: fleet.upload("telemetry", files.telemetry),
        ),
        Feature(
            "Start a monitor",
            scripts.monitor,
            lambda: finish(post(f"{at}/monitors/air", {"variables": ["tank_pressure"]}, "PUT")["job"]),
            ["monitors", "set", name, "air", "tank_pressure"],
            lambda: fleet.monitor("air").put(["tank_pressure"]),
        ),
        Feature(
            "1,000 outliers",
            scripts.outliers,
            lambda: get(f"{at}/monitors/air/outliers"),
            ["monitors", "outliers", name, "air", "--limit", 1000, "--json"],
            lambda: fleet.monitor("air").outliers(limit=1000),
        ),
        Feature(
            "1,000 alerts",
            None,
            lambda: get(f"{at}/alerts"),
            ["alerts", "list", name, "--limit", 1000, "--json"],
            lambda: fleet.alerts(limit=1000),
        ),
        Feature(
            "Train a classifier",
            scripts.train_text,
            lambda: run(f"{text}/train", scripts.texts),
            ["classifiers", "train", name, scripts.texts],
            lambda: classifier.train(scripts.texts),
        ),
        Feature(
            "Classify up to 1,000 texts",
            scripts.classify,
            lambda: post(f"{text}/classify", {"texts": texts}),
            ["classify", name, "--json", *texts],
            lambda: classifier.classify(texts),
        ),
        Feature(
            "Label a file",
            scripts.label_file,
            lambda: get(f"{text}/files/{run(f'{text}/files', scripts.texts)['file']}", format="csv"),
            ["classifiers", "label-file", name, scripts.texts, "--output", scripts.folder / "out.csv"],
            lambda: classifier.classify_file(scripts.texts, scripts.folder / "out.csv"),
        ),
    ]
