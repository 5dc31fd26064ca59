"""Fitting the n-gram SVM. Its settings were chosen by cross-validation on three public sets of texts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.svm import LinearSVC

from text_service.learning.ngram_svm import NgramSvm
from text_service.learning.terms import Bags, Floats, Indices, grams_of, is_pair, numbered

COST = 0.5
GRAM_LENGTH, WORD_LENGTH, PAIR_LENGTH = 1.0, 0.5, 0.8
"""How long each kind of feature's part of an average text's vector is."""
MOST_WEIGHTS = 15_000_000
"""For the terms, and again for the n-grams. With many labels, the rarest features go to stay within it."""


def fit(texts: Sequence[Sequence[str]], labels: Indices, label_count: int) -> NgramSvm:
    """Each text comes as its terms, of which it has at least one."""
    most = MOST_WEIGHTS // label_count
    bags = Bags.of(texts)
    met = numbered(bags.keys)
    terms = _commonest(bags, most)
    spellings = Bags.of([grams_of(term) for term in met])
    grams = _commonest(spellings, most)

    weights, parts = bags.matrix(met), spellings.matrix(grams)
    itself = Bags.of([[term] for term in met]).matrix(terms)
    pairs = np.array([is_pair(term) for term in terms])
    term_scale = _scale(weights, itself, ~pairs, WORD_LENGTH) + _scale(weights, itself, pairs, PAIR_LENGTH)
    scale = np.concatenate([term_scale, _scale(weights, parts, np.ones(len(grams)), GRAM_LENGTH)])
    features = hstack([itself, parts], format="csr")

    lengths = np.sqrt(weights.power(2) @ (features @ scale**2))
    vectors = diags_array(1 / np.maximum(lengths, 1e-12)) @ weights @ (features @ diags_array(scale))
    slopes, bias = _separate(vectors.tocsr(), labels, label_count)
    rows = np.column_stack([slopes * scale[:, None], scale**2]).astype(np.float32)
    term_rows = features[[met[term] for term in terms]] @ rows
    return NgramSvm(terms, term_rows.astype(np.float32), grams, rows[len(terms) :], bias)


def _commonest(bags: Bags, most: int) -> dict[str, int]:
    return numbered(key for key, _ in Counter(bags.keys).most_common(most))


def _scale(weights: csr_array, features: csr_array, chosen: Floats, length: float) -> Floats:
    """Inverse document frequencies of the chosen features, brought to a length; zero for the others."""
    texts_with = np.bincount((weights @ features).indices, minlength=len(chosen))
    rarity = chosen * (1 + np.log((1 + weights.shape[0]) / (1 + texts_with)))
    usual = np.sqrt(np.mean(weights.power(2) @ (features @ rarity**2)))
    return np.asarray(rarity * length / (usual or 1))


def _separate(vectors: csr_array, labels: Indices, label_count: int) -> tuple[Floats, Floats]:
    """Each label against the rest. A fold may lack some labels, which then never win."""
    present, position, counts = np.unique(labels, return_inverse=True, return_counts=True)
    slopes, bias = np.zeros((vectors.shape[1], label_count)), np.full(label_count, -10.0)
    if len(present) == 1:
        bias[present] = 0
        return slopes, bias
    # Unlike `class_weight`, this also weighs a rare label's rows where they are among "the rest".
    balance = (len(labels) / len(present) / counts)[position]
    svm = LinearSVC(C=COST, dual=True, tol=0.01, random_state=0).fit(vectors, labels, balance)
    found, offsets = svm.coef_.T, svm.intercept_
    if len(present) == 2:
        found, offsets = np.hstack([-found, found]), np.hstack([-offsets, offsets])
    # Centring changes no answer, and makes a weight say how much more it speaks for one label than for all.
    slopes[:, present], bias[present] = found - found.mean(axis=1, keepdims=True), offsets - offsets.mean()
    return slopes, bias
