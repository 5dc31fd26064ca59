"""Supervised discretisation by minimum description length (Fayyad and Irani, 1993)."""

import numpy as np
from numpy.typing import NDArray

from model_service.features.kernels import compiled
from model_service.features.panel import Flags, Floats
from model_service.learning.trees import Doubles

Bins = NDArray[np.intp]


@compiled
def _bits(first: int, after: int, positives: NDArray[np.int64], table: Doubles) -> float:
    """A range's entropy times its size."""
    size, some = after - first, positives[after] - positives[first]
    return float(table[size] - table[some] - table[size - some])


@compiled
def _cuts(values: Floats, positives: NDArray[np.int64], table: Doubles) -> Doubles:
    """`values` ascend, and `positives[i]` of the first i are positive."""
    is_cut, waiting = np.zeros(len(values), np.bool_), [(0, len(values))]
    while waiting:
        first, after = waiting.pop()
        whole = _bits(first, after, positives, table)
        best, below, above = 0, whole, 0.0
        for at in range(first + 1, after):
            if values[at - 1] < values[at]:
                left, right = _bits(first, at, positives, table), _bits(at, after, positives, table)
                if left + right < below + above - 1e-9:
                    best, below, above = at, left, right
        if best:
            # Each entropy counts once per class in its range. A range of one class has none, so 2 serves.
            entropies = whole / (after - first) - below / (best - first) - above / (after - best)
            if whole - below - above > np.log2(7.0 * (after - first - 1)) - 2 * entropies:
                is_cut[best] = True
                waiting.append((first, best))
                waiting.append((best, after))
    places = np.flatnonzero(is_cut)
    return (values[places - 1].astype(np.float64) + values[places]) / 2


def x_log_x(most: int) -> Doubles:
    """A table of n log2 n, from 0 to `most`."""
    counts = np.arange(most + 1)
    return np.asarray(counts * np.log2(np.maximum(counts, 1)))


def mdl_cuts(values: Floats, positive: Flags) -> list[Doubles]:
    """Each column's cuts, ascending. A column that says too little of the class has none."""
    columns, table = np.ascontiguousarray(values.T), x_log_x(len(positive))
    cuts, positives = [], np.zeros(len(positive) + 1, np.int64)
    for column in columns:
        order = column.argsort()
        np.cumsum(positive[order], out=positives[1:])
        cuts.append(_cuts(column[order], positives, table))
    return cuts


def binned(values: Floats, cuts: list[Doubles]) -> Bins:
    """Column by row, of the columns that have a cut."""
    bins = [np.searchsorted(own, values[:, at]) for at, own in enumerate(cuts) if len(own)]
    return np.array(bins, np.intp).reshape(len(bins), len(values))


def symmetric_uncertainty(columns: Bins, other: Bins) -> Doubles:
    """Of each column with `other`: 0 if they are independent, 1 if each tells the other."""
    size, shape = len(other), (len(columns), columns.max(initial=0) + 1, other.max() + 1)
    cells = (np.arange(len(columns))[:, None] * shape[1] + columns) * shape[2] + other
    counts, table = np.bincount(cells.ravel(), minlength=int(np.prod(shape))).reshape(shape), x_log_x(size)
    apart = 2 * table[size] - table[counts.sum(axis=1)].sum(axis=1) - table[counts.sum(axis=2)].sum(axis=1)
    together = table[size] - table[counts].sum(axis=(1, 2))
    return np.asarray(2 * (apart - together) / np.maximum(apart, 1e-9))
