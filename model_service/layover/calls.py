"""Past calls with their outcome, and their texts as words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log, sqrt

from infra.spelling import folded

_STEM = 7
_CHINESE = re.compile(r"[\u3400-\u9fff]+")


@dataclass(frozen=True)
class PastCall:
    case: str
    train: str
    day: int
    time: int | None
    text: str | None
    no_fault: bool
    known_from: int
    finding: str | None


def words_of(text: str | None) -> dict[str, str]:
    """Each word, and its stem, which spans its endings. Chinese comes as pairs of characters."""
    words: dict[str, str] = {}
    for word in re.findall(r"[\u3400-\u9fff]+|[^\W\u3400-\u9fff]+", text or ""):
        if _CHINESE.fullmatch(word):
            words |= {pair: pair for pair in map("".join, pairwise(word))} or {word: word}
        elif len(word) > 1:
            words[folded(word)[:_STEM]] = word
    return words


def most_similar(
    calls: Sequence[PastCall], train: str, text: str | None, count: int
) -> list[tuple[PastCall, float]]:
    """By their rare words in common; among equals, the same train's and the latest first."""
    asked, bags = words_of(text).keys(), [words_of(call.text).keys() for call in calls]
    frequency = Counter(word for bag in bags for word in bag)
    weight = {word: log(1 + len(calls) / (1 + frequency[word])) ** 2 for word in frequency.keys() | asked}
    length = sum(weight[word] for word in asked)
    cosines = [
        round(sum(weight[word] for word in asked & bag) / sqrt(length * sum(weight[word] for word in bag)), 3)
        if asked & bag
        else 0
        for bag in bags
    ]
    ranked = sorted(
        zip(calls, cosines, strict=True), key=lambda one: (-one[1], one[0].train != train, -one[0].day)
    )
    return [(call, cosine) for call, cosine in ranked if cosine or (call.train == train and not asked)][
        :count
    ]
