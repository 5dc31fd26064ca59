"""The layover model: a blend of two logistic regressions, on a call's words and on its signs in the logs.

A fleet has a few hundred calls at best, so both are linear and few signs are kept.
"""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri

from model_service.features.panel import Feature, Flags, Floats
from model_service.features.wording import Phrase
from model_service.learning.trees import Doubles

PARTS = ["words", "logs"]
_FEWEST_CALLS, _MOST_WORDS, _MOST_SIGNS = 3, 5000, 15


class Sign(BaseModel):
    feature: Feature
    phrase: Phrase | None = None
    mean: float
    scale: float
    weight: float = 0

    def standardised(self, values: Floats) -> Doubles:
        """What is unknown speaks for neither side."""
        return np.nan_to_num((_tamed(self.feature, values) - self.mean) / self.scale).clip(-4, 4)


class Adviser(BaseModel):
    prior: float
    """The log-odds of no fault, before any evidence."""
    words: dict[str, float]
    any_text: float
    """What a text without any known word adds, since the usual words are missing from it."""
    signs: list[Sign]
    blend: list[float] = [1, 1]
    bias: float = 0

    def text_part(self, words: Collection[str]) -> float:
        known = [self.words[word] for word in words if word in self.words]
        return sum(known) + self.any_text if known else 0

    def sign_parts(self, values: Floats) -> Doubles:
        """`values` has a row for each of its signs."""
        parts = [sign.weight * sign.standardised(row) for sign, row in zip(self.signs, values, strict=True)]
        return np.array(parts).reshape(values.shape)

    def votes(self, texts: Sequence[Collection[str]], values: Floats) -> Doubles:
        """Doubled, so that equal shares of the two add up their evidence."""
        parts = np.array([list(map(self.text_part, texts)), self.sign_parts(values).sum(axis=0)])
        return np.asarray(self.prior + 2 * parts)

    def log_odds(self, texts: Sequence[Collection[str]], values: Floats) -> Doubles:
        return np.asarray(np.array(self.blend) @ self.votes(texts, values) + self.bias)


def _tamed(feature: Feature, values: Floats) -> Doubles:
    return (np.log1p(np.maximum(values, 0)) if feature.key.adds_up else values).astype(np.float64)


def fit(
    texts: Sequence[Collection[str]], features: Sequence[Feature], values: Floats, no_fault: Flags
) -> tuple[Adviser, list[int]]:
    """The adviser, and which of the features are its signs."""
    from scipy.sparse import csr_array  # Advice needs neither, and they take a second to import.
    from sklearn.linear_model import LogisticRegression

    share = no_fault.mean()
    adviser = Adviser(prior=np.log(share / (1 - share)), words={}, any_text=0, signs=[], blend=[0.5, 0.5])
    counts = Counter(word for text in texts for word in text).most_common(_MOST_WORDS)
    if words := {
        word: at for at, word in enumerate(sorted(word for word, count in counts if count >= _FEWEST_CALLS))
    }:
        cells = np.array(
            [(at, words[word]) for at, text in enumerate(texts) for word in text if word in words]
        ).T
        bags = csr_array((np.ones(cells.shape[1]), cells.astype(np.int32)), shape=(len(texts), len(words)))
        fitted = LogisticRegression(C=0.3, max_iter=300).fit(bags, no_fault)
        adviser.words = dict(zip(words, fitted.coef_[0].tolist(), strict=True))
        adviser.any_text = float(fitted.intercept_[0] - adviser.prior)

    chosen = _screened(features, values, no_fault)
    if chosen:
        adviser.signs = list(chosen.values())
        scaled = np.array([sign.standardised(values[at]) for at, sign in chosen.items()]).T
        fitted = LogisticRegression(C=0.1, max_iter=300).fit(scaled, no_fault)
        for sign, weight in zip(adviser.signs, fitted.coef_[0].tolist(), strict=True):
            sign.weight = weight
    return adviser, list(chosen)


def _screened(features: Sequence[Feature], values: Floats, no_fault: Flags) -> dict[int, Sign]:
    """The strongest, as far as they stand out from what the best of so many would reach by chance."""
    surprise, found = (no_fault - no_fault.mean()) / no_fault.std(), []
    for at, (feature, row) in enumerate(zip(features, values, strict=True)):
        known = _tamed(feature, row[~np.isnan(row)])
        if len(known) and (known != np.median(known)).sum() >= 2 * _FEWEST_CALLS:
            sign = Sign(feature=feature, mean=known.mean(), scale=known.std())
            found.append((abs(sign.standardised(row) @ surprise) / np.sqrt(len(known)), at, sign))
    notable = max(-ndtri(0.5 / max(len(found), 1)), 2)
    return {
        at: sign
        for strength, at, sign in sorted(found, key=lambda one: -one[0])[:_MOST_SIGNS]
        if strength > notable
    }
