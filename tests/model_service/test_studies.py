import csv
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from railcast.client import RailcastError
from railcast.simulation import Scenario, simulate
from tests.product import Product, until

SMALL = {"warning_days": [3, 7], "window_days": [2, 4], "folds": 3}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    scenario = Scenario(
        seed=31, trains=15, days=400, events_per_day=10, codes=40, failure_rate=2, telemetry=None
    )
    return simulate(scenario, tmp_path_factory.mktemp("studied"))


def load(fleet, files):
    fleet.put(timezone=files.timezone)
    for kind, source in {
        "logs": files.logs,
        "reports": files.reports,
        "workshop-orders": files.workshop_orders,
    }.items():
        fleet.upload(kind, source)
    fleet.put_failure_type("tp", **json.loads(files.failure_types.read_text())["train-protection"])
    return fleet


@pytest.fixture(scope="module")
def studied(new_fleet, files):
    return load(new_fleet(), files)


def test_a_grid_ends_in_a_ranked_table_whose_servable_result_becomes_the_model(studied, http):
    study = studied.run_study("prediction", "tp", learners=["forest", "bayes", "logistic"], **SMALL)
    results = studied.study_results(study.id)
    assert (study.state, study.cells_done, len(results)) == ("succeeded", study.cells, 10)
    assert [one.pr_auc for one in results] == sorted((one.pr_auc for one in results), reverse=True)
    table = http.get(studied.path("studies", study.id, "results"), headers={"accept": "text/csv"}).text
    assert [row["rank"] for row in csv.DictReader(table.splitlines())] == [str(one.rank) for one in results]

    forest = next(one for one in results if one.learner == "forest")
    model = studied.activate_result(study.id, forest.rank)
    assert (model.active, model.method, model.horizon_days) == (True, "forest", forest.warning_days)
    with pytest.raises(RailcastError, match="cannot be served"):
        studied.activate_result(study.id, next(one.rank for one in results if one.learner == "bayes"))


def test_the_sampling_study_says_that_it_does_not_estimate_daily_use(studied):
    study = studied.run_study(
        "sampling", "tp", window_days=[2], repeats=2, buffer_days=20, learners=["bayes"], selectors=["cfs"]
    )
    assert (study.ranked_by, study.best.base_rate) == ("roc_auc", 0.5)
    assert any("daily use" in note for note in study.notes)
    assert 0.2 < studied.run_study("layover", "tp", window_days=[2], folds=3).best.base_rate < 0.6


def test_a_cancelled_study_keeps_the_cells_that_are_done(studied, client):
    job = studied.start_study("prediction", "tp")
    until(lambda: studied.study(job.id).cells_done)
    running = client.job(job.id)
    assert (running.state, running.progress > 0.1) == ("running", True)
    assert client.cancel(job.id).state == "cancelled"
    study = studied.study(job.id)
    assert study.state == "cancelled"
    assert 0 < len(studied.study_results(job.id)) == study.cells_done < 30
    studied.delete_study(job.id)
    assert job.id not in [one.id for one in studied.studies()]


@pytest.mark.slow
def test_a_study_resumes_after_a_crash_without_making_its_features_again(studied, files, tmp_path):
    settings = SMALL | {"warning_days": [2, 3, 5, 7]}
    product = Product(tmp_path).start()
    try:
        fleet = load(product.client.fleet("f"), files)
        job = fleet.start_study("prediction", "tp", **settings)
        until(lambda: fleet.study(job.id).cells_done)
    finally:
        product.kill_everything()
    shared = set((product.data / "files" / "studies").rglob("*.*"))
    with product:
        assert product.client.job(job.id).state == "running"
        product.client.wait(job)
        results = product.client.fleet("f").study_results(job.id)
        assert set((product.data / "files" / "studies").rglob("*.*")) <= shared
    assert results == studied.study_results(studied.run_study("prediction", "tp", **settings).id)


def test_the_logistic_study_finds_an_error_that_comes_24_hours_before(new_fleet):
    fleet, rng, start = new_fleet(), np.random.default_rng(0), datetime(2024, 1, 1, tzinfo=UTC)

    def hours(count):
        return [
            (str(rng.integers(40)), start + timedelta(hours=int(rng.integers(30, 4000))))
            for _ in range(count)
        ]

    failures = hours(300)
    logs = [{"train": train, "code": "E1", "start": time - timedelta(hours=24)} for train, time in failures]
    fleet.upload("logs", logs + [{"train": train, "code": "E2", "start": time} for train, time in hours(500)])
    fleet.upload("failures", [{"train": train, "time": time} for train, time in failures])
    fleet.put_failure_type("any")
    study = fleet.run_study("logistic", "any", horizon_hours=[24, 48], features=["errors"], reduced=False)
    best, other = fleet.study_results(study.id)
    assert (best.horizon_hours, best.recall) == (24, 1)
    assert "E1" in max(best.weights, key=best.weights.get)
    assert other.recall < 0.1


def test_a_study_of_an_empty_fleet_fails_with_the_cause(fleet):
    fleet.put_failure_type("any")
    for kind in ("prediction", "logistic"):
        with pytest.raises(RailcastError, match=r"no (logs|records)"):
            fleet.run_study(kind, "any")
    assert {one.state for one in fleet.studies()} == {"failed"}
