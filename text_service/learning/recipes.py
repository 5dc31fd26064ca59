"""The linear models that `auto` chooses from. All are scored alike, so a blend classifies no slower."""

from typing import NamedTuple


class Weighting(NamedTuple):
    """How long each kind of feature's part of an average text's vector is, and how the SVM is fitted."""

    name: str
    grams: float
    words: float
    pairs: float
    cost: float
    balances_the_rest: bool
    """Whether a rare label's rows also weigh more where they count against another label."""


class Recipe(NamedTuple):
    weighting: Weighting
    bayes: float = 0
    centroids: float = 0
    """The parts that these have in the score, beside the SVM's 1."""

    @property
    def name(self) -> str:
        parts = {self.weighting.name: 1, "naive-bayes": self.bayes, "centroids": self.centroids}
        return " + ".join(name for name, part in parts.items() if part)


USUAL = Weighting("ngram-svm", grams=1.0, words=0.5, pairs=0.8, cost=0.5, balances_the_rest=True)
WORDY = USUAL._replace(name="ngram-svm favouring words", grams=0.7, words=0.7, pairs=1.0)
"""For long narratives."""
CLOSE = USUAL._replace(name="ngram-svm fitted closely", cost=1.5, balances_the_rest=False)
"""For a few terse rows of each label."""
PLAIN = Weighting("ngram-svm without pairs", grams=1.0, words=1.0, pairs=0, cost=1.0, balances_the_rest=False)
"""The textbook TF-IDF classifier's weighting and cost."""

NGRAM_SVM = Recipe(USUAL)
AUTO = (
    NGRAM_SVM,
    Recipe(USUAL, bayes=0.7),
    Recipe(WORDY),
    Recipe(WORDY, bayes=0.7),
    Recipe(CLOSE),
    Recipe(CLOSE, centroids=0.4),
    Recipe(PLAIN),
)
"""Of equals the first is taken."""
