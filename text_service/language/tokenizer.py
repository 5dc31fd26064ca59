"""The words of a text that may mix Chinese, German and English."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from infra.spelling import folded
from text_service.language.chinese import HAN, cutter
from text_service.language.vocabulary import NEGATIONS, STOP_WORDS, TERMS

LONGEST_WORD = 60

_LETTERS = f"[^\\W_{HAN}]{{1,{LONGEST_WORD}}}"
# A hyphen or an apostrophe holds a name together (ZPW-2000A, GSM-R, won't), and a point a number (3.5).
_PIECE = re.compile(f"[{HAN}]+|{_LETTERS}(?:(?:[-']|(?<=\\d)\\.(?=\\d)){_LETTERS}){{0,4}}")
_TYPOGRAPHY = str.maketrans({"‐": "-", "‑": "-", "’": "'", "\xad": None, "\u200b": None})
has_chinese = re.compile(f"[{HAN}]").search

_folded = lru_cache(maxsize=100_000)(folded)

Words = list[tuple[str, str]]
"""Each word folded, and as the text spells it."""


class Tokenizer:
    """Only the Chinese parts go to jieba, which would cut `gestört` into three and CTCS-3 into two.

    `terms` are Chinese words to keep whole. They are matched before jieba sees the text instead of being
    added to its dictionary, so one dictionary serves all classifiers and none sees another's terms.
    """

    def __init__(
        self, cache_folder: Path, *, terms: Iterable[str] = TERMS, stop_words: Iterable[str] = STOP_WORDS
    ) -> None:
        self.terms = frozenset(filter(None, map(folded, terms)))
        self.stop_words = frozenset(map(folded, stop_words)) - NEGATIONS
        self._cache_folder = cache_folder
        longest_first = sorted(self.terms, key=len, reverse=True)
        self._term = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")

    def words(self, text: str) -> Words:
        if text.isascii():
            spelled = _PIECE.findall(text)
        else:
            pieces = _PIECE.findall(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY))
            spelled = [word for piece in pieces for word in self._cut(piece)]
        both = zip(map(_folded, spelled), spelled, strict=True)
        return [word for word in both if word[0] not in self.stop_words]

    def load_dictionary(self) -> None:
        """Spares the first Chinese text the wait."""
        cutter(self._cache_folder)

    def _cut(self, piece: str) -> Iterator[str]:
        if not has_chinese(piece):
            yield piece
            return
        for part in self._term.split(piece):
            yield from [part] if part in self.terms else cutter(self._cache_folder)(part)
