"""Which features a model gets. Only the days that it learns from have a say."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from infra.api.models import Recipe
from infra.messages.truth import FAILURE, VISIT
from model_service.features.panel import ALL_EVENTS, DISTANCE, WEEKDAY, Feature, Floats, Key, Panel, Rows
from model_service.features.screening import Screened, screen

FAILURES = Key("mark", FAILURE, "count")
_VISITS = Key("mark", VISIT, "count")
_FEWEST_DAYS = 8
_ALWAYS_MARKS = 16
_NOTABLE = 2.5
_MOST_SERIES = 20
_FEW_SERIES = 30


@dataclass(frozen=True)
class Choice:
    features: list[Feature]
    considered: int


def choose(panel: Panel, rows: Rows, surprise: Floats, failures: int, recipe: Recipe) -> Choice:
    learned_until = int(panel.day[rows].max())
    recorded = sorted(key for key in panel.series if key.source != "mark")
    candidates = [
        one for one in screen(panel, recorded, rows, surprise) if one.varies and one.days >= _FEWEST_DAYS
    ]
    candidates.sort(key=lambda one: (-one.strength, one.key))
    has_distance = any(one.key == DISTANCE for one in candidates)
    observed = int((panel.ok & (panel.day <= learned_until)).sum())

    def features_of(one: Screened) -> list[Feature]:
        return [
            feature._replace(usual=one.usual) for feature in _of_series(one, recipe, observed, has_distance)
        ]

    # Among many series some will look notable by chance, and few failures cannot carry many features.
    most = int(np.clip(failures // 4, 10, _MOST_SERIES))
    chosen = [one for one in candidates if one.strength >= _NOTABLE or len(candidates) <= _FEW_SERIES][
        :most
    ] or candidates[:3]
    chosen += [one for one in candidates if one.key == ALL_EVENTS and one not in chosen]
    always = (
        [*_of_marks(panel, learned_until, has_distance), *_of_attributes(panel, rows)]
        if recipe.features == "all"
        else []
    )
    if recipe.features == "all" and recipe.horizon_days % 7:
        always.append(Feature(WEEKDAY, "fixed"))
    considered = len(always) + sum(len(features_of(one)) for one in candidates)
    return Choice(always + [feature for one in chosen for feature in features_of(one)], considered)


def _of_series(one: Screened, recipe: Recipe, observed: int, has_distance: bool) -> Iterator[Feature]:
    key = one.key
    yield Feature(key, "sum" if key.adds_up else "level")
    yield Feature(key, "slope", recipe.window_days)
    frequent = one.days > observed / 10
    if key.adds_up and (frequent or recipe.features == "paper"):
        yield Feature(key, "per_hour")
        if key.measure == "count" and key.source in ("code", "state"):
            yield Feature(key, "tf_idf", parameter=float(np.log1p(observed / one.days)))
    if recipe.features == "paper":
        return
    if not key.adds_up:
        yield from (Feature(key, "level", days) for days in (3, 14))
        yield Feature(key, "against_own", 2)
        return
    yield from (Feature(key, "decayed", days) for days in (3, 14, 60, 360))
    yield Feature(key, "against_own", 5)
    if key.measure == "count":
        yield Feature(key, "days_since")
        if has_distance and not frequent:
            yield Feature(key, "km_since")


def _of_marks(panel: Panel, until: int, has_distance: bool) -> Iterator[Feature]:
    marks = {
        key: int((panel.day[series.rows] <= until).sum())
        for key, series in panel.series.items()
        if key.source == "mark"
    }
    common = sorted(
        (key for key in marks if marks[key] >= _FEWEST_DAYS),
        key=lambda key: (":" in key.name, -marks[key], key),
    )
    for key in common[:_ALWAYS_MARKS]:
        yield Feature(key, "days_since")
        yield from (
            Feature(key, "decayed", days) for days in ((7, 30, 120, 480) if key == FAILURES else (14, 180))
        )
        if has_distance:
            yield Feature(key, "km_since")
    if _VISITS in common and (rhythm := _rhythm(panel, until)):
        yield Feature(_VISITS, "cycle", rhythm)


def _rhythm(panel: Panel, until: int) -> int | None:
    """The usual number of days between workshop visits, if they keep one."""
    visits = panel.series[_VISITS]
    known = panel.day[visits.rows] <= until
    gaps = np.diff(visits.happened[known])[np.diff(panel.train[visits.rows[known]]) == 0]
    counts = np.bincount(gaps[(gaps >= 5) & (gaps <= 400)], minlength=1)
    return int(counts.argmax()) if counts.max() >= max(20, len(gaps) / 4) else None


def _of_attributes(panel: Panel, rows: Rows) -> Iterator[Feature]:
    trains = np.unique(panel.train[rows])
    for key, by_train in sorted(panel.attributes.items()):
        values = by_train[trains]
        values = values[~np.isnan(values)]
        # What only one or two trains have says which train it is, not what it is like.
        if len(np.unique(values)) > 1 and (key.measure != "is" or values.sum() >= max(3, len(trains) / 100)):
            yield Feature(key, "fixed")
