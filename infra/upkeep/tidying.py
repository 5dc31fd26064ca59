"""Deleting what is no longer needed. Every worker does it, and any two may at once."""

from datetime import timedelta

from sqlmodel import col, delete, func, select

from infra import store
from infra.api.jobs import UNFINISHED
from infra.database import now, reading, writing
from infra.jobs.table import JobRow
from infra.logs import log
from infra.settings import settings
from infra.store.discarding import DiscardedFile
from infra.store.files import KEY, place
from infra.upkeep.audit import AuditRow
from infra.upkeep.identity import check_store, installation
from infra.upkeep.references import needed_files

_DAY = timedelta(days=1)
_AT_ONCE = 1000


def tidy() -> None:
    while _delete_discarded() == _AT_ONCE:
        pass
    with reading() as session:
        if installation(session).swept > now() - _DAY:
            return
    with writing() as session:
        if (row := installation(session)).swept > now() - _DAY:
            return
        row.swept = now()
    _forget_old_rows()
    _discard_orphans()


def _delete_discarded() -> int:
    with reading() as session:
        # Read in one moment with the files: those discarded before a backup began are no part of it.
        if installation(session).deleting_resumes > now():
            return 0
        due = session.exec(
            select(DiscardedFile).where(DiscardedFile.delete_at <= now()).limit(_AT_ONCE)
        ).all()
    if due:
        place().delete(keys := {file.key for file in due})
        with writing() as session:
            session.exec(delete(DiscardedFile).where(col(DiscardedFile.key).in_(keys)))
    return len(due)


def _forget_old_rows() -> None:
    with writing() as session:
        session.exec(delete(JobRow).where(col(JobRow.ended) < now() - settings().keep_jobs_days * _DAY))
        session.exec(delete(AuditRow).where(col(AuditRow.time) < now() - settings().keep_audit_days * _DAY))


def _discard_orphans() -> None:
    """A crashed or cancelled job leaves files that no row ever named. A running one's are not named yet."""
    with reading() as session:
        check_store(installation(session))
        unfinished = select(func.min(JobRow.created)).where(col(JobRow.state).in_(UNFINISHED))
        settled = (session.exec(unfinished).one() or now()) - _DAY
        needed = needed_files(session.connection())
    orphans = [
        key
        for key, written in place().listing()
        if written < settled and key not in needed and KEY.fullmatch(key)
    ]
    with writing() as session:
        store.discard(session, orphans)
    log.info("Found %d files that nothing needs", len(orphans))
