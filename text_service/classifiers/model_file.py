"""A classifier as data: a NumPy archive of arrays and one JSON document. Loading it runs no code."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from text_service.language.tokenizer import Tokenizer
from text_service.learning.classifier import Classifier
from text_service.learning.ngram_svm import NgramSvm
from text_service.learning.terms import numbered


class _Description(BaseModel):
    format: Literal[1] = 1
    labels: list[str]
    whole_terms: list[str]
    stop_words: list[str]
    sharpness: float
    terms: list[str]
    grams: list[str]


def save(classifier: Classifier, file: Path) -> None:
    svm = classifier.svm
    description = _Description(
        labels=classifier.labels,
        whole_terms=sorted(classifier.tokenizer.terms),
        stop_words=sorted(classifier.tokenizer.stop_words),
        sharpness=classifier.sharpness,
        terms=list(svm.terms),
        grams=list(svm.grams),
    )
    json = np.frombuffer(description.model_dump_json().encode(), np.uint8)
    np.savez(file, json=json, term_rows=svm.term_rows, gram_rows=svm.gram_rows, bias=svm.bias)


def load(file: Path, cache_folder: Path) -> Classifier:
    with np.load(file, allow_pickle=False) as arrays:
        said = _Description.model_validate_json(arrays["json"].tobytes())
        terms, grams = numbered(said.terms), numbered(said.grams)
        svm = NgramSvm(terms, arrays["term_rows"], grams, arrays["gram_rows"], arrays["bias"])
    tokenizer = Tokenizer(cache_folder, terms=said.whole_terms, stop_words=said.stop_words)
    return Classifier(said.labels, tokenizer, svm, said.sharpness)
