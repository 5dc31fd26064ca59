"""From labelled texts to a calibrated classifier and its evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from infra.api.text import TextEvaluation
from infra.errors import Problem, quoted
from text_service.language.tokenizer import Tokenizer
from text_service.learning.classifier import Classifier
from text_service.learning.fitting import fit
from text_service.learning.terms import numbered, terms_of
from text_service.learning.validation import FOLDS, cross_validate

MOST_LABELS = 500
LONGEST_LABEL = 200
_WRONG_COLUMN = "If that is the wrong column, name the right one with column=label:NAME."


@dataclass(frozen=True)
class Lesson:
    classifier: Classifier
    evaluation: TextEvaluation
    rows: int
    """Those that held a word to learn from."""


def learn(
    texts: Sequence[str],
    labels: Sequence[str],
    tokenizer: Tokenizer,
    progress: Callable[[float, str], None] = lambda share, step: None,
) -> Lesson:
    all_terms = [terms_of(tokenizer.words(text)) for text in texts]
    terms = [some for some in all_terms if some]
    given = [label for label, some in zip(labels, all_terms, strict=True) if some]
    names = sorted(set(given))
    _check(terms, names)
    numbers = numbered(names)
    truth = np.array([numbers[label] for label in given])

    held_out = cross_validate(
        terms, truth, len(names), lambda at: progress((at + 1) / (FOLDS + 2), "evaluating")
    )
    sharpness = held_out.sharpness()
    progress((FOLDS + 1) / (FOLDS + 2), "learning")
    classifier = Classifier(names, tokenizer, fit(terms, truth, len(names)), sharpness)
    return Lesson(classifier, held_out.evaluation(names, sharpness), len(terms))


def _check(terms: list[list[str]], names: list[str]) -> None:
    if not names:
        raise Problem(
            "No row has both a label and a text with a word in it, so there is nothing to learn from."
        )
    if len(names) == 1:
        raise Problem(f"Every text has the label {quoted(names[0])}. A classifier needs two labels or more.")
    if len(names) > MOST_LABELS:
        raise Problem(
            f"There are {len(names):,} different labels, and the limit is {MOST_LABELS}. {_WRONG_COLUMN}"
        )
    if len(longest := max(names, key=len)) > LONGEST_LABEL:
        raise Problem(
            f"The label {quoted(longest)} has more than {LONGEST_LABEL} characters. {_WRONG_COLUMN}"
        )
    if all(some == terms[0] for some in terms):
        raise Problem("Every row has the same text. If that is the wrong column, pass column=text:NAME.")
