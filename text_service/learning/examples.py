"""Labelled texts, checked and in the form that every learner takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infra.errors import Problem, quoted
from text_service.language.tokenizer import Tokenizer
from text_service.learning.terms import Indices, numbered, terms_of

MOST_LABELS = 500
LONGEST_LABEL = 200
_WRONG_COLUMN = "If that is the wrong column, name the right one with column=label:NAME."


@dataclass(frozen=True)
class Examples:
    """The rows that hold a word to learn from."""

    names: list[str]
    rows: Indices
    """Where each stood among the given texts."""
    texts: list[list[str]]
    """Each as its terms."""
    labels: Indices
    groups: Indices
    """A number shared by the texts that differ only in spelling, punctuation or stop words."""

    @classmethod
    def of(cls, texts: Sequence[str], labels: Sequence[str], tokenizer: Tokenizer) -> "Examples":
        all_terms = [terms_of(tokenizer.words(text)) for text in texts]
        rows = [at for at, some in enumerate(all_terms) if some]
        terms, given = [all_terms[at] for at in rows], [labels[at] for at in rows]
        names = sorted(set(given))
        _check(terms, names)
        keys = ["\n".join(some) for some in terms]
        return cls(names, np.array(rows), terms, _numbers(given, names), _numbers(keys, keys))

    def only(self, chosen: Indices) -> "Examples":
        texts = [self.texts[at] for at in chosen.tolist()]
        return Examples(self.names, self.rows[chosen], texts, self.labels[chosen], self.groups[chosen])

    def sample(self, most: int) -> "Examples":
        """Distinct texts, drawn at random."""
        _, first = np.unique(self.groups, return_index=True)
        return self.only(np.sort(np.random.default_rng(0).permutation(first)[:most]))

    def folds(self, count: int) -> Indices:
        """Deals the groups out label by label. scikit-learn's splitters refuse labels with few rows."""
        _, first, group = np.unique(self.groups, return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(0).random(len(first)), self.labels[first]))
        return (np.argsort(order) % count)[group]


def _numbers(keys: list[str], order: list[str]) -> Indices:
    numbers = numbered(order)
    return np.array([numbers[key] for key in keys])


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
