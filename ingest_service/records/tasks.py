"""Changes to stored records other than uploads."""

import pyarrow.compute as pc
from pydantic import BaseModel
from sqlmodel import select

from infra import store
from infra.api.fleets import Kind, VariableKind
from infra.jobs.queue import JobKind, NoArguments
from infra.jobs.run import Run, handles
from infra.messages.fleet import variable_key
from infra.messages.jobs import FORGET_RECORDS, INGEST_LINE
from ingest_service.fleets.snapshot import snapshot_for_editing
from ingest_service.kinds import RECORD_KINDS
from ingest_service.records.editing import Editing
from ingest_service.tables import FleetRow, PartRow, UploadRow


class TrainDeletion(BaseModel):
    train: str


class KindChange(BaseModel):
    variable: str
    sources: list[Kind]
    kind: VariableKind


DELETE_TRAIN = JobKind("ingest.delete_train", TrainDeletion, line=INGEST_LINE)
SET_KIND = JobKind("ingest.set_variable_kind", KindChange, line=INGEST_LINE)


@handles(DELETE_TRAIN)
def delete_train(run: Run, deletion: TrainDeletion) -> None:
    with store.scratch() as scratch:
        editing = Editing(run, snapshot_for_editing(run.fleet), scratch)
        for kind in RECORD_KINDS:
            editing.edit(
                kind,
                lambda part: deletion.train in part.trains,
                lambda rows: rows.filter(pc.not_equal(rows["train"], deletion.train)),
            )
        with run.finish(deletion) as session:
            editing.commit(session)


@handles(SET_KIND)
def set_kind(run: Run, change: KindChange) -> None:
    """Values are stored as text, so a new kind needs only new roll-ups."""
    key = variable_key(change.variable)
    with store.scratch() as scratch:
        editing = Editing(run, snapshot_for_editing(run.fleet), scratch)
        for source in change.sources:
            known = editing.fleet.holdings[source].variables.get(key)
            editing.set_variable(
                source, key, known.name if known else change.variable, change.kind, by_user=True
            )
            if known and known.kind != change.kind:
                editing.edit(source, lambda part: any(name.startswith(key) for name in part.variables), None)
        with run.finish(change) as session:
            editing.commit(session)


@handles(FORGET_RECORDS)
def delete_fleet(run: Run, _: NoArguments) -> None:
    with run.finish() as session:
        for part in session.exec(select(PartRow).where(PartRow.fleet == run.fleet)).all():
            store.discard(session, part.files)
        store.discard(
            session, session.exec(select(UploadRow.rejected_file).where(UploadRow.fleet == run.fleet)).all()
        )
        session.delete(session.get_one(FleetRow, run.fleet))
