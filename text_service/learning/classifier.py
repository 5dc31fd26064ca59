"""A trained classifier. The same text gets the same answer, alone or in any batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np

from text_service.language.tokenizer import Tokenizer, has_chinese
from text_service.learning.confidence import is_uncertain, probabilities
from text_service.learning.evidence import deciding_words
from text_service.learning.lda_svm import LdaSvm
from text_service.learning.scoring import Scorer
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
    model: Scorer
    sharpness: float

    @cached_property
    def knows_chinese(self) -> bool:
        return any(map(has_chinese, self.model.terms))

    def topics(self) -> list[list[tuple[str, float]]] | None:
        """Each topic's top words with their weights, if the method has topics."""
        return self.model.topics.top_words() if isinstance(self.model, LdaSvm) else None

    def topic_mix(self, texts: Sequence[str]) -> list[list[float]] | None:
        if not isinstance(self.model, LdaSvm):
            return None
        topics = self.model.topics
        mixes: dict[str, list[float]] = {}
        for batch in self._batches(texts):
            bags = topics.bags([terms_of(self.tokenizer.words(text)) for text in batch])
            mixes.update(zip(batch, topics.mix(bags).round(4).tolist(), strict=True))
        return [mixes[text] for text in texts]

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
        scored = self.model.score(terms)
        chances = probabilities(scored.scores, scored.familiarity, self.sharpness)
        ranking = (-scored.scores).argsort(axis=1, kind="stable")[:, : 1 + ALTERNATIVES]
        for familiarity, ranked, confidences, uncertain, evidence in zip(
            scored.familiarity.tolist(),
            ranking.tolist(),
            chances[np.arange(len(texts))[:, None], ranking].round(4).tolist(),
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
