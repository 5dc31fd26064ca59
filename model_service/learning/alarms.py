"""From risks to alerts, and what a depot counts of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from infra.api.models import Catch, LateCatch
from model_service.features.panel import Flags, Floats, Panel, Rows
from model_service.learning.labels import Labels, warning_windows

_LAGS = (1, 3, 7)


def sustained(risk: Floats, train: NDArray[np.integer], days: int) -> Floats:
    """The lowest risk of each row and those just before, so that one threshold asks for days in a row."""
    lowest = risk.copy()
    for back in range(1, days):
        lowest[:back] = 0
        lowest[back:] = np.minimum(lowest[back:], np.where(train[back:] == train[:-back], risk[:-back], 0))
    return lowest


@dataclass
class Record:
    """Risks of some labelled rows, to be held against the failures."""

    panel: Panel
    labels: Labels
    rows: Rows
    risk: Floats
    horizon: int
    consecutive_days: int

    @cached_property
    def _level(self) -> Floats:
        return sustained(self.risk, self.panel.train[self.rows], self.consecutive_days)

    @cached_property
    def _windows(self) -> tuple[Rows, Rows, NDArray[np.int64]]:
        return warning_windows(self.panel, self.labels, self.rows, self.horizon)

    @property
    def failures(self) -> int:
        return len(self._windows[0])

    def _warnings(self, alerted: NDArray[np.intp], delay: NDArray[np.int64] | int) -> NDArray[np.int64]:
        """For each failure that was caught, the days from when its first alert could be seen."""
        begin, end, failure = self._windows
        first = np.append(alerted, len(self.rows))[np.searchsorted(alerted, begin)]
        caught = first < end
        seen = (self.rows + delay)[first[caught]]
        days = failure[caught] - seen
        return np.asarray(days[days > 0])

    def catch(self, threshold: float) -> Catch:
        """An alert is a run of days, with breaks of up to two.

        It is false unless a failure, or a repair that prevented it, follows one of them.
        """
        alerted = np.flatnonzero(self._level >= np.float32(threshold))
        rows = self.rows[alerted]
        begins: Flags = (np.diff(rows, prepend=-9) > 3) | (np.diff(self.panel.train[rows], prepend=-1) != 0)
        right = np.bincount(np.cumsum(begins) - 1, self.labels.warning[rows]) > 0
        right |= np.bincount(np.cumsum(begins) - 1, self.labels.repair_ahead[rows]) > 0
        warnings = self._warnings(alerted, 0)
        return Catch(
            threshold=threshold,
            failures_caught=len(warnings),
            share_caught=round(len(warnings) / max(self.failures, 1), 4),
            median_warning_days=float(np.median(warnings)) if len(warnings) else None,
            false_alarms_per_train_year=round(float((~right).sum()) / len(self.rows) * 365.25, 3),
            alert_precision=round(float(right.mean()), 4) if len(right) else None,
        )

    def trade_off(self) -> list[Catch]:
        """From few alerts to many. A risk below twice the usual one is no news."""
        thresholds = np.quantile(self._level, 1 - np.geomspace(0.0005, 0.3, 24))
        usual = float(self.labels.warning[self.rows].mean())
        floor = min(2 * usual, (1 + usual) / 2)
        return [
            self.catch(one)
            for one in sorted({float(f"{max(one, floor):.3g}") for one in thresholds}, reverse=True)
        ]

    def with_lag(self, threshold: float) -> list[LateCatch]:
        alerted = np.flatnonzero(self._level >= np.float32(threshold))
        delays: dict[int | None, NDArray[np.int64] | int] = {lag: lag for lag in _LAGS}
        arrived = self.panel.arrived[self.rows]
        if (arrived >= 0).mean() > 0.5:
            delays[None] = np.maximum(arrived.astype(np.int64) - self.panel.day[self.rows], 0)
        found = {lag: self._warnings(alerted, delay) for lag, delay in delays.items()}
        return [
            LateCatch(
                lag_days=lag,
                share_caught=round(len(days) / max(self.failures, 1), 4),
                median_warning_days=float(np.median(days)) if len(days) else None,
            )
            for lag, days in found.items()
        ]
