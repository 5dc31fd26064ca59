"""What every method gives, so that confidence, evidence and evaluation are written once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from text_service.learning.terms import Bags, Floats

NEVER = -10.0
"""The score of a label that a model did not meet."""


@dataclass(frozen=True)
class Scored:
    scores: Floats
    """By text and label."""
    familiarity: Floats
    """How much of each text's wording was met in training, from 0 to 1."""
    bags: Bags
    pull: Floats
    """How much each term of the bags speaks for its text's best label."""


class Scorer(Protocol):
    @property
    def terms(self) -> Mapping[str, int]: ...

    def score(self, texts: Sequence[Sequence[str]]) -> Scored:
        """Each text comes as its terms."""
