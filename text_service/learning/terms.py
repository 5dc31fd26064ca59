"""The features of a text, for training and classifying alike.

A text is a bag of terms: its words, and the pairs of neighbouring words, which tell `not closed` from
`closed`. A word also stands for its character n-grams, which carry over typos, endings and compounds.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from text_service.language.tokenizer import Words, has_chinese

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def terms_of(words: Words) -> list[str]:
    """The words, then their pairs. Only a pair holds a space."""
    plain = [word for word, _ in words]
    if has_chinese("".join(plain)):
        return plain + [_pair(left, right) for left, right in pairwise(plain)]
    return plain + list(map(" ".join, pairwise(plain)))


def _pair(left: str, right: str) -> str:
    # Where jieba cuts an unknown Chinese word apart, the characters that meet at the cut still show it.
    return f"{left[-1]} {right[0]}" if has_chinese(left) and has_chinese(right) else f"{left} {right}"


def is_pair(term: str) -> bool:
    return " " in term


def grams_of(term: str) -> list[str]:
    if is_pair(term):
        return []
    word, sizes = (term, (1, 2)) if has_chinese(term) else (f" {term.replace('-', ' ')} ", (2, 3, 4, 5))
    return list(dict.fromkeys([word[at : at + size] for size in sizes for at in range(len(word) - size + 1)]))


def numbered(keys: Iterable[str]) -> dict[str, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}


@dataclass(frozen=True)
class Bags:
    """Several bags end to end. Each keeps its own order, so its sums do not depend on the other bags."""

    keys: list[str]
    weights: Floats
    starts: Indices
    """Where each bag begins, and where the last ends."""

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]]) -> "Bags":
        counts = [Counter(one) for one in lists]
        times = np.fromiter(chain.from_iterable(one.values() for one in counts), np.float64)
        starts = np.cumsum([0, *map(len, counts)])
        return cls(list(chain.from_iterable(counts)), 1 + np.log(times), starts)

    @property
    def owners(self) -> Indices:
        """The bag of each key."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def numbers(self, known: Mapping[str, int]) -> Indices:
        """Each key's number, or -1."""
        return np.fromiter(map(known.get, self.keys, repeat(-1)), np.intp, len(self.keys))

    def matrix(self, known: Mapping[str, int]) -> csr_array:
        """A row for each bag, and a column for each known key."""
        numbers = self.numbers(known)
        found = np.flatnonzero(numbers >= 0)
        # liblinear takes no 64-bit indices.
        columns, starts = (
            numbers[found].astype(np.int32),
            np.searchsorted(found, self.starts).astype(np.int32),
        )
        return csr_array((self.weights[found], columns, starts), shape=(len(self.starts) - 1, len(known)))
