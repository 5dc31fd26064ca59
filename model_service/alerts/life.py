"""An alert's life. A source tells the episodes that the records show; alerts follow, and keep their ids."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, select

from infra.api.alerts import AlertSource
from infra.clock import utc
from infra.database import now
from model_service.alerts.episodes import Episode, cut_by_repairs
from model_service.alerts.outbox import Outbox
from model_service.alerts.repairs import Repairs
from model_service.alerts.tables import AlertRow

_EVER = -(2**54)


@dataclass(frozen=True)
class Told:
    """What one rule says of some trains."""

    source: AlertSource
    rule: str
    timezone: str
    episodes: dict[str, list[Episode]]
    """By train, in time order."""
    repairs: Repairs
    since: dict[str, int] = field(default_factory=dict)
    """For these trains, the episodes that end earlier stand as they were, and are left out."""


def _alerts(session: Session, fleet: str, source: str, rule: str, *conditions: Any) -> Sequence[AlertRow]:
    theirs = select(AlertRow).filter_by(fleet=fleet, source=source, rule=rule).where(*conditions)
    return session.exec(theirs.order_by(col(AlertRow.start).desc(), col(AlertRow.id).desc())).all()


def reconcile(session: Session, fleet: str, told: Told) -> None:
    if not told.episodes:
        return
    since = {
        train: utc(max(min([told.since.get(train, _EVER), *(one.start for one in episodes[:1])]), _EVER))
        for train, episodes in told.episodes.items()
    }
    stored, outbox = defaultdict(list), Outbox(session, fleet, told.timezone)
    concerned = col(AlertRow.train).in_(since), AlertRow.end >= min(since.values())
    for alert in _alerts(session, fleet, told.source, told.rule, *concerned):
        if alert.end >= since[alert.train]:
            stored[alert.train].append(alert)
    for train, episodes in told.episodes.items():
        waiting = stored[train]
        for episode in cut_by_repairs(episodes, told.repairs[train]):
            while waiting and waiting[-1].end < utc(episode.start):
                _vanish(session, waiting.pop(), outbox)
            if waiting and waiting[-1].start <= utc(episode.end):
                alert = waiting.pop()
            else:
                session.add(alert := AlertRow.unsaid(fleet, told.source, told.rule, train))
            _follow(alert, episode, outbox)
        for alert in waiting:
            _vanish(session, alert, outbox)


def _follow(alert: AlertRow, episode: Episode, outbox: Outbox) -> None:
    before, result = alert.state, (alert.outcome, alert.prevented)
    alert.start, alert.opened, alert.end = utc(episode.start), utc(episode.opened), utc(episode.end)
    alert.summary, alert.variables = episode.describe(episode.own)
    if alert.closed_by != "person":
        repair = episode.repair
        alert.closed = None if episode.over is None else utc(episode.over)
        alert.closed_by = repair.kind if repair else "condition" if alert.closed else None
        alert.state = "closed" if alert.closed else "acknowledged" if alert.acknowledged else "open"
        alert.outcome = "fault_found" if episode.explained else None
    alert.prevented = bool(
        episode.explained and episode.repair and episode.repair.in_time and alert.outcome == "fault_found"
    )
    alert.live |= alert.state != "closed"
    if before == "" or (before == "closed" != alert.state):
        outbox.opened(alert)
    if alert.state == "closed" and (before != "closed" or result != (alert.outcome, alert.prevented)):
        outbox.changed(alert, "alert.closed")


def _vanish(session: Session, alert: AlertRow, outbox: Outbox) -> None:
    """Corrected records, or another model or definition, no longer show it."""
    if not alert.live:
        session.delete(alert)
    elif alert.state != "closed":
        alert.state, alert.closed, alert.closed_by = "closed", now(), "withdrawn"
        outbox.changed(alert, "alert.closed")


def withdraw(
    session: Session, fleet: str, source: AlertSource, rule: str, *, but: Collection[str] = ()
) -> None:
    """The rule's alerts, but for those of these trains."""
    outbox = Outbox(session, fleet, "UTC")
    for alert in _alerts(session, fleet, source, rule, col(AlertRow.train).not_in(but)):
        _vanish(session, alert, outbox)
