from collections.abc import Sequence
from datetime import date
from typing import Any, Self

from infra.api.fleets import Fleet
from infra.api.jobs import Job, JobState
from infra.api.keys import AuditEntry, Key, KeyRequest, NewKey, Role
from infra.api.text import TextClassifier
from railcast.client.classifiers import ClassifierClient
from railcast.client.connection import Connection, Items, Watcher
from railcast.client.fleets import FleetClient


class Railcast:
    """Without arguments: `RAILCAST_URL` and `RAILCAST_API_KEY`, or else the installation on this machine."""

    def __init__(
        self, url: str | None = None, key: str | None = None, *, watcher: Watcher | None = None
    ) -> None:
        self.connection = Connection(url, key, watcher)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def fleet(self, name: str) -> FleetClient:
        return FleetClient(self.connection, name)

    def fleets(self) -> Items[Fleet]:
        return self.connection.items(Fleet, "/fleets")

    def classifier(self, name: str) -> ClassifierClient:
        return ClassifierClient(self.connection, name)

    def classifiers(self) -> Items[TextClassifier]:
        return self.connection.items(TextClassifier, "/text/classifiers")

    def jobs(
        self, *, fleet: str | None = None, state: Sequence[JobState] | None = None, limit: int | None = None
    ) -> Items[Job]:
        return self.connection.items(Job, "/jobs", limit, fleet=fleet, state=state)

    def job(self, job: int) -> Job:
        return self.connection.one(Job, "GET", f"/jobs/{job}")

    def wait(self, job: Job) -> Job:
        return self.connection.wait(job)

    def cancel(self, job: int) -> Job:
        return self.connection.one(Job, "DELETE", f"/jobs/{job}")

    def create_key(
        self,
        name: str,
        role: Role = "read",
        *,
        fleets: Sequence[str] | None = None,
        classifiers: Sequence[str] | None = None,
        requests_per_minute: int | None = None,
    ) -> NewKey:
        return self.connection.one(
            NewKey,
            "POST",
            "/keys",
            {
                "name": name,
                "role": role,
                "fleets": fleets,
                "classifiers": classifiers,
                "requests_per_minute": requests_per_minute,
            },
        )

    def keys(self) -> Items[Key]:
        return self.connection.items(Key, "/keys")

    def own_key(self) -> KeyRequest:
        return self.connection.one(KeyRequest, "GET", "/keys/me")

    def revoke_key(self, key: int) -> Key:
        return self.connection.one(Key, "DELETE", f"/keys/{key}")

    def audit(
        self,
        *,
        first: date | str | None = None,
        last: date | str | None = None,
        limit: int | None = None,
        **filters: Any,
    ) -> Items[AuditEntry]:
        return self.connection.items(AuditEntry, "/audit", limit, **filters, **{"from": first, "to": last})
