"""Fitting the learners on some days."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from infra.api.models import Method, Recipe
from infra.errors import Problem
from infra.threads import in_threads
from model_service.features.choosing import FAILURES, choose
from model_service.features.computing import compute
from model_service.features.panel import Feature, Flags, Floats, Panel, Rows
from model_service.features.wording import Phrase, phrase, shown_as
from model_service.learning.labels import Labels, warning_windows
from model_service.learning.predictor import Learner, Predictor, Scaling
from model_service.learning.trees import from_forest, from_lightgbm

_MOST_WARNING_DAYS = 12_000
_FEWEST_HEALTHY_DAYS = 12_000
_BINNING = {
    "max_bin": 63,
    "feature_pre_filter": False,
    "bin_construct_sample_cnt": 5000,
    "seed": 0,
    "verbose": -1,
    "num_threads": 1,
}
_ALIKE = 0.95
_LOGARITHMIC = {"sum", "decayed", "per_hour", "tf_idf", "days_since", "km_since"}
warnings.filterwarnings("ignore", category=ConvergenceWarning)


def _phrases(panel: Panel, features: list[Feature], rows: Rows) -> list[Phrase]:
    shown = [shown_as(feature) for feature in features]
    distinct = list(dict.fromkeys(shown))
    usual: dict[Feature, float | None] = {}
    for feature, values in zip(
        distinct, compute(panel, distinct, rows[:: len(rows) // 3000 + 1]), strict=True
    ):
        known = values[~np.isnan(values)]
        middle = np.mean if feature.transform == "sum" else np.median
        usual[feature] = float(f"{middle(known):.4g}") if len(known) else None
    for feature, one in zip(features, shown, strict=True):
        if feature.transform == "own_rate":
            usual[one] = float(f"{feature.usual * one.days:.3g}")
    return [
        phrase(one, panel.titles.get(one.key.subject, "Failure of this type"), usual[one]) for one in shown
    ]


def fit_baseline(panel: Panel, labels: Labels, rows: Rows, horizon: int) -> Predictor:
    """Each train's own past rate, trusted as far as it has foretold anything."""
    rows = rows[:: len(rows) // 200_000 + 1]
    warning = labels.warning[rows]
    rate = float(-np.log1p(-(warning.sum() + 0.5) / (len(rows) + 1)) / horizon)
    options = [Feature(FAILURES, "own_rate", horizon, rate, prior) for prior in (64, 16, 4, 1, 0.25)]
    log_odds = compute(panel, options, rows)
    best = options[
        int(np.logaddexp(0, np.where(warning, -log_odds, log_odds)).sum(axis=1, dtype=np.float64).argmin())
    ]
    usual = np.float32(np.log(np.expm1(rate * horizon)))
    one = np.ones(1, np.float32)
    scaling = Scaling(unit=0 * one, unknown=usual * one, mean=usual * one, scale=one)
    return Predictor(
        [best], _phrases(panel, [best], rows), scaling, [Learner("own rate", float(usual), one)], [1], 0
    )


@dataclass
class _Lesson:
    """A sample of the days. It holds too many warning days, which `shift` takes back out of the log-odds."""

    features: list[Feature]
    values: Floats
    warning: Flags
    shift: float
    days_per_failure: float

    @cached_property
    def scaling(self) -> Scaling:
        unit, unknown, mean, scale = (np.zeros(len(self.features), np.float32) for _ in range(4))
        for at, feature in enumerate(self.features):
            healthy = self.values[at][~self.warning]
            if feature.transform in _LOGARITHMIC:
                typical = np.nanmean(self.values[at]) if not np.isnan(self.values[at]).all() else 1
                unit[at] = max(typical, 1e-6) * (0.05 if feature.transform.endswith("since") else 1)
                healthy = np.log1p(np.maximum(healthy, 0) / unit[at])
            known = healthy[~np.isnan(healthy)].astype(np.float64)
            if len(known):
                # What has never happened is taken as long ago.
                unknown[at] = known.max() if feature.transform.endswith("since") else known.mean()
                filled = np.where(np.isnan(healthy), unknown[at], healthy).astype(np.float64)
                mean[at], scale[at] = filled.mean(), filled.std()
        return Scaling(unit, unknown, mean, np.where(scale > 1e-6 * abs(mean), scale, 1).astype(np.float32))

    @cached_property
    def scaled(self) -> Floats:
        return np.ascontiguousarray(self.scaling.apply(self.values).T)

    def without_near_copies(self) -> "_Lesson":
        """Of features that move together, the first. Copies cost time and split a reason in two."""
        some = slice(None, None, len(self.warning) // 4000 + 1)
        scaled = self.scaling.apply(self.values[:, some]).astype(np.float64)
        scaled -= scaled.mean(axis=1, keepdims=True)
        scaled /= np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1e-12)
        alike, kept = np.abs(scaled @ scaled.T) > _ALIKE, list[int]()
        for at in range(len(self.features)):
            if not alike[at, kept].any():
                kept.append(at)
        return replace(self, features=[self.features[at] for at in kept], values=self.values[kept])

    @cached_property
    def binned(self) -> Any:
        return _lightgbm().Dataset(self.values.T, self.warning, params=dict(_BINNING)).construct()


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise Problem(
            "LightGBM needs the system's OpenMP: `apt install libgomp1` or `brew install libomp`.", 500
        ) from error
    return lightgbm


def _logistic(name: str, lesson: _Lesson, penalty: float) -> Learner:
    fitted = LogisticRegression(C=1 / (penalty * lesson.days_per_failure), max_iter=60, tol=1e-3).fit(
        lesson.scaled, lesson.warning
    )
    return Learner(name, float(fitted.intercept_[0]) + lesson.shift, fitted.coef_[0].astype(np.float32))


def _boosted(name: str, lesson: _Lesson, leaves: int, rounds: int, rate: float) -> Learner:
    options = {
        "objective": "binary",
        "num_leaves": leaves,
        "learning_rate": rate,
        # The days before one failure are nearly one example, and a leaf must rest on more than one.
        "min_data_in_leaf": max(20, round(8 * lesson.days_per_failure)),
        "lambda_l2": 4 * lesson.days_per_failure,
        "feature_fraction": 0.4,
        "deterministic": True,
        "force_col_wise": True,
    }
    booster = _lightgbm().train(options | _BINNING, lesson.binned, rounds)
    return Learner(name, lesson.shift, trees=from_lightgbm(booster.dump_model()))


def _forest(name: str, lesson: _Lesson) -> Learner:
    forest = RandomForestClassifier(
        60,
        min_samples_leaf=max(3, round(2 * lesson.days_per_failure)),
        max_leaf_nodes=512,
        max_samples=0.5,
        n_jobs=-1,
        random_state=0,
    )
    return Learner(
        name, lesson.shift, trees=from_forest(forest.fit(lesson.values.T, lesson.warning)), votes=True
    )


_LEARNERS: dict[str, Callable[[str, _Lesson], Learner]] = {
    "logistic, cautious": lambda name, lesson: _logistic(name, lesson, 100),
    "logistic, free": lambda name, lesson: _logistic(name, lesson, 5),
    "boosted, shallow": lambda name, lesson: _boosted(name, lesson, 4, 80, 0.08),
    "boosted, deep": lambda name, lesson: _boosted(name, lesson, 14, 120, 0.08),
    "forest": _forest,
}


def learners_of(method: Method) -> list[str]:
    return [
        name for name in _LEARNERS if name.startswith(("logistic", "boosted") if method == "auto" else method)
    ]


def fit(
    panel: Panel,
    labels: Labels,
    rows: Rows,
    recipe: Recipe,
    baseline: Predictor,
    blend: dict[str, float],
    bias: float,
) -> tuple[Predictor, int]:
    """The predictor with the learners named in `blend`, and the number of features that were considered."""
    warning = labels.warning[rows]
    failures = len(warning_windows(panel, labels, rows, recipe.horizon_days)[0])
    expected = expit(compute(panel, baseline.features, rows)[0])
    choice = choose(panel, rows, warning - expected, failures, recipe)
    features = (
        baseline.features if recipe.features == "all" or not choice.features else []
    ) + choice.features

    positives, negatives = int(warning.sum()), int((~warning).sum())
    of_positives = min(1, _MOST_WARNING_DAYS / positives)
    of_negatives = min(1, max(_FEWEST_HEALTHY_DAYS, 2 * positives * of_positives) / negatives)
    sample = rows[np.random.default_rng(0).random(len(rows)) < np.where(warning, of_positives, of_negatives)]
    shift = float(np.log(of_negatives / of_positives))
    lesson = _Lesson(
        features,
        compute(panel, features, sample),
        labels.warning[sample],
        shift,
        max(positives * of_positives / failures, 1),
    )

    lesson = lesson.without_near_copies()
    families = [list(names) for _, names in groupby(blend, key=lambda name: name.partition(",")[0])]
    # A family shares its form of the lesson. On samples this small, a thread each beats threads within one.
    fitted = in_threads(lambda names: [_LEARNERS[name](name, lesson) for name in names], families)
    features, learners = lesson.features, list(chain.from_iterable(fitted))
    scaling = lesson.scaling if any(learner.weights is not None for learner in learners) else None
    return Predictor(
        features, _phrases(panel, features, rows), scaling, learners, list(blend.values()), bias
    ), choice.considered
