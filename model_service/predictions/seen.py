"""The state of a model's inputs. Comparing two tells what to score again, so no change can be missed."""

import pyarrow as pa
from pydantic import BaseModel

from infra.clock import day_number
from infra.messages.truth import NEVER
from model_service.fingerprints import digest, train_digests
from model_service.upstream import Upstream


class Seen(BaseModel):
    everything: str
    trains: dict[str, str]
    ends: tuple[int, int]
    """The last day of the logs, and of logs and telemetry."""
    alerting: tuple[float | None, int]
    active: bool = False
    """Whether its episodes are the fleet's alerts."""

    @classmethod
    def of(cls, upstream: Upstream, marks: pa.Table, alerting: tuple[float | None, int]) -> "Seen":
        fleet, logs = upstream.fleet, upstream.fleet.holdings["logs"]
        last = day_number(fleet.last_day) if fleet.last_day else -1
        return cls(
            everything=digest(
                (
                    upstream.silent_is_normal,
                    upstream.silent_is_normal and logs.covered and logs.covered[0],
                    not logs.covered,
                )
            ),
            trains=train_digests(fleet, marks),
            ends=(day_number(logs.covered[1]) if logs.covered else last, last),
            alerting=alerting,
        )

    def changed_trains(self, before: "Seen") -> set[str]:
        names = self.trains.keys() | before.trains.keys()
        return {
            name
            for name in names
            if self.everything != before.everything or self.trains.get(name) != before.trains.get(name)
        }

    def open_from(self, before: "Seen") -> int:
        """The first day on which any train, changed or not, may have a new row or another status."""
        return min(
            (min(now, then) + 1 for now, then in zip(self.ends, before.ends, strict=True) if now != then),
            default=NEVER,
        )
