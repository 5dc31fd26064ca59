"""A text's mix of topics under a trained LDA model (Blei, Ng and Jordan, 2003).

gensim starts each inference from random numbers, so its answer changes from call to call. This runs the
same updates from a fixed start, for a fixed number of rounds, and no sum reaches across two texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from text_service.learning.terms import Bags, Floats, has_digit, words_among

ROUNDS = 30
TOP_WORDS = 10


@dataclass(frozen=True)
class Topics:
    words: dict[str, int]
    weights: Floats
    """By word and topic: the exponential of the word's expected log probability in the topic."""
    prior: Floats

    def bags(self, texts: Sequence[Sequence[str]]) -> Bags:
        """The counts of each text's known words."""
        return Bags.counting([[term for term in terms if term in self.words] for terms in texts])

    def mix(self, bags: Bags) -> Floats:
        """By text and topic. Each row sums to 1."""
        # Only this method needs SciPy's special functions, which are slow to import.
        from scipy.special import digamma

        rows, owners = self.weights[bags.numbers(self.words)], bags.owners
        shares = np.ones((len(bags.starts) - 1, len(self.prior)))
        adding = bags.adding()
        for _ in range(ROUNDS):
            liking = np.exp(digamma(shares))
            adding.data = bags.weights / ((liking[owners] * rows).sum(axis=1) + 1e-100)
            shares = self.prior + liking * (adding @ rows)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def top_words(self) -> list[list[tuple[str, float]]]:
        words, shares = list(self.words), (self.weights / self.weights.sum(axis=0)).T
        return [
            [(words[at], round(float(topic[at]), 4)) for at in np.argsort(-topic, kind="stable")[:TOP_WORDS]]
            for topic in shares
        ]

    def familiarity(self, texts: Sequence[Sequence[str]]) -> Floats:
        return np.array([self._known_share(words_among(terms)) for terms in texts])

    def _known_share(self, words: Sequence[str]) -> float:
        known = sum(word in self.words for word in words)
        new = sum(word not in self.words and not has_digit(word) for word in words)
        return known / max(known + new, 1)
