"""The words of a text that may mix Chinese, German and English."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from infra.spelling import folded
from text_service.language.chinese import AFTER_HAN, FIRST_HAN, HAN, cutter, place_names
from text_service.language.vocabulary import NEGATIONS, STOP_WORDS, TERMS

LONGEST_WORD = 60


def _word(letter: str) -> str:
    # A hyphen or an apostrophe holds a name together (ZPW-2000A, GSM-R, won't), and a point a number (3.5).
    letters = f"{letter}{{1,{LONGEST_WORD}}}+"
    return f"{letters}(?:(?:[-']|(?<=\\d)\\.(?=\\d)){letters}){{0,4}}+"


_PIECE = re.compile(f"[{HAN}]+|" + _word(f"[^\\W_{HAN}]"))
_ASCII_PIECE = re.compile(_word("[A-Za-z0-9]"))
_NEGATING_CHARACTERS = frozenset(word for word in NEGATIONS if len(word) == 1)
_TYPOGRAPHY = {"‐": "-", "‑": "-", "’": "'", "\xad": "", "\u200b": ""}
_TYPOGRAPHIC = re.compile(f"[{''.join(_TYPOGRAPHY)}]")
has_chinese = re.compile(f"[{HAN}]").search

_folded = lru_cache(maxsize=100_000)(folded)

Words = list[tuple[str, str]]
"""Each word folded, and as the text spells it."""


class Tokenizer:
    """Only the Chinese parts go to jieba, which would cut `gestört` into three and CTCS-3 into two.

    `terms` are Chinese words to keep whole. They are matched before jieba sees the text instead of being
    added to its dictionary, so one dictionary serves all classifiers and none sees another's terms.

    `stop_words` may be phrases. One that holds a negation is ignored.
    """

    def __init__(
        self, cache_folder: Path, *, terms: Iterable[str] = TERMS, stop_words: Iterable[str] = STOP_WORDS
    ) -> None:
        self.terms = frozenset(filter(None, map(folded, terms)))
        self._cache_folder = cache_folder
        listed = {stop: _pieces(stop) for stop in map(folded, stop_words)}
        stops = {
            stop: pieces for stop, pieces in listed.items() if pieces and not any(map(self._negates, pieces))
        }
        self.stop_words = frozenset(stops)
        self._dropped = {pieces[0] for pieces in stops.values() if len(pieces) == 1}
        self._phrases: dict[str, list[list[str]]] = {}
        for phrase in stops.values():
            if len(phrase) > 1:
                self._phrases.setdefault(phrase[0], []).append(phrase)
        # A name must be whole to be dropped. A single character is not taken out of a longer word.
        names = {piece for pieces in stops.values() for piece in pieces if len(piece) > 1}
        longest_first = sorted(filter(has_chinese, self.terms | names), key=len, reverse=True)
        self._whole = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def words(self, text: str) -> Words:
        if text.isascii():
            spelled = _ASCII_PIECE.findall(text)
            plain = " ".join(spelled).lower().split()
        else:
            spelled, plain = [], []
            for piece in _pieces(text):
                is_chinese = FIRST_HAN <= piece < AFTER_HAN
                words = self._cut(piece) if is_chinese else [piece]
                spelled += words
                plain += words if is_chinese else [_folded(piece)]
        both: Iterable[tuple[str, str]] = zip(plain, spelled, strict=True)
        if self._phrases and not self._phrases.keys().isdisjoint(plain):
            covered = self._in_phrases(plain)
            both = (word for at, word in enumerate(both) if at not in covered)
        dropped = self._dropped
        return [word for word in both if word[0] not in dropped]

    def load_dictionary(self) -> None:
        """Spares the first Chinese text the wait."""
        cutter(self._cache_folder)

    def _cut(self, piece: str) -> list[str]:
        cut = cutter(self._cache_folder)
        words: list[str] = []
        for at, part in enumerate(self._whole.split(piece)):
            words += [part] if at % 2 else cut(part)
        return words

    def _in_phrases(self, words: list[str]) -> set[int]:
        return {
            at
            for start, word in enumerate(words)
            for phrase in self._phrases.get(word, ())
            if words[start : start + len(phrase)] == phrase
            for at in range(start, start + len(phrase))
        }

    def _negates(self, piece: str) -> bool:
        if piece.endswith("n't") or not NEGATIONS.isdisjoint([piece, *piece.split("-")]):
            return True
        if _NEGATING_CHARACTERS.isdisjoint(piece):
            return False
        # The 无 of 无表示 negates, and that of the city 无锡 does not.
        words = cutter(self._cache_folder)(piece)
        return any(not _NEGATING_CHARACTERS.isdisjoint(word) and word not in place_names() for word in words)


def _pieces(text: str) -> list[str]:
    """Latin words, and runs of Chinese."""
    return _PIECE.findall(_TYPOGRAPHIC.sub(_plain_sign, unicodedata.normalize("NFKC", text)))


def _plain_sign(sign: re.Match[str]) -> str:
    return _TYPOGRAPHY[sign[0]]
