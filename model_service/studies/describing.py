from sqlmodel import Session

from infra.api.studies import Study
from infra.jobs.queue import state_of
from model_service.studies.tables import StudyRow, ranked


def public(session: Session, study: StudyRow) -> Study:
    results, done = ranked(session, study)
    # Old jobs are cleared away, and studies stay.
    state = "succeeded" if study.finished else state_of(session, study.id) or "cancelled"
    return Study(
        kind=study.settings["kind"],
        state="running" if state == "queued" else state,
        cells_done=done,
        best=results[0] if results else None,
        **study.model_dump(),
    )
