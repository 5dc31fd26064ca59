"""The fault-text paper's comparison: five learners, over words and over topics, on a 70/30 split."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Literal

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from infra.api.text import TextComparisonRow
from infra.errors import Problem
from text_service.language.tokenizer import Tokenizer
from text_service.learning.examples import Examples
from text_service.learning.fitting import ONE_FIT_AT_A_TIME
from text_service.learning.lda_fitting import MOST_POINTS, PAPER_TOPICS, fit_topics, mixes
from text_service.learning.lda_svm import points_of
from text_service.learning.lesson import Progress
from text_service.learning.terms import words_among
from text_service.learning.validation import label_figures

Space = Literal["words", "topics"]

SPACES: tuple[Space, ...] = ("words", "topics")
LEARNERS = ("naive Bayes", "logistic regression", "random forest", "nearest neighbours", "SVM")
_TESTED_TENTHS = (1, 4, 7)


def compare(
    texts: Sequence[str],
    labels: Sequence[str],
    tokenizer: Tokenizer,
    progress: Progress = lambda share, step: None,
) -> list[TextComparisonRow]:
    seen, held = split(Examples.of(texts, labels, tokenizer))
    progress(0.05, "finding topics")
    vectors = {space: _vectors(space, seen, held) for space in SPACES}
    rows = []
    for at, (space, name) in enumerate(product(SPACES, LEARNERS)):
        progress(0.2 + 0.08 * at, f"{name} on {space}")
        known, new = vectors[space]
        with ONE_FIT_AT_A_TIME:
            given = _learner(name, space, len(seen.texts)).fit(known, seen.labels).predict(new)
        precision, recall, f1, _ = label_figures(held.labels, given).mean(axis=1).round(4)
        accuracy = round((given == held.labels).mean(), 4)
        rows.append(
            TextComparisonRow(
                space=space, learner=name, precision=precision, recall=recall, f1=f1, accuracy=accuracy
            )
        )
    return rows


def split(examples: Examples) -> tuple[Examples, Examples]:
    """Seven tenths of the distinct texts to learn from, and three to test on."""
    if len(examples.texts) > 2 * MOST_POINTS:
        examples = examples.sample(2 * MOST_POINTS)
    tested = np.isin(examples.folds(10), _TESTED_TENTHS)
    seen, held = examples.only(np.flatnonzero(~tested)), examples.only(np.flatnonzero(tested))
    if len(np.unique(seen.labels)) < 2:
        raise Problem("There are too few texts to compare on: the 70% to learn from hold only one label.")
    return seen, held


def _vectors(space: Space, seen: Examples, held: Examples) -> tuple[Any, Any]:
    if space == "words":
        weighting = TfidfVectorizer(analyzer=words_among, sublinear_tf=True)
        return weighting.fit_transform(seen.texts), weighting.transform(held.texts)
    topics = fit_topics(seen.texts, PAPER_TOPICS)
    return points_of(mixes(topics, seen.texts)), points_of(mixes(topics, held.texts))


def _learner(name: str, space: Space, rows: int) -> Any:
    learners = (
        MultinomialNB(alpha=0.1),
        LogisticRegression(C=10, max_iter=300),
        RandomForestClassifier(60, random_state=0),
        KNeighborsClassifier(min(5, rows), weights="distance"),
        # Over thousands of words a Gaussian kernel takes minutes.
        LinearSVC(random_state=0) if space == "words" else SVC(),
    )
    return learners[LEARNERS.index(name)]
