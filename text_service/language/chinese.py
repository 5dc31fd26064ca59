"""Cutting Chinese into words, with a jieba tokenizer that shares nothing with other users of jieba."""

import logging
import math
import threading
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

Cut = Callable[[str], list[str]]

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
FIRST_HAN, AFTER_HAN = "\u3400", "\ua000"
"""A word is all Chinese or not at all, and comparing it with these is quicker than a search."""
_loading = threading.Lock()


def cutter(cache_folder: Path) -> Cut:
    """The first call takes about a second, and 70 MB."""
    with _loading:
        return _load(cache_folder)


@cache
def place_names() -> frozenset[str]:
    with _jieba().get_dict_file() as lines:
        return frozenset(line.split()[0].decode() for line in lines if line.rstrip().endswith(b" ns"))


def _jieba() -> Any:
    with warnings.catch_warnings(action="ignore"):
        import jieba

    jieba.setLogLevel(logging.CRITICAL)
    return jieba.Tokenizer()


@cache
def _load(cache_folder: Path) -> Cut:
    tokenizer = _jieba()
    tokenizer.tmp_dir = str(cache_folder)
    tokenizer.initialize()
    log_total, counts = math.log(tokenizer.total), tokenizer.FREQ
    logs = {count: math.log(count) - log_total if count else 0.0 for count in set(counts.values())}
    for word, count in counts.items():
        counts[word] = logs[count]
    return partial(_likeliest_words, counts.get, -log_total)


def _likeliest_words(log_chance: Callable[[str], float | None], unknown: float, text: str) -> list[str]:
    """What jieba's `cut(text, HMM=False)` gives, in one pass and with the logarithms taken beforehand.

    `log_chance` is 0 for the mere beginning of a word. jieba's guessing at unknown words is left out: it is
    slow, and reads a list of deleted words that all tokenizers share.
    """
    size = len(text)
    best, ends = [0.0] * (size + 1), list(range(1, size + 1))
    for start in range(size - 1, -1, -1):
        top, end, chance = 0.0, start + 1, log_chance(text[start])
        while chance is not None:
            if chance and (not top or chance + best[end] >= top):
                top, ends[start] = chance + best[end], end
            end += 1
            chance = log_chance(text[start:end]) if end <= size else None
        best[start] = top or unknown + best[start + 1]
    words, start = [], 0
    while start < size:
        words.append(text[start : (start := ends[start])])
    return words
