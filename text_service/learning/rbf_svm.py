"""Scoring with a one-against-one SVM with a Gaussian kernel, from the arrays that libsvm found."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from text_service.learning.terms import Floats, Indices


@dataclass(frozen=True)
class RbfSvm:
    support: Floats
    """The support vectors, label after label, scaled so that the kernel is exp(-distance squared)."""
    starts: Indices
    """Where each label's support vectors begin."""
    coefficients: Floats
    """By opponent (a vector's own label left out) and support vector."""
    offsets: Floats
    """For each pair of labels."""
    scale: Floats

    def duels(self, point: Floats) -> Floats:
        """For each pair of labels, the margin by which the earlier beats the later.

        One point at a time, since a matrix product rounds differently with the size of the batch.
        """
        point = point * self.scale
        kernel = np.exp(2 * (self.support @ point) - self._squares - point @ point)
        sums = np.add.reduceat(self.coefficients * kernel, self.starts, axis=1)
        earlier, later = self._pairs
        return np.asarray(sums[later - 1, earlier] + sums[earlier, later] + self.offsets)

    def scores(self, point: Floats) -> Floats:
        """Each label's margin in its worst duel, which says more about confidence than its votes do."""
        earlier, later = self._pairs
        duels, table = self.duels(point), np.full((len(self.starts),) * 2, np.inf)
        table[earlier, later], table[later, earlier] = duels, -duels
        scores = table.min(axis=1)
        # Where no label wins all its duels, the votes still decide.
        scores[(table > 0).sum(axis=1).argmax()] = scores.max() + 1e-6
        return np.asarray(scores)

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray((self.support**2).sum(axis=1))

    @cached_property
    def _pairs(self) -> tuple[Indices, ...]:
        return np.triu_indices(len(self.starts), 1)
