from datetime import date
from typing import Any

from infra.api.chronicles import Chronicle, ChronicleEvaluation, Mined
from infra.api.jobs import Job
from railcast.client.connection import Connection, Items


class ChronicleClient:
    """One failure type's chronicles. Their forecasts follow a change once the fleet has settled."""

    def __init__(self, connection: Connection, path: str) -> None:
        self._api, self.path = connection, path

    def mine(self, **settings: Any) -> Mined:
        return self._api.result(Mined, self._api.one(Job, "POST", self.path, settings))

    def write(self, events: list[list[str]], **settings: Any) -> Chronicle:
        job = self._api.one(Job, "POST", f"{self.path}/written", {"events": events, **settings})
        return self._api.result(Chronicle, job)

    def all(self, *, limit: int | None = None) -> Items[Chronicle]:
        return self._api.items(Chronicle, self.path, limit)

    def get(self, chronicle: int) -> Chronicle:
        return self._api.one(Chronicle, "GET", f"{self.path}/{chronicle}")

    def switch(self, chronicle: int, *, enabled: bool) -> Chronicle:
        return self._api.one(Chronicle, "PATCH", f"{self.path}/{chronicle}", {"enabled": enabled})

    def delete(self, chronicle: int) -> None:
        self._api.send("DELETE", f"{self.path}/{chronicle}")

    def backtest(
        self, chronicle: int, *, first: date | str | None = None, last: date | str | None = None
    ) -> ChronicleEvaluation:
        job = self._api.one(Job, "POST", f"{self.path}/{chronicle}/backtest", {"from": first, "to": last})
        return self._api.result(ChronicleEvaluation, job)
