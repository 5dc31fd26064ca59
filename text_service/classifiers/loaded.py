"""The classifiers that this process holds in memory."""

import threading
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from infra import store
from infra.settings import settings
from text_service.classifiers import model_file
from text_service.language.tokenizer import has_chinese
from text_service.learning.classifier import Classifier

MOST_LOADED = 16
_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def dictionary_cache() -> Path:
    return settings().folder("cache/jieba")


def classifier_in(file: str) -> Classifier:
    """A stored file never changes, so nothing here can go stale."""
    # The requests that arrive with a new version share one load, and other classifiers do not wait for it.
    with _locks[file]:
        return _load(file)


@lru_cache(maxsize=MOST_LOADED)
def _load(file: str) -> Classifier:
    classifier = model_file.load(store.path(file), dictionary_cache())
    if any(map(has_chinese, classifier.svm.grams)):
        classifier.tokenizer.load_dictionary()
    return classifier
