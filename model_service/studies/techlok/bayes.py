"""WEKA's default BayesNet: with the class as each feature's only parent, it is naive Bayes over bins."""

import numpy as np
from scipy.special import expit

from model_service.features.panel import Floats
from model_service.learning.trees import Doubles
from model_service.studies.techlok.discretising import binned, mdl_cuts
from model_service.studies.techlok.lesson import Fitted, Lesson

_ALPHA = 0.5


def _log_shares(counts: np.typing.NDArray[np.intp]) -> Doubles:
    return np.asarray(np.log((counts + _ALPHA) / (counts + _ALPHA).sum()))


def bayes(lesson: Lesson) -> Fitted:
    positive, cuts = lesson.positive, mdl_cuts(lesson.values, lesson.positive)
    prior = np.diff(_log_shares(np.bincount(positive, minlength=2)))[0]
    evidence = [
        _log_shares(np.bincount(bins[positive], minlength=bins.max() + 1))
        - _log_shares(np.bincount(bins[~positive], minlength=bins.max() + 1))
        for bins in binned(lesson.values, cuts)
    ]

    def probability(values: Floats) -> Doubles:
        parts = (table[bins] for table, bins in zip(evidence, binned(values, cuts), strict=True))
        return np.asarray(expit(sum(parts, np.full(len(values), prior))))

    return Fitted(probability, len(cuts))
