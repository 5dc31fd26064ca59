"""The classifiers that this process holds in memory."""

import threading
from collections import defaultdict
from pathlib import Path

from cachetools import LRUCache

from infra import store
from infra.settings import settings
from text_service.classifiers import model_file
from text_service.learning.classifier import Classifier

_loaded = LRUCache[str, Classifier](16)
_guard = threading.Lock()
_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def dictionary_cache() -> Path:
    return settings().folder("cache/jieba")


def at_hand(file: str) -> Classifier | None:
    with _guard:
        return _loaded.get(file)


def classifier_in(file: str) -> Classifier:
    """A stored file never changes, so nothing here can go stale."""
    # The requests that arrive with a new version share one load, and other classifiers do not wait for it.
    with _locks[file]:
        if (classifier := at_hand(file)) is None:
            classifier = model_file.load(store.path(file), dictionary_cache())
            if classifier.knows_chinese:
                classifier.tokenizer.load_dictionary()
            with _guard:
                _loaded[file] = classifier
        return classifier
