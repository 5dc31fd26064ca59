"""The learners that work on the paper's features."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from infra.api.studies import Learner
from model_service.studies.techlok.bayes import bayes
from model_service.studies.techlok.lesson import Fitted, Lesson
from model_service.studies.techlok.ripper import ripper

TREES = 40


def _fitted(estimator: Any, lesson: Lesson) -> Fitted:
    estimator.fit(lesson.values, lesson.positive)
    return Fitted(lambda values: estimator.predict_proba(values)[:, 1].astype(np.float64), len(lesson.names))


def _forest(lesson: Lesson) -> Fitted:
    leaf = 1 + len(lesson.positive) // 500
    return _fitted(
        RandomForestClassifier(TREES, min_samples_leaf=leaf, n_jobs=1, random_state=lesson.seed), lesson
    )


def _logistic(lesson: Lesson) -> Fitted:
    without_extremes = FunctionTransformer(lambda scaled: scaled.clip(-6, 6))
    return _fitted(make_pipeline(StandardScaler(), without_extremes, LogisticRegression(C=0.01)), lesson)


def _boosted(lesson: Lesson) -> Fitted:
    return _fitted(
        GradientBoostingClassifier(
            n_estimators=60, max_depth=2, min_samples_leaf=3, max_features=0.1, random_state=lesson.seed
        ),
        lesson,
    )


def _auto(lesson: Lesson) -> Fitted:
    both = _logistic(lesson), _boosted(lesson)
    return Fitted(
        lambda values: expit(sum(logit(one.probability(values).clip(1e-6, 1 - 1e-6)) for one in both) / 2),
        len(lesson.names),
    )


_LEARNERS: dict[Learner, Callable[[Lesson], Fitted]] = {
    "ripper": ripper,
    "forest": _forest,
    "bayes": bayes,
    "auto": _auto,
    "boosted": _boosted,
    "logistic": _logistic,
}


def learn(learner: Learner, lesson: Lesson) -> Fitted:
    """Where a selector has left no feature, every row gets the lesson's share of positives."""
    if not lesson.names:
        return Fitted(lambda values: np.full(len(values), lesson.positive.mean()), 0)
    return _LEARNERS[learner](lesson)
