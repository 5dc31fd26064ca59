"""Finding keywords in what drivers and mechanics type."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import accumulate

from rapidfuzz.distance import OSA

from infra.spelling import folded

_CHINESE = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_CHINESE}]|\d+|[^\W\d_{_CHINESE}]+")
_CASE_CHANGE = re.compile(r"(?<=[a-zäöüß])(?=[A-ZÄÖÜ]{2})|(?<=[A-ZÄÖÜ]{3})(?=[a-zäöüß]{3})")
_ENDINGS = {"s", "e", "n", "en", "es"}
_FAULT_WORDS = re.compile(
    r"s?(gestoert|stoerung|defekt|ausfall|ausgefallen|fehler|schaden|klemmt|fault|failure|failed)(en|s)?"
)
# Words begin and end with these, so an acronym that is spelt so proves nothing there.
_CLUSTERS = {
    "sch",
    "str",
    "spr",
    "scr",
    "chr",
    "thr",
    "shr",
    "spl",
    "pfl",
    "cht",
    "ght",
    "ngs",
    "chs",
    "tch",
    "rst",
    "nst",
    "tzt",
}
# Real abbreviations of the railway, which are no slip for one another.
_ABBREVIATIONS = {
    "lzb",
    "pzb",
    "fzb",
    "hll",
    "hlp",
    "hbl",
    "zsg",
    "asg",
    "bsg",
    "atp",
    "atc",
    "ato",
    "ats",
    "stm",
    "btm",
    "lkj",
    "evc",
}
_NOTHING_WRONG = re.compile(
    r"\b(kein\w*|ohne|no|without)\s+(\w+\s+)?(stoerung|fehler|befund|mangel|maengel|defekt|auffaellig|fault|trouble|defect|problem)"
    r"|\bnicht\s+(gestoert|defekt|reproduzierbar|feststellbar|nachvollziehbar)|\bnot\s+(faulty|defective|reproducible)"
    r"|\bo\.\s?b\b|(?<!nicht )(?<!n\.)\bi\.\s?o\b|\b(stoerungs|fehler)frei\b(?<!nicht "
    r"stoerungsfrei)(?<!nicht fehlerfrei)|\bnff\b"
    r"|[无没]有?(故障|异常)|未(发现|见)(故障|异常)|(?<!不)正常(?!时|情况)"
)
_WORK_DONE = re.compile(
    r"tausch|gewechselt|ersetzt|erneuert|repar|instand "
    r"?gesetzt|behoben|replac|repair|renew|fixed|更换|修复|换新"
)
_BROKEN = re.compile(r"ausgefallen|ausfall|defekt|gestoert|klemmt|undicht|failed|broken|stuck|leak|损坏|失效")


class Fit(IntEnum):
    NONE = 0
    NEAR = 1
    """Perhaps the keyword, perhaps another word. Only a matching order can tell."""
    MISSPELT = 2
    EXACT = 3


def says_nothing_was_wrong(text: str, *, is_order: bool = False) -> bool:
    """Not so "replaced, then no fault" in an order, nor "LZB failed, PZB no fault" in a report."""
    rest, denials = _NOTHING_WRONG.subn(" ", folded(text))
    return denials > 0 and not (_WORK_DONE if is_order else _BROKEN).search(rest)


def words_of(text: str) -> list[str]:
    return _WORD.findall(folded(_CASE_CHANGE.sub(" ", unicodedata.normalize("NFKC", text))))


@dataclass(frozen=True)
class _Keyword:
    written: str
    words: tuple[str, ...]
    joined: str


class Keywords:
    def __init__(self, keywords: Sequence[str]) -> None:
        split = ((keyword, tuple(words_of(keyword))) for keyword in keywords)
        self._keywords = [_Keyword(keyword, words, "".join(words)) for keyword, words in split if words]
        self._all = {keyword.joined for keyword in self._keywords}
        self._fit = cache(self._word_fit)

    def best(self, text: str) -> tuple[Fit, str]:
        """How well the text fits any keyword, and which."""
        best = Fit.NONE, ""
        words = words_of(text) if self._keywords else []
        joined = "".join(words)
        for keyword in self._keywords:
            if keyword.joined in joined and _on_word_bounds(keyword.joined, joined, words):
                return Fit.EXACT, keyword.written
            if (fit := self._phrase_fit(keyword.words, words)) > best[0]:
                best = fit, keyword.written
        return best

    def _phrase_fit(self, wanted: tuple[str, ...], words: list[str]) -> Fit:
        if len(wanted) == 1:
            return max((self._fit(wanted[0], word) for word in words), default=Fit.NONE)
        best = Fit.NONE
        for at in range(len(words) - len(wanted) + 1):
            fits = [
                self._fit(one, word) for one, word in zip(wanted, words[at : at + len(wanted)], strict=True)
            ]
            # One other Chinese character may be a slip (转撤机) or another part (变流器 for 变压器).
            slip = len(wanted) >= 3 and fits.count(Fit.EXACT) == len(fits) - 1 and not wanted[0].isascii()
            best = max(best, min(fits), Fit.NEAR if slip and fits[0] == fits[-1] == Fit.EXACT else Fit.NONE)
        return best

    def _word_fit(self, keyword: str, word: str) -> Fit:
        if word == keyword:
            return Fit.EXACT
        if len(keyword) < 3 or keyword.isdigit():
            return Fit.NONE
        return self._short_fit(keyword, word) if len(keyword) <= 5 else _long_fit(keyword, word)

    def _short_fit(self, keyword: str, word: str) -> Fit:
        """`LZB` is in `LZBPZB` and `LZBgestoert`, but not in `Holzbrett`; `air` is not in `repair`."""
        before, found, after = word.partition(keyword)
        if found:
            known = (
                not part or part in self._all or _FAULT_WORDS.fullmatch(part) for part in (before, after)
            )
            if all(known) or (not before and after in _ENDINGS):
                return Fit.EXACT
            if not (before and after):
                unpronounceable = not re.search("[aeiouy]", keyword) and keyword not in _CLUSTERS
                # Four letters end too many words, unless an umlaut shows a German noun: Außentür.
                compound = len(before + after) >= 3 and (
                    len(keyword) == 5 or re.search("^..?[aou]e.", keyword)
                )
                return (
                    Fit.EXACT if unpronounceable or compound else Fit.NEAR if len(keyword) >= 4 else Fit.NONE
                )
        slip = OSA.distance(keyword, word, score_cutoff=1) == 1 and word not in _ABBREVIATIONS
        is_word = len(keyword) == 3 and re.search("[aeiou]", keyword)
        return Fit.NEAR if slip and not is_word else Fit.NONE


def _on_word_bounds(keyword: str, joined: str, words: list[str]) -> bool:
    """However spaces and hyphens fall: `ZPW 2000A`, `L.Z.B.`, `Haupt luftpresser`."""
    bounds = {0, *accumulate(map(len, words))}
    return any(joined.startswith(keyword, at) and at + len(keyword) in bounds for at in bounds)


def _long_fit(keyword: str, word: str) -> Fit:
    # German compounds drop a final e: Bremsstörung.
    if keyword in word or (
        keyword.endswith("e") and word.startswith(keyword[:-1]) and len(word) > len(keyword) + 3
    ):
        return Fit.EXACT
    allowed = 1 if len(keyword) < 12 else 2
    # A compound may hold the slip, at either of its ends.
    sizes = range(len(keyword) - 1, len(keyword) + 2) if len(keyword) >= 9 else ()
    pieces = {word, *(word[:size] for size in sizes), *(word[-size:] for size in sizes)}
    pieces |= {word.removesuffix(ending) for ending in _ENDINGS}
    distance, piece = min((OSA.distance(keyword, piece, score_cutoff=allowed + 1), piece) for piece in pieces)
    # Another first letter makes another word (Dichtung, Richtung), and in a short one so does any (heater,
    # header).
    other_letter = len(keyword) == len(piece) == 6 and sorted(piece) != sorted(keyword)
    if distance <= allowed and not other_letter and (piece[:1] == keyword[0] or len(keyword) >= 10):
        return Fit.MISSPELT
    return Fit.NEAR if distance <= allowed + (len(keyword) >= 9) else Fit.NONE
