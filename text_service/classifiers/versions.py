"""Classifiers and their numbered versions in the database."""

from collections.abc import Sequence

from sqlalchemy import bindparam
from sqlmodel import Session, and_, col, select

from infra import store
from infra.database import glance
from infra.errors import Problem, quoted
from infra.jobs import queue
from text_service.tables import ClassifiedFileRow, ClassifierRow, CorrectionRow, VersionRow

_IS_ACTIVE = and_(
    ClassifierRow.name == VersionRow.classifier, ClassifierRow.active_version == VersionRow.version
)
_SERVED = select(VersionRow.version, VersionRow.model_file, VersionRow.note).where(
    _IS_ACTIVE, ClassifierRow.name == bindparam("name")
)


def _unknown(name: str) -> Problem:
    advice = f"Train it with POST /v1/text/classifiers/{name}/train, and wait for that job."
    return Problem(f"There is no classifier {quoted(name)}. {advice}", 404)


def all_active(session: Session) -> Sequence[VersionRow]:
    return session.exec(select(VersionRow).where(_IS_ACTIVE).order_by(col(VersionRow.classifier))).all()


def active_or_raise(session: Session, name: str) -> VersionRow:
    version = session.exec(select(VersionRow).where(_IS_ACTIVE, ClassifierRow.name == name)).first()
    if version is None:
        raise _unknown(name)
    return version


def served_or_raise(name: str) -> tuple[int, str, str | None]:
    """The active version, its model and its note.

    Every request to classify asks, so this goes without the ORM.
    """
    if not (found := glance(_SERVED, name=name)):
        raise _unknown(name)
    return found[0]


def entry(session: Session, name: str) -> ClassifierRow:
    """Made if need be, since settings may come before the first training."""
    if (row := session.get(ClassifierRow, name)) is None:
        session.add(row := ClassifierRow(name=name))
        session.flush()
    return row


def corrections_of(session: Session, name: str) -> Sequence[CorrectionRow]:
    return session.exec(
        select(CorrectionRow).where(CorrectionRow.classifier == name).order_by(col(CorrectionRow.id))
    ).all()


def version_or_raise(session: Session, name: str, number: int) -> VersionRow:
    version = session.get(VersionRow, (name, number))
    if version is None:
        active = active_or_raise(session, name).version
        raise Problem(
            f"The classifier {quoted(name)} has no version {number}; the active one is {active}.", 404
        )
    return version


def add_as_active(session: Session, version: VersionRow) -> None:
    classifier = entry(session, version.classifier)
    classifier.active_version = classifier.last_version = version.version
    session.add(version)


def delete(session: Session, name: str) -> None:
    queue.cancel_all(session, classifier=name)
    classifier = session.get(ClassifierRow, name)
    if classifier is None or (classifier.active_version is None and not classifier.settings):
        raise _unknown(name)
    classifier.active_version, classifier.settings = None, {}
    versions = session.exec(select(VersionRow).where(VersionRow.classifier == name)).all()
    results = session.exec(select(ClassifiedFileRow).where(ClassifiedFileRow.classifier == name)).all()
    store.discard(
        session, [*(file for version in versions for file in version.files), *(one.file for one in results)]
    )
    for row in (*versions, *results, *corrections_of(session, name)):
        session.delete(row)
