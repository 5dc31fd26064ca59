"""What a learner is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from model_service.features.panel import Flags, Floats
from model_service.learning.trees import Doubles


@dataclass(frozen=True)
class Lesson:
    values: Floats
    """Row by feature."""
    positive: Flags
    names: list[str]
    seed: int


@dataclass(frozen=True)
class Fitted:
    probability: Callable[[Floats], Doubles]
    """Of the positive class, were it as common as in the lesson."""
    features: int
    rules: Sequence[str] = ()
