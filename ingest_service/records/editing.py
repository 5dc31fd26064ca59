"""One job's changes to a fleet's records, which become visible together."""

import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from sqlmodel import Session, col, delete

from infra.api.fleets import Kind, VariableKind
from infra.clock import zone
from infra.errors import Problem, quoted
from infra.fleet_data import FleetData
from infra.jobs.queue import announce
from infra.jobs.run import Run
from infra.messages.fleet import FleetSnapshot
from infra.messages.jobs import RESCORE
from infra.tables.cells import identifiers
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records.parts import Change, Edit, Rewriter, current_rows, rows_as_read, stored_parts
from ingest_service.records.staging import Staging
from ingest_service.tables import FleetRow, PartRow, VariableRow, fleet_or_raise
from ingest_service.uploads.checking import renamed


def announce_change(session: Session, fleet: FleetRow) -> None:
    fleet.version = uuid.uuid4().hex
    announce(session, RESCORE, fleet.name)


def stored_aliases(fleet: FleetSnapshot) -> dict[str, str]:
    data = FleetData(fleet)
    return (
        _aliases(data.table(f"SELECT train, aliases FROM {data.records('trains')}"))
        if data.has("trains")
        else {}
    )


def _aliases(trains: pa.Table) -> dict[str, str]:
    listed = dict(zip(trains["train"].to_pylist(), trains["aliases"].to_pylist(), strict=True))
    claims = [
        (alias, train) for train, names in listed.items() if names for alias in re.split("[;,|]", names)
    ]
    cleaned = identifiers(pa.array([alias for alias, _ in claims], pa.string())).to_pylist()
    aliases: dict[str, str] = {}
    for alias, (_, train) in zip(cleaned, claims, strict=True):
        if alias and alias != train and (other := aliases.setdefault(alias, train)) != train:
            raise Problem(
                f"The alias {quoted(alias)} would stand for both {quoted(other)} and {quoted(train)}."
            )
    if chained := aliases.keys() & aliases.values():
        raise Problem(
            f"{quoted(min(chained))} would be an alias and have aliases. List them all under one train."
        )
    return aliases


@dataclass
class Editing:
    run: Run
    fleet: FleetSnapshot
    scratch: Path
    _changes: list[Change] = field(default_factory=list)
    _kinds: dict[Kind, dict[str, VariableKind]] = field(default_factory=dict)
    _variables: list[VariableRow] = field(default_factory=list)

    def kinds(self, kind: Kind) -> dict[str, VariableKind]:
        known = {key: variable.kind for key, variable in self.fleet.holdings[kind].variables.items()}
        return known | self._kinds.get(kind, {})

    def set_variable(
        self, source: Kind, key: str, name: str, kind: VariableKind, *, by_user: bool = False
    ) -> None:
        row = VariableRow(
            fleet=self.fleet.name, source=source, key=key, name=name, kind=kind, set_by_user=by_user
        )
        self._variables.append(row)
        self._kinds.setdefault(source, {})[key] = kind

    def rewriter(self, kind: Kind) -> Rewriter:
        fleet_zone = zone(self.fleet.settings.timezone)
        return Rewriter(
            self.fleet.name,
            RECORD_KINDS[kind],
            fleet_zone,
            self.kinds(kind),
            self.run.id,
            self.scratch,
            self.run.progress,
        )

    def keep(self, change: Change) -> None:
        self._changes.append(change)

    def edit(self, kind: Kind, touching: Callable[[PartRow], bool], edit: Edit | None) -> Change:
        self.keep(change := self.rewriter(kind).rewrite(touching=touching, edit=edit))
        return change

    def follow_aliases(self, trains: Change) -> None:
        """Move the records whose train is another now, so that it does not matter which upload came first."""
        if not trains.replaced and not trains.written:
            return
        before = stored_aliases(self.fleet)
        after = _aliases(current_rows(trains.written[0])) if trains.written else {}
        stored_under = {before.get(name, name) for name, _ in before.items() ^ after.items()}
        for kind in RECORD_KINDS.values():
            if kind.time and stored_under:
                self._move(kind.name, stored_under, after)

    def _move(self, kind: Kind, stored_under: set[str], aliases: dict[str, str]) -> None:
        def touching(part: PartRow) -> bool:
            return not stored_under.isdisjoint(part.trains)

        def affected(rows: pa.Table) -> pa.Array:
            return pc.is_in(rows["train"], pa.array(stored_under))

        moving = Staging(RECORD_KINDS[kind], self.scratch)
        for part in filter(touching, stored_parts(self.fleet.name, RECORD_KINDS[kind])):
            rows = rows_as_read(part)
            rows = rows.filter(affected(rows))
            as_read = pc.coalesce(rows["train_as_read"], rows["train"]).combine_chunks()
            train = renamed(as_read, aliases)
            rows = rows.drop_columns(["train", "train_as_read"]).append_column("train", train)
            moving.add(
                rows.append_column("train_as_read", pc.if_else(pc.equal(train, as_read), None, as_read))
            )
        self.keep(
            self.rewriter(kind).rewrite(
                moving, touching=touching, edit=lambda rows: rows.filter(pc.invert(affected(rows)))
            )
        )

    def commit(self, session: Session) -> None:
        fleet = fleet_or_raise(session, self.fleet.name)
        if fleet.settings.timezone != self.fleet.settings.timezone:
            raise Problem("The fleet's time zone changed meanwhile, so the job starts again.", 503)
        for change in self._changes:
            change.commit(session)
        for row in self._variables:
            same = (
                col(VariableRow.fleet) == row.fleet,
                col(VariableRow.source) == row.source,
                col(VariableRow.key) == row.key,
            )
            session.exec(delete(VariableRow).where(*same))
        session.add_all(self._variables)
        announce_change(session, fleet)
