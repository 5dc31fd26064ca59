"""The fault-text paper's method: a bag of words, its mix of LDA topics, and an RBF SVM over that mix.

The topics are readable, but they are found without the labels and keep little of a short text. On real
records this is far less accurate than the n-gram SVM.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from text_service.learning.rbf_svm import RbfSvm
from text_service.learning.scoring import NEVER, Scored
from text_service.learning.terms import Floats, Indices
from text_service.learning.topics import Topics


def points_of(mix: Floats) -> Floats:
    """Between square roots, distance is Hellinger's, which suits shares."""
    return np.sqrt(mix)


@dataclass(frozen=True)
class LdaSvm:
    topics: Topics
    svm: RbfSvm | None
    """None where a fold holds a single label."""
    present: Indices
    """The labels that the SVM knows."""
    leaning: Floats
    """By label and topic: how much more of the topic the label's texts have than texts at large."""

    @property
    def terms(self) -> dict[str, int]:
        return self.topics.words

    def score(self, texts: Sequence[Sequence[str]]) -> Scored:
        bags = self.topics.bags(texts)
        mix, owners = self.topics.mix(bags), bags.owners
        scores = np.full((len(texts), len(self.leaning)), NEVER)
        scores[:, self.present] = [self.svm.scores(point) for point in points_of(mix)] if self.svm else 0
        belonging = self.topics.weights[bags.numbers(self.terms)] * mix[owners]
        towards = (belonging * self.leaning[scores.argmax(axis=1)[owners]]).sum(axis=1)
        pull = bags.weights * towards / (belonging.sum(axis=1) + 1e-100)
        return Scored(scores, self.topics.familiarity(texts), bags, pull)
