"""Keeping every monitor in step with its fleet's records."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sqlmodel import Session, col, delete, select

from infra import store
from infra.api.monitors import MonitorDefinition
from infra.database import reading
from infra.fleet_data import snapshot
from infra.jobs.queue import NoArguments
from infra.jobs.run import Progress, Run, handles, warms_up
from infra.messages.fleet import FleetSnapshot
from infra.messages.jobs import WATCH
from infra.threads import in_threads
from model_service.alerts import repairs
from model_service.alerts.life import Told, reconcile, withdraw
from model_service.monitors.describing import worded
from model_service.monitors.episodes import episodes_of
from model_service.monitors.methods import Stretch, fit
from model_service.monitors.outlier_files import read_outliers, write_outliers
from model_service.monitors.readings import FOREVER, Outliers, Readings
from model_service.monitors.seen import Seen
from model_service.monitors.streams import Stream, counts_codes, streams_of, watch
from model_service.monitors.tables import MonitorRow, StreamRow, monitors_of
from model_service.monitors.watching import Course


@dataclass
class _Update:
    monitor: MonitorRow
    seen: Seen
    trains: list[str]
    old_files: set[str | None]
    told: Told
    streams: list[StreamRow] = field(default_factory=list)

    def commit(self, session: Session) -> None:
        row, files = (
            session.get(MonitorRow, self.monitor.id),
            {one.file for one in self.streams},
        )
        if row is None or row.revision != self.monitor.revision:
            store.discard(session, files - self.old_files)
            return
        store.discard(session, self.old_files - files)
        session.exec(
            delete(StreamRow).where(col(StreamRow.monitor) == row.id, col(StreamRow.train).in_(self.trains))
        )
        session.add_all(self.streams)
        reconcile(session, row.fleet, self.told)
        withdraw(session, row.fleet, "monitor", row.name, but=self.seen.versions.keys())
        row.seen = self.seen.model_dump(mode="json")


@warms_up
def compile_kernels() -> None:
    """Numba keeps the result on disk, so only the first start after installing compiles."""
    time = np.arange(100)
    readings = Readings(time, time, time < 0, np.sin(time)[:, None])
    for changes in ({}, {"method": "mcod", "window": 50}):
        definition = MonitorDefinition(variables=["any"]).but(changes)
        fit(definition, readings).judge(Stretch(readings, 0, 0, 0, was_outlier=False))


@handles(WATCH)
def run_monitors(run: Run, _: NoArguments) -> None:
    with reading() as session:
        monitors = monitors_of(session, run.fleet)
    updates = []
    for done, monitor in enumerate(monitors):
        progress = partial(_within, run.progress, done, len(monitors))
        updates.append(_catch_up(snapshot(run.fleet), monitor, progress))
    with run.finish() as session:
        for update in filter(None, updates):
            update.commit(session)


def _within(progress: Progress, done: int, total: int, share: float, step: str) -> None:
    progress((done + share) / total, step)


def _catch_up(fleet: FleetSnapshot, monitor: MonitorRow, progress: Progress) -> _Update | None:
    definition, before = monitor.definition, Seen.model_validate(monitor.seen)
    seen = Seen.of(fleet, definition, monitor.resets)
    if seen == before:
        return None
    changes = seen.changes(before)
    with reading() as session:
        theirs = select(StreamRow).where(StreamRow.monitor == monitor.id, col(StreamRow.train).in_(changes))
        rows = {(row.train, row.since): row for row in session.exec(theirs)}
    told = Told("monitor", monitor.name, fleet.settings.timezone, {}, repairs.of_orders(fleet, changes))
    update = _Update(monitor, seen, list(changes), {row.file for row in rows.values()}, told)
    streams = list(
        _resumed(fleet, monitor, {one: changes[one] for one in changes if one in seen.versions}, rows)
    )

    def judged() -> Iterator[tuple[StreamRow, Outliers | None]]:
        """Each stream's row, and its outliers if they have changed."""
        for done, (stream, course, outliers) in enumerate(watch(fleet, definition, streams)):
            progress(done / len(streams), "watching")
            train, row, old = stream.train, rows.get((stream.train, stream.since)), stream.outliers()
            episodes = episodes_of(
                outliers, definition.quiet, count=sum(course.counts), last_time=course.last_time
            )
            # A train's later streams are told in full once an earlier one has changed.
            if train not in told.episodes and seen.papers.get(train) == before.papers.get(train):
                told.since[train] = _last_standing(old, outliers)
            since = told.since.get(train, -FOREVER)
            told.episodes.setdefault(train, []).extend(
                worded(episodes, definition, course, since=since, reset=stream.until)
            )
            new = StreamRow(
                monitor=monitor.id,
                train=train,
                since=stream.since,
                course=course.model_dump(mode="json"),
                file=row.file if row else None,
                outliers=len(outliers),
                alerting=episodes.lasting,
            )
            yield new, None if len(old) and np.array_equal(old, outliers) else outliers

    # Storing a file is mostly waiting, during which the next trains are judged.
    update.streams += in_threads(_with_file, judged(), threads=4)
    return update


def _with_file(judged: tuple[StreamRow, Outliers | None]) -> StreamRow:
    row, outliers = judged
    if outliers is not None:
        row.file = write_outliers(outliers)
    return row


def _resumed(
    fleet: FleetSnapshot, monitor: MonitorRow, changes: dict[str, int], rows: dict[tuple[str, int], StreamRow]
) -> Iterator[Stream]:
    by_day = counts_codes(fleet, monitor.definition)
    for train, first_day in changes.items():
        for stream in streams_of(train, monitor.resets.get(train, [])):
            if row := rows.get((train, stream.since)):
                course = Course.model_validate(row.course).before(first_day)
                # Whether a day's count stands depends on there being a later day.
                stream.course = course.before(course.days[-1]) if by_day and course.days else course
                if stream.course.days:
                    stream.outliers = partial(read_outliers, row.file)
            yield stream


def _last_standing(old: Outliers, new: Outliers) -> int:
    """The time of the last reported outlier before any that changed. Episodes that end earlier stand."""
    size = min(len(old), len(new))
    same = new[: np.append(old[:size] != new[:size], True).argmax()]
    return int(same["time"][same["reported"] != FOREVER].max(initial=-FOREVER))
