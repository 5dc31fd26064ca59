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

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from text_service.learning.terms import Bags, Floats, grams_of, is_pair

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class Scored:
    scores: Floats
    """By text and label."""
    familiarity: Floats
    """How much of each text's wording was met in training, from 0 to 1."""
    bags: Bags
    pull: Floats
    """How much each term of the bags speaks for its text's best label."""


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
        size, owners, numbers = len(texts), bags.owners, bags.numbers(self.terms)
        is_known = numbers >= 0
        is_word = np.fromiter((not is_pair(term) for term in bags.keys), np.bool_, len(bags.keys))
        rows = self.term_rows[numbers]
        rows[~is_known] = 0
        recognised = is_known.astype(np.float64)
        if len(new := np.flatnonzero(is_word & ~is_known)):
            words = [bags.keys[at] for at in new.tolist()]
            rows[new], recognised[new] = self._new_words(words)
            # A new serial number says nothing about whether the rest of the text is familiar.
            is_word[new] = [not any(map(str.isdigit, word)) for word in words]

        entries = np.arange(len(owners))
        sums = csr_array((bags.weights, entries, bags.starts), shape=(size, len(owners))) @ rows[:, :-1]
        lengths = np.sqrt(np.bincount(owners, bags.weights**2 * rows[:, -1], size))
        scores = sums / np.maximum(lengths, 1e-12)[:, None] + self.bias
        word_counts = np.maximum(np.bincount(owners, is_word, size), 1)
        familiarity = np.bincount(owners, recognised * is_word, size) / word_counts
        pull = bags.weights * rows[entries, scores.argmax(axis=1)[owners]]
        return Scored(scores, familiarity, bags, pull)

    def _new_words(self, words: list[str]) -> tuple[Floats, Floats]:
        grams = Bags.of([grams_of(word) for word in words])
        numbers, starts = grams.numbers(self.grams), grams.starts[:-1]
        rows = self.gram_rows[numbers]
        rows[numbers < 0] = 0
        # Even random letters share their shortest n-grams with real words, so those count for little.
        sizes = np.fromiter(map(len, grams.keys), np.float64, len(numbers))
        share = np.add.reduceat(sizes * (numbers >= 0), starts) / np.add.reduceat(sizes, starts)
        return np.add.reduceat(rows, starts, dtype=np.float64), share**2
