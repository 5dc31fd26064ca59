"""What each feature is. This one code path serves training and scoring."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from model_service.features import kernels
from model_service.features.panel import (
    ACTIVE_HOURS,
    ALL_EVENTS,
    NO_MARK,
    NOTHING,
    Feature,
    Flags,
    Floats,
    Key,
    Panel,
    Rows,
    Series,
)

OWN_NORMAL_DAYS = 90
_OBSERVED = Key("usage", "observed", "count")


@cache
def _fade(days: int) -> Floats:
    """An entry's weight by age.

    The weights add up to `days`, so a decayed count compares with a plain one.
    """
    fade = ((1 - 1 / days) ** np.arange(20 * days + 1)).astype(np.float32)
    fade[-1] = 0
    return fade


def compute(panel: Panel, features: Sequence[Feature], rows: Rows) -> Floats:
    """A row for each feature, a column for each of the panel's `rows`, which ascend. NaN is unknown."""
    values, computer = np.empty((len(features), len(rows)), np.float32), _Computer(panel, rows)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        for at, feature in enumerate(features):
            values[at] = getattr(computer, feature.transform)(feature)
    return values


def silent(panel: Panel, variable: Key, rows: Rows) -> Flags:
    """Where a variable has had no reading for three days."""
    return np.asarray(np.isnan(compute(panel, [Feature(variable, "daily_mean", 3)], rows)[0]))


class _Computer:
    def __init__(self, panel: Panel, rows: Rows) -> None:
        self._panel, self._rows, self._first = panel, rows, panel.first_row[rows]
        self._walk: tuple[Key, Series, Rows, Rows] | None = None
        self._exposure: dict[int, Floats] = {}

    def _along(self, key: Key) -> tuple[Series, Rows, Rows]:
        if self._walk is None or self._walk[0] != key:
            series = self._panel.observed if key == _OBSERVED else self._panel.series.get(key, NOTHING)
            self._walk = key, series, *kernels.reach(series.rows, self._rows, self._first)
        return self._walk[1:]

    def _decayed(self, key: Key, days: int, *, of_ones: bool = False) -> Floats:
        series, begin, end = self._along(key)
        values = self._panel.ones[: len(series.rows)] if of_ones else series.values
        return kernels.decayed(series.rows, values, series.happened, self._rows, begin, end, _fade(days))

    def _recent(self, key: Key, days: int) -> Floats:
        series, begin, end = self._along(key)
        return kernels.recent(series.values, series.rows, series.happened, self._rows, begin, end, days)

    def _mean(self, key: Key, days: int) -> Floats:
        weight = self._decayed(key, days, of_ones=True)
        return np.where(weight > 0.01, self._decayed(key, days) / weight, np.float32(np.nan))

    def sum(self, feature: Feature) -> Floats:
        return np.asarray(self._recent(feature.key, feature.days)[1])

    def per_hour(self, feature: Feature) -> Floats:
        return self._ratio(feature, ACTIVE_HOURS)

    def tf_idf(self, feature: Feature) -> Floats:
        return self._ratio(feature, ALL_EVENTS) * np.float32(feature.parameter)

    def _ratio(self, feature: Feature, whole: Key) -> Floats:
        return np.asarray(self.sum(feature) / np.maximum(self._recent(whole, feature.days)[1], 1))

    def slope(self, feature: Feature) -> Floats:
        """The regression line's rise per day, as in Techlok's section 6.1."""
        count, total, ages, squares, products = self._recent(feature.key, feature.days)
        if feature.key.adds_up:
            every = np.arange(feature.days)
            count, ages, squares = feature.days, int(every.sum()), int((every**2).sum())
        spread = count * squares - ages * ages
        return np.where(spread > 0, (ages * total - count * products) / spread, np.nan)

    def decayed(self, feature: Feature) -> Floats:
        """A day without data counts as a usual day of the fleet, not as a quiet one."""
        if feature.key.source == "mark":
            return np.maximum(self._decayed(feature.key, feature.days), 0)
        if feature.days not in self._exposure:
            self._exposure[feature.days] = np.maximum(
                feature.days - self._decayed(_OBSERVED, feature.days), 0
            )
        return (
            self._decayed(feature.key, feature.days)
            + np.float32(feature.usual) * self._exposure[feature.days]
        )

    def level(self, feature: Feature) -> Floats:
        return self._mean(feature.key, feature.days)

    def daily_mean(self, feature: Feature) -> Floats:
        count, total, *_ = self._recent(feature.key, feature.days)
        return np.asarray(total / count)

    def against_own(self, feature: Feature) -> Floats:
        """How far the last days are from the train's own normal; of a count, in its usual scatter."""
        if not feature.key.adds_up:
            return self.level(feature) - self._mean(feature.key, OWN_NORMAL_DAYS)
        expected = self.decayed(feature._replace(days=OWN_NORMAL_DAYS)) * (feature.days / OWN_NORMAL_DAYS)
        return np.asarray(np.sqrt(self.decayed(feature) + 0.375) - np.sqrt(expected + 0.375))

    def _latest(self, key: Key) -> Rows:
        series, begin, end = self._along(key)
        return kernels.latest_row(series.latest, begin, end)

    def days_since(self, feature: Feature) -> Floats:
        latest = self._latest(feature.key)
        return np.where(latest > NO_MARK, self._rows - latest, np.nan)

    def km_since(self, feature: Feature) -> Floats:
        latest, odometer = self._latest(feature.key), self._panel.odometer
        return np.where(latest >= self._first, odometer[self._rows] - odometer[np.maximum(latest, 0)], np.nan)

    def cycle(self, feature: Feature) -> Floats:
        """Days until the next visit is due, where the fleet's visits keep a rhythm of `days`."""
        return np.asarray(feature.days - self.days_since(feature) % feature.days)

    def own_rate(self, feature: Feature) -> Floats:
        """The log-odds of a failure within `days`, at the train's own rate drawn towards the fleet's."""
        series, begin, end = self._along(feature.key)
        within = series.values * (series.happened >= self._panel.first_row[series.rows])
        totals = np.concatenate([[0], np.cumsum(within, dtype=np.float64)])
        prior = feature.parameter
        rate = (totals[end] - totals[begin] + prior) / (self._rows - self._first + 1 + prior / feature.usual)
        return np.asarray(np.log(np.expm1(np.minimum(rate * feature.days, 20))), np.float32)

    def fixed(self, feature: Feature) -> Floats:
        if feature.key.source == "calendar":
            return ((self._panel.day[self._rows] + 3) % 7).astype(np.float32)
        unknown = np.full(len(self._panel.trains), 0 if feature.key.measure == "is" else np.nan, np.float32)
        return self._panel.attributes.get(feature.key, unknown)[self._panel.train[self._rows]]
