"""Cutting Chinese into words, with a jieba tokenizer that shares nothing with other users of jieba."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

Cut = Callable[[str], Iterable[str]]

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_loading = threading.Lock()


def cutter(cache_folder: Path) -> Cut:
    """The first call takes about a second, and 70 MB."""
    with _loading:
        return _load(cache_folder)


@cache
def _load(cache_folder: Path) -> Cut:
    with warnings.catch_warnings(action="ignore"):
        import jieba

    jieba.setLogLevel(logging.CRITICAL)
    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = str(cache_folder)
    tokenizer.initialize()
    # Guessing at unknown words is slow, and reads a list of deleted words that all tokenizers share.
    return partial(tokenizer.cut, HMM=False)
