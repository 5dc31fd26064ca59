"""A trained classifier. The same text gets the same answer, alone or in any batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from text_service.language.tokenizer import Tokenizer
from text_service.learning.confidence import is_uncertain, probabilities
from text_service.learning.evidence import deciding_words
from text_service.learning.ngram_svm import NgramSvm
from text_service.learning.terms import terms_of

ALTERNATIVES = 3
SCORES_AT_ONCE = 2_000_000
"""Characters times labels. It bounds the memory that a large batch takes."""


# Plain dictionaries, because making and writing a model for each answer would take longer than finding it.
class Alternative(TypedDict):
    label: str
    confidence: float


class Verdict(TypedDict):
    label: str | None
    confidence: float
    uncertain: bool
    alternatives: list[Alternative]
    evidence: list[str]


@dataclass(frozen=True)
class Classifier:
    labels: list[str]
    tokenizer: Tokenizer
    svm: NgramSvm
    sharpness: float

    def classify(self, texts: Sequence[str]) -> list[Verdict]:
        verdicts: dict[str, Verdict] = {}
        for batch in self._batches(texts):
            verdicts.update(zip(batch, self._verdicts(batch), strict=True))
        return [verdicts[text] for text in texts]

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in dict.fromkeys(texts):
            batch.append(text)
            size += len(text) * len(self.labels)
            if size > SCORES_AT_ONCE:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _verdicts(self, texts: list[str]) -> Iterator[Verdict]:
        words = [self.tokenizer.words(text) for text in texts]
        terms = [terms_of(some) for some in words]
        scored = self.svm.score(terms)
        chances = probabilities(scored.scores, scored.familiarity, self.sharpness)
        ranking = np.argsort(-scored.scores, axis=1, kind="stable")[:, : 1 + ALTERNATIVES]
        for familiarity, ranked, confidences, uncertain, evidence in zip(
            scored.familiarity.tolist(),
            ranking.tolist(),
            np.take_along_axis(chances, ranking, axis=1).round(4).tolist(),
            is_uncertain(chances, scored.familiarity).tolist(),
            deciding_words(words, terms, scored),
            strict=True,
        ):
            if familiarity == 0:
                yield Verdict(label=None, confidence=0.0, uncertain=True, alternatives=[], evidence=[])
                continue
            others = zip(ranked[1:], confidences[1:], strict=True)
            yield {
                "label": self.labels[ranked[0]],
                "confidence": confidences[0],
                "uncertain": uncertain,
                "alternatives": [{"label": self.labels[at], "confidence": chance} for at, chance in others],
                "evidence": evidence,
            }
