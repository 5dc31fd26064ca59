"""The three methods behind one verb. Each looks back a bounded way, so any stretch can be judged anew."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from pydantic import BaseModel

from infra.api.monitors import MOST_READINGS, MonitorDefinition
from infra.clock import micros
from model_service.monitors.baseline import Baseline, departures, learn
from model_service.monitors.mcod_choice import choose
from model_service.monitors.readings import FOREVER, Outliers, Readings
from model_service.monitors.windows import Windows

USUAL_FALSE_ALARM_RATE = 0.001
_TIES = 1 + 1e-8
"""In binary, 8.3 - 8.2 is a little more than 0.1. To the user it is a tie."""


@dataclass(frozen=True)
class Stretch:
    """Readings of which the first `old` have been judged before."""

    readings: Readings
    old: int
    first_index: int
    origin: int
    """The time of the train's first reading."""
    was_outlier: bool
    """Whether the last old reading is one."""


@dataclass(frozen=True)
class Verdicts:
    first_index: int
    """From this reading on, these outliers replace those found before."""
    outliers: Outliers
    any_judged: bool = True


class Auto(BaseModel):
    baseline: Baseline
    reference: tuple[int, int]
    """The times of its first and last reading, which are not judged against themselves."""

    def reach(self) -> int | timedelta:
        return self.baseline.reach + 1

    def judge(self, stretch: Stretch) -> Verdicts:
        readings, (first, last) = stretch.readings, self.reference
        parts = departures(self.baseline, readings.values)
        rows = stretch.old + np.flatnonzero((parts[stretch.old :] > 1).any(axis=1))
        rows = rows[(readings.time[rows] < first) | (readings.time[rows] > last)]
        found = readings.outliers(
            rows,
            first_index=stretch.first_index,
            score=parts[rows].max(axis=1),
            variable=parts[rows].argmax(axis=1),
        )
        return Verdicts(stretch.first_index + stretch.old, found)


class Mcod(BaseModel):
    size: int
    slide: int
    by_time: bool
    centre: list[float]
    scale: list[float]
    radius: float
    k: int
    min_life: float

    def reach(self) -> int | timedelta:
        """New readings can make an outlier of one a window back, which has neighbours a window before."""
        return timedelta(microseconds=2 * self.size) if self.by_time else 2 * self.size + 1

    def judge(self, stretch: Stretch) -> Verdicts:
        readings = stretch.readings
        points = (readings.values - self.centre) / self.scale
        by_count = stretch.first_index + np.arange(len(readings))
        positions = readings.time - stretch.origin if self.by_time else by_count
        known = int(positions[stretch.old - 1]) if stretch.old else -1
        # A time window is full once a reading at or after its end has come.
        end = int(positions[-1]) + (not self.by_time)
        lives = Windows(self.size, self.slide).lives(
            points,
            positions,
            begin=known - 2 * self.size + 1,
            end=end,
            radius=self.radius * _TIES,
            k=self.k,
            least=self.min_life,
        )
        revised = int(np.searchsorted(positions, known - self.size, side="right"))
        point, fewest, first_end, mature_end = (column[lives.point >= revised] for column in lives)

        low, high = np.searchsorted(positions, [first_end - self.size, first_end])
        sums = np.cumsum(np.vstack([points[:1] * 0, points - points[0]]), axis=0)
        window_means = points[0] + (sums[high] - sums[low]) / (high - low)[:, None]
        found = readings.outliers(
            point,
            first_index=stretch.first_index,
            score=1 - fewest / self.k,
            variable=np.abs(points[point] - window_means).round(6).argmax(axis=1),
        )
        closing = (
            stretch.origin + mature_end
            if self.by_time
            else readings.time[np.maximum(mature_end - 1 - stretch.first_index, 0)]
        )
        found["reported"] = np.where(mature_end < 0, FOREVER, closing)
        return Verdicts(stretch.first_index + revised, found, end >= self.size)


class Threshold(BaseModel):
    levels: list[tuple[int, float, float]]
    """The side (1 above, -1 below), the level that opens, and the level that closes."""

    def reach(self) -> int | timedelta:
        return 1

    def judge(self, stretch: Stretch) -> Verdicts:
        start = max(stretch.old - 1, 0)
        values = stretch.readings.values[start:, 0]
        rows, score = np.arange(len(values)), np.zeros(len(values))
        for side, opens, closes in self.levels:
            beyond = side * (values - closes)
            opening = side * (values - opens) > 0
            opening[0] |= stretch.was_outlier and beyond[0] > 0
            opened, closed = (np.maximum.accumulate(np.where(at, rows, -1)) for at in (opening, beyond <= 0))
            score = np.where(opened > closed, beyond, score)
        rows = rows[(score > 0) & (start + rows >= stretch.old)]
        found = stretch.readings.outliers(
            start + rows, first_index=stretch.first_index, score=score[rows], variable=np.zeros_like(rows)
        )
        return Verdicts(stretch.first_index + stretch.old, found)


Method = Auto | Mcod | Threshold


def fit(definition: MonitorDefinition, reference: Readings) -> Method:
    """Without `needs_reference`, any readings will do."""
    rate = definition.false_alarm_rate or USUAL_FALSE_ALARM_RATE
    if definition.method == "auto":
        return Auto(
            baseline=learn(reference.values, false_alarm_rate=rate),
            reference=(reference.time[0], reference.time[-1]),
        )
    if definition.method == "mcod":
        return _fit_mcod(definition, reference, rate)
    levels = (1, definition.above, definition.close_below), (-1, definition.below, definition.close_above)
    return Threshold(
        levels=[
            (side, opens, opens if closes is None else closes)
            for side, opens, closes in levels
            if opens is not None
        ]
    )


def _fit_mcod(definition: MonitorDefinition, reference: Readings, rate: float) -> Mcod:
    spans, width = definition.window_and_slide, reference.values.shape[1]
    size, slide = (span if isinstance(span, int) else micros(span) for span in spans)
    by_time = isinstance(spans[0], timedelta)
    centre, scale, radius, k = np.zeros(width), np.ones(width), definition.radius, definition.k
    if definition.needs_reference:
        pace = (len(reference) - 1) / (reference.time[-1] - reference.time[0]) if by_time else 1
        window = int(np.clip(size * pace, 2, MOST_READINGS))
        centre, scale, radius, k = choose(
            reference.values,
            window=window,
            slide=int(np.clip(slide * pace, 1, window)),
            false_alarm_rate=rate,
            normalize=definition.normalize is not False,
            radius=radius,
            k=k,
        )
    return Mcod(
        size=size,
        slide=slide,
        by_time=by_time,
        centre=centre.tolist(),
        scale=scale.tolist(),
        radius=radius,
        k=k,
        min_life=definition.min_life or 0,
    )
