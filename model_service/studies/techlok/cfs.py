"""Correlation-based feature selection (Hall, 1999): features that tell the class, and not each other."""

import heapq
from functools import cache

import numpy as np

from model_service.features.panel import Flags, Floats, Rows
from model_service.learning.trees import Doubles
from model_service.studies.techlok.discretising import binned, mdl_cuts, symmetric_uncertainty

MOST_CANDIDATES = 200
_PATIENCE = 5
_SLIGHTEST_GAIN = 1e-5


def cfs(values: Floats, positive: Flags) -> Rows:
    """The columns of the greatest merit that a best-first forward search finds. There may be none."""
    cuts = mdl_cuts(values, positive)
    columns, bins = np.flatnonzero([len(own) for own in cuts]), binned(values, cuts)
    relevance = symmetric_uncertainty(bins, positive.astype(np.intp))
    strongest = np.argsort(-relevance, kind="stable")[:MOST_CANDIDATES]
    columns, bins, relevance = columns[strongest], bins[strongest], relevance[strongest]

    @cache
    def redundancy(at: int) -> Doubles:
        return symmetric_uncertainty(bins, bins[at])

    def merits_with_one_more(subset: list[int]) -> Doubles:
        shared = sum((redundancy(at) for at in subset), np.zeros(len(columns)))
        within = shared[subset].sum() + 1 + 2 * shared
        return np.asarray((relevance[subset].sum() + relevance) / np.sqrt(within))

    best, greatest, stale = list[int](), 0.0, 0
    waiting, seen = [(0.0, best)], set[frozenset[int]]()
    while waiting and stale < _PATIENCE:
        _, subset = heapq.heappop(waiting)
        stale += 1
        for at, merit in enumerate(merits_with_one_more(subset).tolist()):
            if at not in subset and (members := frozenset(larger := [*subset, at])) not in seen:
                seen.add(members)
                heapq.heappush(waiting, (-merit, larger))
                if merit > greatest + _SLIGHTEST_GAIN:
                    best, greatest, stale = larger, merit, 0
    return np.sort(columns[best]).astype(np.int32)
