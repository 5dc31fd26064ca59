"""A monitor over a fleet. A stream is one train's readings from its start or a reset until the next reset."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import groupby, pairwise

import numpy as np

from infra.api.fleets import Kind
from infra.api.monitors import LEAST_REFERENCE, MOST_READINGS, MonitorDefinition, ReferencePeriod
from infra.clock import zone
from infra.messages.fleet import FleetSnapshot
from model_service.monitors.loading import Wanted, batches
from model_service.monitors.readings import FOREVER, OUTLIER, Outliers, Readings
from model_service.monitors.series import names_in, series_of
from model_service.monitors.watching import Course, Learned, Watcher

USUAL_REFERENCE, USUAL_DAILY_REFERENCE = 400, 60


@dataclass
class Stream:
    train: str
    since: int
    until: int
    course: Course = field(default_factory=Course)
    """What stands of an earlier run."""
    outliers: Callable[[], Outliers] = lambda: np.empty(0, OUTLIER)


def streams_of(train: str, resets: Sequence[int]) -> list[Stream]:
    return [Stream(train, since, until) for since, until in pairwise([-FOREVER, *sorted(resets), FOREVER])]


def kinds_read(fleet: FleetSnapshot, names: Sequence[str]) -> list[Kind]:
    return sorted({"telemetry" if series_of(fleet, one).source == "telemetry" else "logs" for one in names})


def trains_read(fleet: FleetSnapshot, definition: MonitorDefinition) -> list[str]:
    kinds = kinds_read(fleet, definition.variables)
    return sorted({train for kind in kinds for train in fleet.holdings[kind].trains})


def counts_codes(fleet: FleetSnapshot, definition: MonitorDefinition) -> bool:
    return any(series_of(fleet, name).source == "code" for name in names_in(definition))


def reference_of(fleet: FleetSnapshot, definition: MonitorDefinition) -> int | timedelta | ReferencePeriod:
    daily = all(series_of(fleet, name).source == "code" for name in definition.variables)
    return definition.reference or (USUAL_DAILY_REFERENCE if daily else USUAL_REFERENCE)


def period_of(fleet: FleetSnapshot, period: ReferencePeriod) -> tuple[int, int]:
    clock = zone(fleet.settings.timezone)
    return clock.instant(period.first), clock.instant(period.last, day_end=True) + 1


def watch(
    fleet: FleetSnapshot, definition: MonitorDefinition, streams: Sequence[Stream]
) -> Iterator[tuple[Stream, Course, Outliers]]:
    """Each stream as it is now, in the order given."""
    reference = reference_of(fleet, definition)
    courses, least_last_day = [stream.course for stream in streams], None
    if isinstance(reference, ReferencePeriod):
        begin, end = period_of(fleet, reference)
        least_last_day = zone(fleet.settings.timezone).day(end - 1)
        if definition.needs_reference:
            for at, learned in _from_period(fleet, definition, streams, begin, end, least_last_day):
                courses[at] = Course(learned=learned)
        # A train that joined or was reset after the period takes as long a stretch of its own.
        reference = timedelta(microseconds=end - begin)
    wanted = [Wanted(stream.train, stream.since, stream.until) for stream in streams]
    for at, course in enumerate(courses):
        if skipped := course.warm_up():
            wanted[at] = replace(wanted[at], first_day=course.days[skipped])
    arriving = batches(fleet, definition, wanted)
    following = next(arriving, None)
    for at, stream in enumerate(streams):
        watcher = Watcher(definition, reference, courses[at], stream.outliers())
        while following and following[0] == at:
            watcher.see(following[1])
            following = next(arriving, None)
        watcher.finish()
        if least_last_day and (now := watcher.course.learned):
            now.last_day = max(now.last_day, least_last_day)
        yield stream, watcher.course, watcher.outliers


def _from_period(
    fleet: FleetSnapshot,
    definition: MonitorDefinition,
    streams: Sequence[Stream],
    begin: int,
    end: int,
    last_day: int,
) -> Iterator[tuple[int, Learned]]:
    places = [at for at, stream in enumerate(streams) if stream.course.learned is None]
    first_day = zone(fleet.settings.timezone).day(begin)
    wanted = [
        Wanted(streams[at].train, max(streams[at].since, begin), min(streams[at].until, end), first_day)
        for at in places
    ]
    for at, pieces in groupby(batches(fleet, definition, wanted), lambda batch: batch[0]):
        kept: list[Readings] = []
        for _, piece in pieces:
            if sum(map(len, kept)) < MOST_READINGS:
                kept.append(piece)
        if len(reference := Readings.joined(kept)) >= LEAST_REFERENCE:
            yield places[at], Learned.of(definition, reference, last_day)
