"""From any method's scores to probabilities, and to the verdict `uncertain`."""

import numpy as np
from numpy.typing import NDArray

from text_service.learning.terms import Floats, Indices

LEAST_FAMILIARITY = 0.4
LEAST_CONFIDENCE = 0.5
LEAST_LEAD = 0.2
"""Between two labels one always has half, so the best must also be this far ahead of the next."""

USUAL_SHARPNESS = 4.0
SURE = 0.9


def _log_softmax(scores: Floats, familiarity: Floats, sharpness: float) -> Floats:
    logits = (scores - scores.max(axis=1, keepdims=True)) * (sharpness * np.sqrt(familiarity))[:, None]
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))


def calibrate(scores: Floats, familiarity: Floats, labels: Indices) -> float:
    """The sharpness under which the true labels of held-out texts are likeliest (temperature scaling).

    A prior decides where there are few texts, and keeps it finite where none was classified wrongly.
    It is then lowered until nine in ten of the sure answers are right, which likelihood does not promise.
    """

    def surprise(sharpness: float) -> float:
        truth = _log_softmax(scores, familiarity, sharpness)[np.arange(len(labels)), labels]
        return float(4 * np.log(sharpness / USUAL_SHARPNESS) ** 2 - truth.sum())

    def is_honest(sharpness: float) -> bool:
        sure = probabilities(scores, familiarity, sharpness).max(axis=1) >= SURE
        return bool(right[sure].sum() >= SURE * sure.sum())

    right, options = scores.argmax(axis=1) == labels, np.geomspace(0.1, 12, 100)
    likeliest = min(options, key=surprise)
    return float(next(filter(is_honest, options[options <= likeliest][::-1]), options[0]))


def probabilities(scores: Floats, familiarity: Floats, sharpness: float) -> Floats:
    calibrated = np.exp(_log_softmax(scores, familiarity, sharpness))
    # The calibration saw only texts of the training table's kind, and says little about others.
    trust = np.where(familiarity < LEAST_FAMILIARITY, familiarity, 1)[:, None]
    return np.asarray(trust * calibrated + (1 - trust) / scores.shape[1])


def is_uncertain(chances: Floats, familiarity: Floats) -> NDArray[np.bool_]:
    second, best = np.sort(chances, axis=1)[:, -2:].T
    unclear = (best < LEAST_CONFIDENCE) | (best - second < LEAST_LEAD)
    return np.asarray(unclear | (familiarity < LEAST_FAMILIARITY))
