"""Selection by correlation: how strongly each series goes with coming failures.

The correlation of a decayed count with the label equals that of the series' own entries with the label
decayed backwards. So thousands of features are judged in one pass over the entries, without being made.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_service.features.kernels import compiled
from model_service.features.panel import Flags, Floats, Key, Panel, Rows

SPANS = np.array([1.5, 7, 45])
_STRETCH_DAYS = 120


@dataclass(frozen=True)
class Screened:
    key: Key
    strength: float
    """In standard errors. Days of one train are not independent, so stretches of them count as one."""
    usual: float
    days: int
    """With an entry."""
    varies: bool


@compiled
def _backwards(residuals: Floats, first_row: Rows, keep: NDArray[np.float64]) -> Floats:
    result = np.zeros((len(residuals), len(keep)), np.float32)
    for row in range(len(residuals) - 1, -1, -1):
        follows = row + 1 < len(residuals) and first_row[row + 1] == first_row[row]
        for span in range(len(keep)):
            result[row, span] = residuals[row] + (keep[span] * result[row + 1, span] if follows else 0)
    return result


@compiled
def _sums(
    rows: Rows, values: Floats, seen: Flags, stretch: Rows, stretches: int, ahead: Floats, damp: bool
) -> NDArray[np.float64]:
    """Per stretch: entries, their sum, damped sum, squares; per span, the label's sum alone and by value."""
    spans = ahead.shape[1]
    sums = np.zeros((stretches, 4 + 2 * spans))
    for entry in range(len(rows)):
        row = rows[entry]
        if seen[row]:
            own, value = stretch[row], np.float64(values[entry])
            sums[own, 0] += 1
            sums[own, 1] += value
            value = np.sqrt(abs(value)) if damp else value
            sums[own, 2] += value
            sums[own, 3] += value * value
            for span in range(spans):
                sums[own, 4 + span] += ahead[row, span]
                sums[own, 4 + spans + span] += value * ahead[row, span]
    return sums


def screen(panel: Panel, keys: list[Key], rows: Rows, surprise: Floats) -> list[Screened]:
    """`surprise` is the label less its expected value, on the `rows` that are learned from."""
    residuals = np.zeros(len(panel.day), np.float32)
    residuals[rows] = surprise - surprise.mean()
    ahead = _backwards(residuals, panel.first_row, 1 - 1 / SPANS)
    last = np.full(len(panel.trains), -1)
    last[panel.train[rows]] = rows
    index = np.arange(len(panel.day), dtype=np.int32)
    seen = panel.ok & (index <= last[panel.train])
    begins = ((index - panel.first_row) % _STRETCH_DAYS == 0) & (index <= last[panel.train])
    stretch, stretches = (np.cumsum(begins) - 1).astype(np.int32), int(begins.sum())
    train_of = np.unique(panel.train[begins], return_inverse=True)[1]
    every_day = _sums(index, panel.ones, seen, stretch, stretches, ahead, False)
    scatter = np.square(ahead[seen]).mean(axis=0, dtype=np.float64)
    found = []
    for key in keys:
        series = panel.series[key]
        sums = _sums(
            series.rows,
            series.values,
            seen,
            stretch,
            stretches,
            ahead,
            key.adds_up or key.measure in ("variance", "length"),
        )
        if entries := int(sums[:, 0].sum()):
            base = every_day if key.adds_up else sums
            strength, varies = _strength(sums, base, train_of, scatter)
            found.append(
                Screened(
                    key, strength, float(np.float32(sums[:, 1].sum() / base[:, 0].sum())), entries, varies
                )
            )
    return found


def _strength(
    sums: NDArray[np.float64],
    base: NDArray[np.float64],
    train_of: NDArray[np.intp],
    scatter: NDArray[np.float64],
) -> tuple[float, bool]:
    days, total, squares = base[:, 0], sums[:, 2], sums[:, 3].sum()
    fleet_mean = np.full(len(days), total.sum() / days.sum())
    own_mean = (np.bincount(train_of, total) / np.maximum(np.bincount(train_of, days), 1))[train_of]
    varies, best = squares - fleet_mean @ total > 1e-9 * squares, 0.0
    for mean in (fleet_mean, own_mean) if varies else ():
        scores = sums[:, 4 + len(SPANS) :] - mean[:, None] * base[:, 4 : 4 + len(SPANS)]
        # A rare code that never met a failure would look certain by its own scatter alone.
        variance = np.maximum(
            np.square(scores).sum(axis=0), max(squares - mean @ total, 1e-9 * squares) * scatter
        )
        best = max(best, float((np.abs(scores.sum(axis=0)) / np.sqrt(variance + 1e-30)).max()))
    return round(best, 4), bool(varies)
