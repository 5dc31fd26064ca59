"""A source tells the episodes that its records show now, and the alerts follow, each keeping its id."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, delete, select

from infra.api.alerts import AlertSource
from model_service.alerts.tables import AlertRow


@dataclass(frozen=True)
class Episode:
    """One unbroken stretch in which a condition holds."""

    start: datetime
    opened: datetime
    end: datetime
    over: datetime | None
    summary: str
    variables: list[str]


def reconcile(
    session: Session,
    fleet: str,
    source: AlertSource,
    rule: str,
    train: str,
    episodes: Sequence[Episode],
    *,
    since: datetime | None = None,
) -> None:
    """The episodes are all those that end at `since` or later, in time order."""
    theirs = select(AlertRow).filter_by(fleet=fleet, source=source, rule=rule, train=train)
    theirs = theirs.where(AlertRow.end >= since) if since else theirs
    waiting = list(session.exec(theirs.order_by(col(AlertRow.start).desc())))
    for episode in episodes:
        while waiting and waiting[-1].end < episode.start:
            session.delete(waiting.pop())
        told: dict[str, Any] = vars(episode) | {
            "closed": episode.over,
            "state": "closed" if episode.over else "open",
        }
        if waiting and waiting[-1].start <= episode.end:
            waiting.pop().sqlmodel_update(told)
        else:
            session.add(AlertRow(fleet=fleet, source=source, rule=rule, train=train, **told))
    for alert in waiting:
        session.delete(alert)


def withdraw(
    session: Session, fleet: str, source: AlertSource, rule: str, *, but: Collection[str] = ()
) -> None:
    """The rule's alerts, but for those of these trains."""
    theirs = delete(AlertRow).filter_by(fleet=fleet, source=source, rule=rule)
    session.exec(theirs.where(col(AlertRow.train).not_in(but)))
