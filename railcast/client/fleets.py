from datetime import date, datetime
from io import BytesIO
from typing import Any

from pydantic import BaseModel

from infra.api import fleets, truth
from infra.api.alerts import Alert, Delivery, Outcome, Outcomes, Webhook
from infra.api.base import PARQUET
from infra.api.chronicles import Forecast
from infra.api.jobs import UNFINISHED, Job
from infra.api.layover import Advice
from infra.api.models import Model, ModelHealth, Prediction, RiskRow, Schedule
from infra.api.monitors import Monitor, Stretch
from infra.api.records import RECORDS
from infra.api.studies import RankedResult, Study
from railcast.client.chronicles import ChronicleClient
from railcast.client.connection import Connection, Items, T, Upload, path_of
from railcast.client.monitors import MonitorClient

Day = date | str | None


class FleetClient:
    """Keyword arguments are the API's own fields and options; `first` and `last` are its `from` and `to`."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._api, self.name = connection, name

    def path(self, *parts: object) -> str:
        return path_of("fleets", self.name, *parts)

    def _list(
        self,
        item: type[T],
        *parts: object,
        first: Day = None,
        last: Day = None,
        limit: int | None = None,
        **query: Any,
    ) -> Items[T]:
        return self._api.items(item, self.path(*parts), limit, **query, **{"from": first, "to": last})

    def _job(self, method: str, *parts: object, body: Any = None, **query: Any) -> Job:
        return self._api.wait(self._api.one(Job, method, self.path(*parts), body, **query))

    def put(self, **settings: Any) -> fleets.Fleet:
        """Make the fleet, or change these of its settings."""
        return self._api.one(fleets.Fleet, "PUT", self.path(), settings)

    def get(self) -> fleets.Fleet:
        return self._api.one(fleets.Fleet, "GET", self.path())

    def delete(self) -> None:
        self._job("DELETE")

    def settle(self) -> None:
        """Wait until all that follows from the fleet's data is up to date."""
        while jobs := self._api.items(Job, "/jobs", 1, fleet=self.name, state=UNFINISHED):
            self._api.one(Job, "GET", f"/jobs/{jobs[0].id}", wait=30)

    def start_upload(self, kind: fleets.Kind, source: Upload, **options: Any) -> Job:
        return self._api.upload(self.path(kind), source, **options)

    def upload(self, kind: fleets.Kind, source: Upload, **options: Any) -> fleets.UploadResult:
        return self._api.result(fleets.UploadResult, self.start_upload(kind, source, **options))

    def uploads(self, *, limit: int | None = None) -> Items[fleets.StoredUpload]:
        return self._list(fleets.StoredUpload, "uploads", limit=limit)

    def stored_upload(self, upload: int) -> fleets.StoredUpload:
        return self._api.one(fleets.StoredUpload, "GET", self.path("uploads", upload))

    def rejected(self, upload: int, *, limit: int | None = None) -> Items[fleets.RejectedRow]:
        return self._list(fleets.RejectedRow, "uploads", upload, "rejected", limit=limit)

    def withdraw(self, upload: int) -> None:
        self._job("DELETE", "uploads", upload)

    def save_mapping(self, name: str, **options: Any) -> fleets.SavedMapping:
        return self._api.one(fleets.SavedMapping, "PUT", self.path("mappings", name), options)

    def mappings(self) -> Items[fleets.SavedMapping]:
        return self._list(fleets.SavedMapping, "mappings")

    def delete_mapping(self, name: str) -> None:
        self._api.send("DELETE", self.path("mappings", name))

    def records(self, kind: fleets.Kind, **filters: Any) -> Items[BaseModel]:
        item: type[BaseModel] = RECORDS[kind]
        return self._list(item, kind, **filters)

    def daily(self, **filters: Any) -> Items[fleets.DailyRollup]:
        return self._list(fleets.DailyRollup, "daily", **filters)

    def delete_train(self, train: str) -> None:
        self._job("DELETE", "trains", train)

    def variables(self) -> Items[fleets.Variable]:
        return self._list(fleets.Variable, "variables")

    def set_variable(self, name: str, kind: fleets.VariableKind, *, source: str | None = None) -> None:
        self._job("PUT", "variables", name, body={"kind": kind}, source=source)

    def quality(self) -> fleets.Quality:
        return self._api.one(fleets.Quality, "GET", self.path("quality"))

    def put_failure_type(self, name: str, /, **definition: Any) -> truth.FailureType:
        return self._api.one(truth.FailureType, "PUT", self.path("failure-types", name), definition)

    def failure_type(self, name: str) -> truth.FailureType:
        return self._api.one(truth.FailureType, "GET", self.path("failure-types", name))

    def failure_types(self) -> Items[truth.FailureType]:
        return self._list(truth.FailureType, "failure-types")

    def delete_failure_type(self, name: str) -> None:
        self._job("DELETE", "failure-types", name)

    def preview(self, name: str, /, **definition: Any) -> truth.Preview:
        """Of this definition, or without one of the stored one."""
        return self._api.one(
            truth.Preview, "POST", self.path("failure-types", name, "preview"), definition or None
        )

    def ground_truth(self, failure_type: str, **filters: Any) -> Items[truth.Case]:
        return self._list(truth.Case, "failure-types", failure_type, "ground-truth", **filters)

    def summary(self, failure_type: str) -> truth.TruthSummary:
        return self._api.one(truth.TruthSummary, "GET", self.path("failure-types", failure_type, "summary"))

    def decide(self, failure_type: str, action: str, **fields: Any) -> truth.Decision:
        return self._api.one(
            truth.Decision,
            "POST",
            self.path("failure-types", failure_type, "decisions"),
            {"action": action, **fields},
        )

    def decisions(self, failure_type: str) -> Items[truth.Decision]:
        return self._list(truth.Decision, "failure-types", failure_type, "decisions")

    def undo_decision(self, failure_type: str, decision: int) -> None:
        self._api.send("DELETE", self.path("failure-types", failure_type, "decisions", decision))

    def days(self, **filters: Any) -> Items[truth.TrainDay]:
        return self._list(truth.TrainDay, "days", **filters)

    def start_training(self, failure_type: str, **settings: Any) -> Job:
        return self._api.one(Job, "POST", self.path("models"), {"failure_type": failure_type, **settings})

    def train(self, failure_type: str, **settings: Any) -> Model:
        job = self._api.wait(self.start_training(failure_type, **settings))
        return self.model((job.result or {})["model"])

    def models(self, *, limit: int | None = None) -> Items[Model]:
        return self._list(Model, "models", limit=limit)

    def model(self, model: int) -> Model:
        return self._api.one(Model, "GET", self.path("models", model))

    def activate(self, model: int) -> Model:
        return self._api.one(Model, "POST", self.path("models", model, "activate"))

    def delete_model(self, model: int) -> None:
        self._api.send("DELETE", self.path("models", model))

    def set_alerting(self, model: int, **alerting: Any) -> None:
        self._job("PUT", "models", model, "alerting", body=alerting)

    def health(self, model: int) -> ModelHealth:
        return self._api.one(ModelHealth, "GET", self.path("models", model, "health"))

    def put_schedule(self, name: str, failure_type: str, **settings: Any) -> Schedule:
        return self._api.one(
            Schedule, "PUT", self.path("schedules", name), {"failure_type": failure_type, **settings}
        )

    def schedules(self) -> Items[Schedule]:
        return self._list(Schedule, "schedules")

    def delete_schedule(self, name: str) -> None:
        self._api.send("DELETE", self.path("schedules", name))

    def predictions(self, *, as_of: datetime | str | None = None, **filters: Any) -> Items[Prediction]:
        """Each train's latest risk, the highest first; with `first` or `last`, every day's."""
        return self._list(Prediction, "predictions", as_of=as_of, **filters)

    def layover_advice(
        self, failure_type: str, train: str, time: date | str, text: str | None = None
    ) -> Advice:
        call = {"train": train, "time": time, "text": text}
        return self._api.one(Advice, "POST", self.path("failure-types", failure_type, "layover-advice"), call)

    def start_study(self, kind: str, failure_type: str, **settings: Any) -> Job:
        return self._api.one(
            Job, "POST", self.path("studies"), {"kind": kind, "failure_type": failure_type, **settings}
        )

    def run_study(self, kind: str, failure_type: str, **settings: Any) -> Study:
        return self._api.result(Study, self.start_study(kind, failure_type, **settings))

    def studies(self) -> Items[Study]:
        return self._list(Study, "studies")

    def study(self, study: int) -> Study:
        return self._api.one(Study, "GET", self.path("studies", study))

    def study_results(self, study: int, *, limit: int | None = None) -> Items[RankedResult]:
        return self._list(RankedResult, "studies", study, "results", limit=limit)

    def activate_result(self, study: int, rank: int) -> Model:
        return self.model(
            (self._job("POST", "studies", study, "results", rank, "activate").result or {})["model"]
        )

    def delete_study(self, study: int) -> None:
        self._api.send("DELETE", self.path("studies", study))

    def chronicles(self, failure_type: str) -> ChronicleClient:
        return ChronicleClient(self._api, self.path("failure-types", failure_type, "chronicles"))

    def forecasts(self, **filters: Any) -> Items[Forecast]:
        """Those that stand on the fleet's last day; with `first` or `last`, in that period."""
        return self._list(Forecast, "forecasts", **filters)

    def monitor(self, name: str) -> MonitorClient:
        return MonitorClient(self._api, self.path("monitors", name))

    def monitors(self) -> Items[Monitor]:
        return self._list(Monitor, "monitors")

    def alerts(self, **filters: Any) -> Items[Alert]:
        """The latest first."""
        return self._list(Alert, "alerts", **filters)

    def alert(self, alert: int) -> Alert:
        return self._api.one(Alert, "GET", self.path("alerts", alert))

    def acknowledge(self, alert: int, note: str | None = None) -> Alert:
        return self._api.one(Alert, "POST", self.path("alerts", alert, "acknowledge"), {"note": note})

    def close_alert(self, alert: int, outcome: Outcome, note: str | None = None) -> Alert:
        return self._api.one(
            Alert, "POST", self.path("alerts", alert, "close"), {"outcome": outcome, "note": note}
        )

    def outcomes(self, *, live: bool = False) -> Items[Outcomes]:
        return self._list(Outcomes, "alerts", "outcomes", live=live)

    def put_webhook(self, name: str, url: str, **settings: Any) -> Webhook:
        return self._api.one(Webhook, "PUT", self.path("webhooks", name), {"url": url, **settings})

    def webhooks(self) -> Items[Webhook]:
        return self._list(Webhook, "webhooks")

    def delete_webhook(self, name: str) -> None:
        self._api.send("DELETE", self.path("webhooks", name))

    def ping_webhook(self, name: str) -> Delivery:
        return self._api.one(Delivery, "POST", self.path("webhooks", name, "ping"))

    def deliveries(self, name: str, **filters: Any) -> Items[Delivery]:
        return self._list(Delivery, "webhooks", name, "deliveries", **filters)

    def redeliver(self, name: str, delivery: int) -> Delivery:
        return self._api.one(
            Delivery, "POST", self.path("webhooks", name, "deliveries", delivery, "redeliver")
        )

    def risks(self, **filters: Any) -> Items[RiskRow]:
        return self._list(RiskRow, "risks", **filters)

    def parquet(self, *parts: object, first: Day = None, last: Day = None, **filters: Any) -> BytesIO:
        """A long list for `pandas.read_parquet` or `polars.read_parquet`, by its path under the fleet.

        That is a kind of records, `"predictions"`, `"days"`, or `"monitors", NAME, "outliers"`.
        """
        file = BytesIO()
        self._api.download(self.path(*parts), file, PARQUET, **filters, **{"from": first, "to": last})
        file.seek(0)
        return file

    def risk_table(self, **filters: Any) -> dict[str, list[Any]]:
        """Every train's and day's risk by column, without reasons: far quicker than `predictions`."""
        columns: dict[str, list[Any]] = {
            name: [] for name in ("train", "failure_type", "horizon_days", "day", "risk", "alert")
        }
        for row in self.risks(**filters):
            first, places, alerts = row.first_day.toordinal(), range(len(row.risks)), set(row.alerts)
            for name in ("train", "failure_type", "horizon_days"):
                columns[name] += [getattr(row, name)] * len(places)
            columns["day"] += map(date.fromordinal, range(first, first + len(places)))
            columns["risk"] += row.risks
            columns["alert"] += map(alerts.__contains__, places)
        return columns

    def series(self, train: str, variable: str, **filters: Any) -> Items[Stretch]:
        return self._list(Stretch, "series", train=train, variable=variable, **filters)
