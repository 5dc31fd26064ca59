"""Scoring texts with a linear SVM over words, word pairs and character n-grams.

A text's vector is the weighted sum of its terms' vectors, divided by the length that this sum would have
if no two terms shared an n-gram. That is as accurate as the true length, and it makes a term's part in the
score independent of the other terms. So the n-grams of every known word are added up once, in training,
and classifying takes one look-up for each term. Only a new word is taken apart.

It works on short, terse and misspelt text, from a few rows for each label. It knows no synonyms, and no
word order beyond pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from text_service.learning.scoring import Scored
from text_service.learning.terms import Bags, Floats, grams_of, has_digit, is_pair, numbered, numbers_in

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class NgramSvm:
    terms: dict[str, int]
    term_rows: Weights
    """For each term, with its n-grams: its score for every label, then its squared length."""
    grams: dict[str, int]
    gram_rows: Weights
    bias: Floats

    def score(self, texts: Sequence[Sequence[str]]) -> Scored:
        """Each text comes as its terms."""
        bags = Bags.of(texts)
        owners, numbers = bags.owners, bags.numbers(self.terms)
        # For each term: its scores, its squared length, whether it counts as a word, how far it is known.
        rows = np.empty((len(numbers), len(self.bias) + 3))
        rows[:, :-2], rows[:, -2:] = self.term_rows[numbers], self._is_word[numbers]
        rows[unknown := (numbers < 0).nonzero()[0]] = 0
        if new := [at for at in unknown.tolist() if not is_pair(bags.keys[at])]:
            words = numbered(bags.keys[at] for at in new)
            rows[new] = self._new_words(list(words))[[words[bags.keys[at]] for at in new]]
        rows[:, :-2] *= bags.weights[:, None]
        rows[:, -3] *= bags.weights

        sums = bags.sums(rows)
        scores = sums[:, :-3] / np.maximum(np.sqrt(sums[:, -3:-2]), 1e-12) + self.bias
        pull = rows[np.arange(len(owners)), scores.argmax(axis=1)[owners]]
        return Scored(scores, sums[:, -1] / np.maximum(sums[:, -2], 1), bags, pull)

    @cached_property
    def _is_word(self) -> NDArray[np.bool_]:
        return np.array([not is_pair(term) for term in self.terms])[:, None]

    def _new_words(self, words: list[str]) -> Floats:
        spellings = [grams_of(word) for word in words]
        grams, starts = list(chain.from_iterable(spellings)), np.array([0, *accumulate(map(len, spellings))])
        numbers = numbers_in(self.grams, grams)
        known = (numbers >= 0).astype(np.float32)
        # The product reads the rows in place. Gathering them first takes several times as long.
        adding = csr_array((known, np.maximum(numbers, 0), starts), shape=(len(words), len(self.grams)))
        # Even random letters share their shortest n-grams with real words, so those count for little.
        sizes = np.fromiter(map(len, grams), np.float64, len(numbers))
        share = np.add.reduceat(sizes * known, starts[:-1]) / np.add.reduceat(sizes, starts[:-1])
        counts = np.array([not has_digit(word) for word in words])
        return np.column_stack([adding @ self.gram_rows, counts, counts * share**2])
