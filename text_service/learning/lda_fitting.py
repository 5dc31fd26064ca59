"""Fitting the topics with gensim, and the SVM over them with scikit-learn."""

import logging
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from sklearn.svm import SVC

from text_service.learning.lda_svm import LdaSvm, points_of
from text_service.learning.rbf_svm import RbfSvm
from text_service.learning.terms import Bags, Floats, Indices, words_among
from text_service.learning.topics import ROUNDS, Topics

# It warns of too few updates on every small table, which the evaluation shows better.
logging.getLogger("gensim").setLevel(logging.ERROR)

TOPIC_COUNTS = (17, 40, 80, 150)
PAPER_TOPICS = 17
MOST_WORDS = 30_000
MOST_POINTS = 10_000
"""The SVM's time grows with their square."""
COST = 1.0
TOPIC_PRIOR = 0.3
"""gensim's own, one over the number of topics, puts a short text into a single topic almost by chance."""


def fit_topics(texts: Sequence[Sequence[str]], count: int) -> Topics:
    # gensim takes a second to import, which the other methods should not pay.
    from gensim.models import LdaModel

    bags = Bags.counting([words_among(terms) for terms in texts])
    words = bags.commonest(MOST_WORDS)
    counts = bags.matrix(words)
    entries = list(zip(counts.indices.tolist(), counts.data.tolist(), strict=True))
    corpus = [entries[start:end] for start, end in pairwise(counts.indptr.tolist())]
    model = LdaModel(
        # Learning in chunks would forget the first labels of a table that is sorted by label.
        [corpus[at] for at in np.random.default_rng(0).permutation(len(corpus))],
        num_topics=count,
        alpha=TOPIC_PRIOR,
        id2word=dict(enumerate(words)),
        passes=int(np.clip(round(4000 / len(corpus)), 2, 5)),
        chunksize=1000,
        iterations=ROUNDS,
        eval_every=None,
        random_state=0,
        # In single precision many topics over short texts collapse to a constant.
        dtype=np.float64,
    )
    return Topics(words, np.ascontiguousarray(model.expElogbeta.T), model.alpha)


def mixes(topics: Topics, texts: Sequence[Sequence[str]]) -> Floats:
    return np.vstack([topics.mix(topics.bags(texts[at : at + 200])) for at in range(0, len(texts), 200)])


def fit_rbf(points: Floats, labels: Indices) -> RbfSvm:
    present, counts = np.unique(labels, return_counts=True)
    scale = np.sqrt(1 / (points.var(axis=0).sum() + 1e-9))
    # Full balance would give up much accuracy for the rare labels, and none would never name them.
    balance = dict(zip(present.tolist(), np.sqrt(counts.mean() / counts).tolist(), strict=True))
    svm = SVC(C=COST, gamma=1.0, class_weight=balance).fit(points * scale, labels)
    # With two labels scikit-learn turns libsvm's signs round.
    sign = -1 if len(present) == 2 else 1
    starts = np.cumsum([0, *svm.n_support_[:-1]])
    return RbfSvm(svm.support_vectors_, starts, sign * svm.dual_coef_, sign * svm.intercept_, np.array(scale))


def fit_each(
    topic_counts: Sequence[int], texts: Sequence[Sequence[str]], labels: Indices, label_count: int
) -> Iterator[LdaSvm]:
    present, kept = np.unique(labels), _thinned(labels)
    texts, labels = [texts[at] for at in kept.tolist()], labels[kept]
    for count in topic_counts:
        topics = fit_topics(texts, count)
        mix, leaning = mixes(topics, texts), np.zeros((label_count, count))
        leaning[present] = [mix[labels == label].mean(axis=0) - mix.mean(axis=0) for label in present]
        yield LdaSvm(topics, fit_rbf(points_of(mix), labels) if len(present) > 1 else None, present, leaning)


def _thinned(labels: Indices) -> Indices:
    """The rows to learn from. Where there are too many, the commonest labels give some up."""
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels))
    rank = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(rank, kind="stable")[:MOST_POINTS]])
