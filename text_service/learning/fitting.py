"""Fitting the n-gram SVM, and the linear scores that can be blended into it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from threading import Lock

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.svm import LinearSVC

from text_service.learning.ngram_svm import NgramSvm
from text_service.learning.recipes import Recipe, Weighting
from text_service.learning.scoring import NEVER
from text_service.learning.terms import Bags, Floats, Indices, grams_of, is_pair, numbered

MOST_WEIGHTS = 15_000_000
"""For the terms, and again for the n-grams. With many labels, the rarest features go to stay within it."""
SMOOTHING = 0.1
ONE_FIT_AT_A_TIME = Lock()
"""All of a process's `LinearSVC`s draw on one random generator, so two at once would not be repeatable."""


def fit_each(
    recipes: Sequence[Recipe], texts: Sequence[Sequence[str]], labels: Indices, label_count: int
) -> Iterator[NgramSvm]:
    """Each text comes as its terms, of which it has at least one. Neighbouring recipes share their work."""
    most = MOST_WEIGHTS // label_count
    bags = Bags.of(texts)
    met, terms = numbered(bags.keys), bags.commonest(most)
    spellings = Bags.of([grams_of(term) for term in met])
    grams = spellings.commonest(most)

    weights = bags.matrix(met)
    features = hstack(
        [Bags.of([[term] for term in met]).matrix(terms), spellings.matrix(grams)], format="csr"
    )
    of_terms, counts, squares = features[[met[term] for term in terms]], weights @ features, weights.power(2)
    kinds = np.array([1 + is_pair(term) for term in terms] + [0] * len(grams))
    rarity = _rarity(counts, squares.mean(axis=0) @ features, kinds)
    # A fold may lack some labels, which then never win.
    present, position = np.unique(labels, return_inverse=True)

    for weighting, its_recipes in groupby(recipes, lambda recipe: recipe.weighting):
        scale = rarity * np.array([weighting.grams, weighting.words, weighting.pairs])[kinds]
        lengths = np.sqrt(squares @ (features @ scale**2))
        vectors = (diags_array(1 / np.maximum(lengths, 1e-12)) @ counts @ diags_array(scale)).tocsr()
        separating, offsets = _separate(vectors, position, weighting)
        for recipe in its_recipes:
            slopes = separating
            for part, learner in (recipe.bayes, _complement_bayes), (recipe.centroids, _centroids):
                if part:
                    slopes = slopes + part * _as_strong(learner(vectors, position), separating, vectors)
            rows, bias = np.zeros((len(scale), label_count + 1), np.float32), np.full(label_count, NEVER)
            rows[:, present], rows[:, -1], bias[present] = slopes * scale[:, None], scale**2, offsets
            yield NgramSvm(terms, (of_terms @ rows).astype(np.float32), grams, rows[len(terms) :], bias)


def _rarity(counts: csr_array, mean_squares: Floats, kinds: Indices) -> Floats:
    """Inverse document frequencies, scaled so that each kind has the length 1 in an average text."""
    texts_with = np.bincount(counts.indices, minlength=len(kinds))
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + texts_with))
    return np.asarray(rarity / np.sqrt(np.bincount(kinds, mean_squares * rarity**2))[kinds])


def _separate(vectors: csr_array, labels: Indices, weighting: Weighting) -> tuple[Floats, Floats]:
    """Each label against the rest."""
    counts = np.bincount(labels)
    if len(counts) == 1:
        return np.zeros((vectors.shape[1], 1)), np.zeros(1)
    svm = LinearSVC(C=weighting.cost, dual=True, tol=0.01, random_state=0)
    with ONE_FIT_AT_A_TIME:
        if weighting.balances_the_rest:
            svm.fit(vectors, labels, (counts.mean() / counts)[labels])
        else:
            svm.set_params(class_weight="balanced").fit(vectors, labels)
    slopes, offsets = svm.coef_.T, svm.intercept_
    if len(counts) == 2:
        slopes, offsets = np.hstack([-slopes, slopes]), np.hstack([-offsets, offsets])
    return _centred(slopes), offsets - offsets.mean()


def _complement_bayes(vectors: csr_array, labels: Indices) -> Floats:
    """A feature speaks for a label if it is rare in all others (Rennie and others, 2003)."""
    means = _label_means(vectors, labels) * np.bincount(labels).mean()
    others = means.sum(axis=1, keepdims=True) - means + SMOOTHING
    return np.asarray(-np.log(others / others.sum(axis=0)))


def _centroids(vectors: csr_array, labels: Indices) -> Floats:
    """The cosine with each label's mean text, which is steady even from a row or two."""
    means = _label_means(vectors, labels)
    return np.asarray(means / np.maximum(np.linalg.norm(means, axis=0), 1e-12))


def _label_means(vectors: csr_array, labels: Indices) -> Floats:
    shares = csr_array((1 / np.bincount(labels)[labels], (labels, np.arange(len(labels)))))
    return np.asarray((shares @ vectors).toarray().T)


def _as_strong(slopes: Floats, model: Floats, vectors: csr_array) -> Floats:
    """The slopes, scaled so that their scores spread as widely as the model's."""
    slopes = _centred(slopes)
    return np.asarray(slopes * (vectors @ model).std() / max((vectors @ slopes).std(), 1e-12))


def _centred(slopes: Floats) -> Floats:
    """This changes no answer, and makes a weight say how much more it speaks for one label than for all."""
    return np.asarray(slopes - slopes.mean(axis=1, keepdims=True))
