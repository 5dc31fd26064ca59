"""A classifier as data: a NumPy archive of arrays and one JSON document. Loading it runs no code."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from text_service.language.tokenizer import Tokenizer
from text_service.learning.classifier import Classifier
from text_service.learning.lda_svm import LdaSvm
from text_service.learning.ngram_svm import NgramSvm
from text_service.learning.rbf_svm import RbfSvm
from text_service.learning.scoring import Scorer
from text_service.learning.terms import numbered
from text_service.learning.topics import Topics


class _Description(BaseModel):
    format: Literal[1] = 1
    kind: Literal["ngram-svm", "lda-svm"] = "ngram-svm"
    labels: list[str]
    whole_terms: list[str]
    stop_words: list[str]
    sharpness: float
    terms: list[str]
    grams: list[str]


def save(classifier: Classifier, file: Path) -> None:
    model = classifier.model
    description = _Description(
        kind="lda-svm" if isinstance(model, LdaSvm) else "ngram-svm",
        labels=classifier.labels,
        whole_terms=sorted(classifier.tokenizer.terms),
        stop_words=sorted(classifier.tokenizer.stop_words),
        sharpness=classifier.sharpness,
        terms=list(model.terms),
        grams=list(model.grams) if isinstance(model, NgramSvm) else [],
    )
    json = np.frombuffer(description.model_dump_json().encode(), np.uint8)
    parts = [model, model.topics, model.svm] if isinstance(model, LdaSvm) else [model]
    np.savez(file, json=json, **{name: array for part in parts for name, array in _arrays(part).items()})


def load(file: Path, cache_folder: Path) -> Classifier:
    with np.load(file, allow_pickle=False) as arrays:
        said = _Description.model_validate_json(arrays["json"].tobytes())
        model = _model(said, arrays)
    tokenizer = Tokenizer(cache_folder, terms=said.whole_terms, stop_words=said.stop_words)
    return Classifier(said.labels, tokenizer, model, said.sharpness)


def _arrays(part: Any) -> dict[str, Any]:
    values = {field.name: getattr(part, field.name) for field in fields(part)}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def _model(said: _Description, arrays: Mapping[str, Any]) -> Scorer:
    terms = numbered(said.terms)
    if said.kind == "ngram-svm":
        return NgramSvm(terms, arrays["term_rows"], numbered(said.grams), arrays["gram_rows"], arrays["bias"])
    svm = RbfSvm(*(arrays[field.name] for field in fields(RbfSvm)))
    return LdaSvm(
        Topics(terms, arrays["weights"], arrays["prior"]), svm, arrays["present"], arrays["leaning"]
    )
