"""Classifying the three public text sets through the gateway, beside word + character TF-IDF and a balanced
linear SVM in a one-file FastAPI app. The argument is the folder that holds the sets.
"""

import csv
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC

from benchmarks.measuring import Stopwatch, fresh_product, requests_per_second, serving
from tests.product import Product

BATCH = 1000


class TextSet(NamedTuple):
    learn: list[str]
    test: str
    reference_lda: str
    delimiter: str = ","
    has_header: bool = False
    is_chinese: bool = False

    def rows(self, *files: Path) -> tuple[list[str], list[str]]:
        rows = []
        for file in files:
            with file.open(encoding="utf-8", newline="") as lines:
                if self.has_header:
                    rows += list(csv.reader(lines))[1:]
                else:
                    rows += [line.rsplit(self.delimiter, 1) for line in lines if line.strip()]
        return [text for text, _ in rows], [label.strip() for _, label in rows]


SETS = {
    "rail-accidents": TextSet(["train.csv"], "test.csv", "0.555 / 0.443", has_header=True),
    "failure-modes": TextSet(["train.txt", "dev.txt"], "test.txt", "0.371 / 0.171"),
    "chinese-headlines": TextSet(["dev.txt"], "test.txt", "0.272 / 0.266", "\t", is_chinese=True),
}


def fitted_baseline(folder: Path) -> Pipeline:
    texts = SETS[folder.name]
    tfidf = partial(TfidfVectorizer, sublinear_tf=True)
    if texts.is_chinese:
        import jieba

        words, sizes = tfidf(tokenizer=jieba.lcut, token_pattern=None), (1, 3)
    else:
        words, sizes = tfidf(), (2, 5)
    features = make_union(words, tfidf(analyzer="char_wb", ngram_range=sizes))
    pipeline = make_pipeline(features, LinearSVC(class_weight="balanced", random_state=0))
    return pipeline.fit(*texts.rows(*(folder / name for name in texts.learn)))


@asynccontextmanager
async def _learning(app: FastAPI) -> AsyncIterator[None]:
    app.state.pipeline = fitted_baseline(Path(os.environ["TEXT_SET"]))
    yield


baseline = FastAPI(lifespan=_learning)


class Texts(BaseModel):
    texts: list[str]


@baseline.post("/classify")
async def classify(asked: Texts) -> list[str]:
    return baseline.state.pipeline.predict(asked.texts).tolist()


def quality(truth: list[str], given: list[str | None]) -> str:
    """No answer counts as wrong, but not as a label of its own."""
    labels = sorted({*truth, *filter(None, given)})
    answers = [label or "" for label in given]
    macro_f1 = f1_score(truth, answers, labels=labels, average="macro", zero_division=0)
    return f"{accuracy_score(truth, answers):.3f} / {macro_f1:.3f}"


def rates(url: str, texts: list[str], key: str = "") -> tuple[float, float]:
    """Single requests a second, and records a second in batches."""
    # The product answers a repeat within a batch for free, so a small set is filled up with distinct texts.
    many = [f"{texts[at % len(texts)]} {at}" for at in range(BATCH)] if len(texts) < BATCH else texts
    batches = [(url, {"texts": many[at : at + BATCH]}) for at in range(0, len(many) - BATCH + 1, BATCH)]
    singles = requests_per_second([(url, {"texts": [text]}) for text in texts], key)
    return singles, BATCH * requests_per_second(batches, key, connections=1)


def measure(product: Product, folder: Path, scratch: Path) -> None:
    texts = SETS[folder.name]
    asked, truth = texts.rows(folder / texts.test)
    upload = scratch / texts.learn[0]
    upload.write_bytes(b"\n".join((folder / name).read_bytes().rstrip() for name in texts.learn))
    options = {} if texts.has_header else {"header": "text,label"}
    print(f"{folder.name}, accuracy / macro-F1 (reference LDA {texts.reference_lda})")

    classifier = product.client.classifier(folder.name)
    for method in "lda-svm", "auto":
        with Stopwatch() as training:
            trained = classifier.train(upload, method=method, **options)
        answers = classifier.classify(asked)
        sure = [
            one.label == label for one, label in zip(answers, truth, strict=True) if one.confidence >= 0.9
        ]
        print(
            f"  {method}: {quality(truth, [one.label for one in answers])};",
            f"{sum(sure)} of {len(sure)} right at confidence 0.9 ({sum(sure) / max(len(sure), 1):.3f});",
            f"{trained.method} from {trained.rows.learned} rows in {training.seconds:.0f} s",
        )
    ours = rates(f"{product.url}/v1{classifier.path}/classify", asked, product.key)

    with serving("benchmarks.fault_text:baseline", TEXT_SET=str(folder)) as url:
        given = httpx.post(f"{url}/classify", json={"texts": asked}, timeout=300, trust_env=False).json()
        theirs = rates(f"{url}/classify", asked)
    print(f"  baseline: {quality(truth, given)}")
    for name, our, their in zip(("single requests", "records in batches"), ours, theirs, strict=True):
        print(f"  {name}: {our:.0f} a second, baseline {their:.0f}, ratio {our / their:.2f}", flush=True)


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, fresh_product() as product:
        for name in SETS:
            measure(product, data / name, Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
