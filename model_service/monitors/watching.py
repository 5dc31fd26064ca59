"""One train's readings through one monitor.

The outliers are a function of the stored readings alone. After a change, the stream is taken up again at
the first day that changed, with as many earlier readings as the method looks back. So neither the cutting
into uploads, nor their order, nor a restart has any part in the result.
"""

from bisect import bisect_left
from datetime import timedelta

import numpy as np
from pydantic import BaseModel

from infra.api.monitors import LEAST_REFERENCE, MOST_READINGS, MonitorDefinition
from infra.clock import DAY, micros
from model_service.monitors.baseline import learn
from model_service.monitors.methods import Auto, Method, Stretch, fit
from model_service.monitors.readings import OUTLIER, Outliers, Readings

VALUES_AT_ONCE = 1_000_000


class Learned(BaseModel):
    method: Method
    reference: tuple[int, int] | None = None
    readings: int = 0
    doubts: list[tuple[int, str]] = []
    """The variables whose reference does not look healthy, and why."""
    last_day: int
    """A change up to this day can change what was learned."""

    @classmethod
    def of(cls, definition: MonitorDefinition, reference: Readings, last_day: int) -> "Learned":
        reference = reference[:MOST_READINGS]
        method = fit(definition, reference)
        if not definition.needs_reference:
            return cls(method=method, last_day=last_day)
        doubts = (method.baseline if isinstance(method, Auto) else learn(reference.values)).doubts
        period = reference.time[0], reference.time[-1]
        return cls(method=method, reference=period, readings=len(reference), doubts=doubts, last_day=last_day)


class Course(BaseModel):
    """How far a stream has come."""

    learned: Learned | None = None
    any_judged: bool = False
    first_time: int = 0
    last_time: int = 0
    days: list[int] = []
    counts: list[int] = []
    """Of the readings on each of those days."""

    def before(self, day: int) -> "Course":
        """What still stands when the readings change from that day on."""
        kept = bisect_left(self.days, day)
        if self.learned is None or day <= self.learned.last_day or not kept:
            return Course()
        return self.model_copy(update={"days": self.days[:kept], "counts": self.counts[:kept]})

    def warm_up(self) -> int:
        """How many of its days need not be read again."""
        if self.learned is None or not self.days:
            return 0
        if isinstance(reach := self.learned.method.reach(), int):
            return max(0, len(self.days) - 1 - int(np.searchsorted(np.cumsum(self.counts[::-1]), reach)))
        return bisect_left(self.days, self.days[-1] - micros(reach) // DAY - 2)


class Watcher:
    """Give it the readings from the course's warm-up on, and then call `finish`."""

    def __init__(
        self, definition: MonitorDefinition, reference: int | timedelta, course: Course, outliers: Outliers
    ) -> None:
        self._definition, self._reference, self.course = definition, reference, course.model_copy(deep=True)
        self._first_index = sum(course.counts[: course.warm_up()])
        self._old = sum(course.counts) - self._first_index
        self.outliers = outliers if course.days else np.empty(0, OUTLIER)
        self._pieces: list[Readings] = []
        self._seen = self._first_index
        self._counted = sum(course.counts)

    def see(self, readings: Readings) -> None:
        if self._seen == 0:
            self.course.first_time = int(readings.time[0])
        self._count(readings[max(self._counted - self._seen, 0) :])
        self._seen += len(readings)
        self._pieces.append(readings)
        self.course.last_time = int(readings.time[-1])
        # Judging less than the warm-up at a time would mostly repeat it.
        if self._seen - self._first_index - self._old >= max(
            VALUES_AT_ONCE / readings.values.shape[1], self._old
        ):
            self.finish()

    def _count(self, new: Readings) -> None:
        days, counts = self.course.days, self.course.counts
        for day, count in zip(*(one.tolist() for one in np.unique(new.day, return_counts=True)), strict=True):
            if days and days[-1] >= day:
                counts[-1] += count
            else:
                days.append(day)
                counts.append(count)

    def finish(self) -> None:
        if not self._pieces:
            return
        self._pieces = [readings] = [Readings.joined(self._pieces)]
        course = self.course
        course.learned = course.learned or self._learn(readings)
        if course.learned is None:
            return
        method, last_old = course.learned.method, self._first_index + self._old - 1
        at = np.searchsorted(self.outliers["index"], last_old)
        was_outlier = self.outliers["index"][at : at + 1].tolist() == [last_old]
        verdicts = method.judge(
            Stretch(readings, self._old, self._first_index, course.first_time, was_outlier)
        )
        standing = self.outliers[: np.searchsorted(self.outliers["index"], verdicts.first_index)]
        self.outliers, course.any_judged = np.concatenate([standing, verdicts.outliers]), verdicts.any_judged

        reach = method.reach()
        done = (
            max(len(readings) - reach, 0)
            if isinstance(reach, int)
            else int(np.searchsorted(readings.time, course.last_time - micros(reach)))
        )
        self._pieces, self._old = [readings[done:]], len(readings) - done
        self._first_index += done

    def _learn(self, readings: Readings) -> Learned | None:
        if not self._definition.needs_reference:
            size = needed = 1
        elif isinstance(self._reference, int):
            size = needed = self._reference
        else:
            # Only a later reading shows that the period is over.
            within = int(np.searchsorted(readings.time, readings.time[0] + micros(self._reference)))
            size, needed = max(within, LEAST_REFERENCE), max(within + 1, LEAST_REFERENCE)
        if len(readings) < needed:
            return None
        return Learned.of(self._definition, readings[:size], int(readings.day[needed - 1]))
