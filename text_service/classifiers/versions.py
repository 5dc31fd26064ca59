"""Classifiers and their numbered versions in the database."""

from collections.abc import Sequence

from sqlalchemy import bindparam
from sqlmodel import Session, and_, col, select

from infra import store
from infra.database import engine
from infra.errors import Problem, quoted
from infra.jobs import queue
from text_service.tables import ClassifierRow, VersionRow

_IS_ACTIVE = and_(
    ClassifierRow.name == VersionRow.classifier, ClassifierRow.active_version == VersionRow.version
)
_ACTIVE_FILE = select(VersionRow.version, VersionRow.model_file).where(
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


def active_file_or_raise(name: str) -> tuple[int, str]:
    """The active version and its model. Every request to classify asks, so this goes without the ORM."""
    with engine().connect() as connection:
        found = connection.execute(_ACTIVE_FILE, {"name": name}).first()
    if found is None:
        raise _unknown(name)
    return found.version, found.model_file


def version_or_raise(session: Session, name: str, number: int) -> VersionRow:
    version = session.get(VersionRow, (name, number))
    if version is None:
        active = active_or_raise(session, name).version
        raise Problem(
            f"The classifier {quoted(name)} has no version {number}; the active one is {active}.", 404
        )
    return version


def next_number(session: Session, name: str) -> int:
    classifier = session.get(ClassifierRow, name)
    return classifier.last_version + 1 if classifier else 1


def add_as_active(session: Session, version: VersionRow) -> None:
    number = version.version
    session.merge(ClassifierRow(name=version.classifier, active_version=number, last_version=number))
    session.flush()
    session.add(version)


def delete(session: Session, name: str) -> None:
    # The jobs are locked first, as a training's commit locks them, so that the two cannot deadlock.
    queue.cancel_all(session, classifier=name)
    classifier = session.get(ClassifierRow, name, with_for_update=True)
    if classifier is None or classifier.active_version is None:
        raise _unknown(name)
    classifier.active_version = None
    for version in session.exec(select(VersionRow).where(VersionRow.classifier == name)).all():
        store.discard(session, [version.model_file, version.table_file])
        session.delete(version)
