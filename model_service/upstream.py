"""What the model service asks of the ground-truth service."""

from dataclasses import dataclass
from datetime import date
from urllib.parse import quote

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.models import DataSnapshot, Recipe
from infra.clock import day_number, day_of
from infra.messages.fleet import FleetSnapshot
from infra.messages.truth import NEVER, DaysQuestion, TruthOutline, TruthQuestion
from infra.web.arrow import arrow_table
from infra.web.peers import ask
from model_service.features.panel import Panel, Rows
from model_service.layover.calls import PastCall
from model_service.learning.labels import Cases, Labels, label


@dataclass(frozen=True)
class Upstream:
    fleet: FleetSnapshot
    failure_type: str
    question: TruthQuestion
    silent_is_normal: bool

    @classmethod
    def as_trained(cls, fleet: FleetSnapshot, failure_type: str, data: DataSnapshot) -> "Upstream":
        """What Railcast settled from the data stays as in training; what the user has set since counts."""
        silent_is_normal = (
            data.silent_days == "normal" if fleet.settings.silent_days == "auto" else fleet.silent_is_normal
        )
        return cls(
            fleet, failure_type, TruthQuestion(definition=data.definition, basis=data.basis), silent_is_normal
        )

    @classmethod
    def as_it_is(cls, fleet: FleetSnapshot, failure_type: str) -> "Upstream":
        return cls(fleet, failure_type, TruthQuestion(), fleet.silent_is_normal)

    @classmethod
    def pinned(
        cls, fleet: FleetSnapshot, failure_type: str, as_of: date | None = None
    ) -> tuple["Upstream", TruthOutline]:
        """With the definition as it is now, whatever happens to it during a long job."""
        outline = cls.as_it_is(fleet, failure_type).outline(as_of)
        question = TruthQuestion(definition=outline.definition, basis=outline.basis)
        return cls(fleet, failure_type, question, fleet.silent_is_normal), outline

    def _truth(self, what: str, as_of: date | None = None) -> httpx.Response:
        path = f"/fleets/{quote(self.fleet.name)}/failure-types/{quote(self.failure_type)}/{what}"
        return ask("gt", path, body=self.question.model_copy(update={"as_of": as_of}).model_dump(mode="json"))

    def outline(self, as_of: date | None = None) -> TruthOutline:
        return TruthOutline.model_validate_json(self._truth("outline", as_of).content)

    def cases(self, as_of: date | None = None) -> pa.Table:
        return arrow_table(self._truth("cases", as_of))

    def calls(self, as_of: date | None = None) -> list[PastCall]:
        return [PastCall(**row) for row in arrow_table(self._truth("calls", as_of)).to_pylist()]

    def data_snapshot(self, outline: TruthOutline, days: Rows, *, trains: int) -> DataSnapshot:
        """Of a model that learned from these days."""
        return DataSnapshot(
            first_day=day_of(days.min()) if len(days) else None,
            last_day=day_of(days.max()) if len(days) else None,
            trains=trains,
            records={
                kind: sum(one.records for one in held.trains.values())
                for kind, held in self.fleet.holdings.items()
                if held.trains
            },
            fleet_version=self.fleet.version,
            definition=outline.definition,
            basis=outline.basis,
            silent_days="normal" if self.silent_is_normal else "missing",
        )

    def marks(self) -> pa.Table:
        return arrow_table(self._truth("marks"))

    def days(self, trains: list[str] | None = None, first: date | None = None) -> pa.Table:
        question = DaysQuestion(trains=trains, first=first, silent_is_normal=self.silent_is_normal)
        return arrow_table(
            ask("gt", f"/fleets/{quote(self.fleet.name)}/days", body=question.model_dump(mode="json"))
        )

    def notes(self, panel: Panel, as_of: date | None) -> list[str]:
        cases = self.cases(as_of)
        failed = cases["train"].filter(pc.equal(cases["kind"], "failure"))
        if not (strangers := failed.filter(pc.invert(pc.is_in(failed, pa.array(panel.trains))))):
            return []
        return [
            f"{len(strangers):,} failures are of trains without logs or telemetry, such as "
            f"{strangers[0].as_py()!r}; check the ids."
        ]

    def labels(self, panel: Panel, days: pa.Table, recipe: Recipe, as_of: date | None) -> Labels:
        outline, table = self.outline(as_of), self.cases(as_of)
        train = pc.index_in(table["train"], pa.array(panel.trains, pa.string()))
        table = table.set_column(0, "train", train).filter(train.is_valid())
        cases = Cases(
            **{
                name: table[name].to_numpy()
                for name in table.column_names
                if name not in ("time", "components")
            }
        )
        recorded = (days["events"].to_numpy() + days["readings"].to_numpy() > 0) & (
            panel.day <= (day_number(as_of) if as_of else NEVER)
        )
        return label(
            panel,
            cases,
            recipe,
            covered=outline.covered and (day_number(outline.covered[0]), day_number(outline.covered[1])),
            needs_own_logs=outline.covered_per_train and not self.silent_is_normal,
            until=int(np.max(panel.day[recorded], initial=-1)),
        )
