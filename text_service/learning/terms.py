"""The features of a text, for training and classifying alike.

A text is a bag of terms: its words, and the pairs of neighbouring words, which tell `not closed` from
`closed`. A word also stands for its character n-grams, which carry over typos, endings and compounds.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, repeat
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from text_service.language.chinese import AFTER_HAN, FIRST_HAN
from text_service.language.tokenizer import Words, has_chinese

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

has_digit = re.compile(r"\d").search
"""A new number says nothing about whether the rest of a text is familiar."""


def terms_of(words: Words) -> list[str]:
    """The words, then their pairs. Only a pair holds a space."""
    plain = [word for word, _ in words]
    if not has_chinese("".join(plain)):
        return plain + list(map(" ".join, pairwise(plain)))
    # Where jieba cuts an unknown Chinese word apart, the characters that meet at the cut still show it.
    return plain + [
        f"{left[-1]} {right[0]}"
        if FIRST_HAN <= left < AFTER_HAN and FIRST_HAN <= right < AFTER_HAN
        else f"{left} {right}"
        for left, right in pairwise(plain)
    ]


def words_among(terms: Sequence[str]) -> Sequence[str]:
    return terms[: (len(terms) + 1) // 2]


def is_pair(term: str) -> bool:
    return " " in term


def grams_of(term: str) -> list[str]:
    if is_pair(term):
        return []
    word, sizes = (term, (1, 2)) if has_chinese(term) else (f" {term.replace('-', ' ')} ", (2, 3, 4, 5))
    return list(dict.fromkeys(_slicer(len(word), sizes)(word)))


@lru_cache(maxsize=1000)
def _slicer(length: int, sizes: tuple[int, ...]) -> Callable[[str], Iterable[str]]:
    """Takes all n-grams of a word in one call. With one slice it gives that character, its only n-gram."""
    return itemgetter(*(slice(at, at + size) for size in sizes for at in range(length - size + 1)))


def numbered(keys: Iterable[str]) -> dict[str, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}


def numbers_in(known: Mapping[str, int], keys: Sequence[str]) -> Indices:
    """Each key's number, or -1."""
    return np.fromiter(map(known.get, keys, repeat(-1)), np.intp, len(keys))


@dataclass(frozen=True)
class Bags:
    """Several bags end to end. Each keeps its own order, so its sums do not depend on the other bags."""

    keys: list[str]
    weights: Floats
    starts: Indices
    """Where each bag begins, and where the last ends."""

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]]) -> "Bags":
        """A repeated key weighs less each time."""
        counted = cls.counting(lists)
        return cls(counted.keys, 1 + np.log(counted.weights), counted.starts)

    @classmethod
    def counting(cls, lists: Sequence[Sequence[str]]) -> "Bags":
        keys: list[str] = []
        times: list[int] = []
        starts = [0]
        for one in lists:
            # Most short texts repeat nothing, and a set finds that out sooner than a counter is made.
            if len(one) < 40 and len(set(one)) == len(one):
                keys += one
                times += [1] * len(one)
            else:
                counts = Counter(one)
                keys += counts
                times += counts.values()
            starts.append(len(keys))
        return cls(keys, np.array(times, np.float64), np.array(starts))

    @cached_property
    def owners(self) -> Indices:
        """The bag of each key."""
        return np.arange(len(self.starts) - 1).repeat(self.starts[1:] - self.starts[:-1])

    def commonest(self, most: int) -> dict[str, int]:
        return numbered(key for key, _ in Counter(self.keys).most_common(most))

    def adding(self) -> csr_array:
        """Times a row for each key, this gives each bag's weighted sum."""
        size = len(self.keys)
        return csr_array((self.weights, np.arange(size), self.starts), shape=(len(self.starts) - 1, size))

    def sums(self, rows: Floats) -> Floats:
        """Each bag's sum of a row for each key. For one text it is far quicker than making `adding`."""
        sums = np.zeros((len(self.starts) - 1, rows.shape[1]))
        filled = self.starts[1:] > self.starts[:-1]
        sums[filled] = np.add.reduceat(rows, self.starts[:-1][filled])
        return sums

    def numbers(self, known: Mapping[str, int]) -> Indices:
        return numbers_in(known, self.keys)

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
