"""The state of a monitor's inputs. Comparing two tells which trains changed, and from which day on."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from infra.api.fleets import Kind
from infra.api.monitors import MonitorDefinition
from infra.clock import day_number
from infra.messages.fleet import FleetSnapshot
from infra.messages.truth import NEVER
from model_service.monitors.loading import ALWAYS
from model_service.monitors.series import names_in, series_of
from model_service.monitors.streams import kinds_read, trains_read

_PAPERS: tuple[Kind, ...] = ("workshop-orders", "reports", "failures")


class Seen(BaseModel):
    meaning: str = ""
    parts: dict[str, int] = {}
    """The first day of each file."""
    versions: dict[str, list[tuple[int, int]]] = {}
    resets: dict[str, list[int]] = {}
    papers: dict[str, list[tuple[int, int]]] = {}
    """The versions of the orders, reports and failures, which close alerts."""

    @classmethod
    def of(
        cls, fleet: FleetSnapshot, definition: MonitorDefinition, resets: Mapping[str, Sequence[int]]
    ) -> "Seen":
        names = names_in(definition)
        held = [fleet.holdings[kind] for kind in kinds_read(fleet, names)]
        return cls(
            meaning=repr(([series_of(fleet, name) for name in names], fleet.settings.timezone)),
            parts={
                part.records: day_number(part.first_day) if part.first_day else ALWAYS
                for one in held
                for part in one.parts
            },
            versions={
                train: [(own.version, own.records) for one in held if (own := one.trains.get(train))]
                for train in trains_read(fleet, definition)
            },
            resets=dict(resets),
            papers={
                train: [
                    (own.version, own.records)
                    for kind in _PAPERS
                    if (own := fleet.holdings[kind].trains.get(train))
                ]
                for train in fleet.holdings["workshop-orders"].trains
            },
        )

    def changes(self, before: "Seen") -> dict[str, int]:
        """A change rewrites the files that it touches, so it lies no earlier than these begin."""
        replaced = self.parts.items() ^ before.parts.items()
        first_day = min((day for _, day in replaced), default=ALWAYS)
        changes = {}
        for train in sorted(self.versions.keys() | before.versions.keys()):
            if self.meaning != before.meaning or self.resets.get(train) != before.resets.get(train):
                changes[train] = ALWAYS
            elif self.versions.get(train) != before.versions.get(train):
                changes[train] = first_day
            elif self.papers.get(train) != before.papers.get(train):
                changes[train] = NEVER
        return changes
