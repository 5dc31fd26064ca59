"""Features in the depot's words."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_service.features.panel import Feature

_STATISTIC = {
    "mean": "mean",
    "min": "lowest",
    "max": "highest",
    "variance": "variance",
    "length": "hours per event",
}


def shown_as(feature: Feature) -> Feature:
    """The figure that stands for a feature in a reason. An engineer can check a count, but no decayed one."""
    if feature.transform in ("days_since", "km_since", "cycle", "fixed"):
        return feature
    if not feature.key.adds_up:
        return feature._replace(transform="daily_mean")
    days = (
        365 if feature.transform == "own_rate" else 7 if feature.transform == "against_own" else feature.days
    )
    return feature._replace(transform="sum", days=days, parameter=0)


def _span(days: int) -> str:
    return "on that day" if days == 1 else f"in {days} days"


def name_of(feature: Feature, title: str) -> str:
    """For lists of weights and drift."""
    measure = {"count": "count", "hours": "hours", "value": "", "is": ""}.get(
        feature.key.measure
    ) or _STATISTIC.get(feature.key.measure, "")
    how = {
        "sum": f"{measure} {_span(feature.days)}",
        "per_hour": f"{measure} per hour of uptime",
        "tf_idf": "tf-idf",
        "slope": f"slope of the daily {measure} over {feature.days} days",
        "decayed": f"{measure} over about {feature.days} days",
        "level": f"{measure} {_span(feature.days)}",
        "against_own": f"{measure} against the train's own normal",
        "days_since": "days since the last",
        "km_since": "km since the last",
        "cycle": "days until the next is due",
        "own_rate": "the train's own rate so far",
    }.get(feature.transform)
    return f"{title}: {how}" if how else title


class Phrase(NamedTuple):
    """How a reason reads, given its figure.

    This much of a model is all that a reader of predictions needs.
    """

    subject: str
    said: str
    """With `{}` for the figure."""
    unknown: str
    usual: float | None

    def text(self, value: float) -> str:
        if math.isnan(value):
            return f"{self.subject}: {self.unknown}"
        if not self.said:
            return self.subject if value else f"not {self.subject}"
        said = self.said.format(figure(value))
        said = re.sub(r"(?<![\d.])1 (day|hour)s", r"1 \1", re.sub(r"^1 times", "once", said))
        return f"{self.subject}: {said}" + ("" if self.usual is None else f", usually {figure(self.usual)}")


def figure(value: float) -> str:
    return (
        f"{value:.0f}"
        if abs(value) >= 100 or value == round(value)
        else f"{value:.{3 if abs(value) >= 1 else 2}g}"
    )


def significant(values: NDArray[np.float64], digits: NDArray[np.int64] | int) -> NDArray[np.float64]:
    with np.errstate(divide="ignore", invalid="ignore"):
        places = np.nan_to_num(digits - 1 - np.floor(np.log10(np.abs(values))), posinf=0, neginf=0)
    # Dividing or multiplying by a whole power of ten gives the number that prints short.
    power = 10.0 ** np.abs(places)
    return np.where(places > 0, np.rint(values * power) / power, np.rint(values / power) * power)


def as_shown(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without the digits that `figure` leaves out."""
    return np.where(
        abs(values) >= 100, np.rint(values), significant(values, np.where(abs(values) >= 1, 3, 2))
    )


def phrase(shown: Feature, title: str, usual: float | None) -> Phrase:
    key = shown.key
    if shown.transform == "fixed":
        said = "" if key.measure == "is" else "day {} after Monday" if key.source == "calendar" else "{}"
        return Phrase(title, said, "not known", usual if key.source == "attribute" and said else None)
    if shown.transform == "cycle":
        return Phrase(title, "by the fleet's usual interval, the next is due in {} days", "none so far", None)
    if shown.transform in ("days_since", "km_since"):
        return Phrase(
            title, "{} days ago" if shown.transform == "days_since" else "{} km ago", "none so far", usual
        )
    if key.adds_up:
        return Phrase(
            title,
            f"{{}} {'times' if key.measure == 'count' else 'hours'} {_span(shown.days)}",
            "not known",
            usual,
        )
    return Phrase(title, f"{_STATISTIC[key.measure]} {{}} {_span(shown.days)}", "no reading", usual)
