from datetime import date
from typing import Any

from infra.api.jobs import Job
from infra.api.monitors import Backtest, GateProposals, Monitor, MonitoredTrain, Outlier, Reset
from railcast.client.connection import Connection, Items


class MonitorClient:
    """Every change waits until the stored data is covered."""

    def __init__(self, connection: Connection, path: str) -> None:
        self._api, self.path = connection, path

    def put(self, variables: list[str], **settings: Any) -> Monitor:
        monitor = self._api.one(Monitor, "PUT", self.path, {"variables": variables, **settings})
        self._api.wait(self._api.one(Job, "GET", f"/jobs/{monitor.job}"))
        return monitor

    def get(self) -> Monitor:
        return self._api.one(Monitor, "GET", self.path)

    def delete(self) -> None:
        self._api.send("DELETE", self.path)

    def trains(self, *, train: str | None = None) -> Items[MonitoredTrain]:
        return self._api.items(MonitoredTrain, f"{self.path}/trains", train=train)

    def outliers(
        self,
        *,
        train: str | None = None,
        first: date | str | None = None,
        last: date | str | None = None,
        limit: int | None = None,
    ) -> Items[Outlier]:
        return self._api.items(
            Outlier, f"{self.path}/outliers", limit, train=train, **{"from": first, "to": last}
        )

    def reset(self, train: str, time: date | str) -> None:
        self._api.wait(self._api.one(Job, "POST", f"{self.path}/resets", {"train": train, "time": time}))

    def resets(self) -> Items[Reset]:
        return self._api.items(Reset, f"{self.path}/resets")

    def undo_reset(self, train: str) -> None:
        self._api.wait(self._api.one(Job, "DELETE", f"{self.path}/resets", train=train))

    def backtest(self, **settings: Any) -> Backtest:
        return self._api.result(Backtest, self._api.one(Job, "POST", f"{self.path}/backtest", settings))

    def propose_gate(self) -> GateProposals:
        return self._api.result(GateProposals, self._api.one(Job, "POST", f"{self.path}/gate-proposals"))
