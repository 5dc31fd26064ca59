"""The words that decided."""

from collections.abc import Iterator, Sequence

import numpy as np

from text_service.language.tokenizer import Words
from text_service.learning.scoring import Scored

MOST_WORDS = 5
LEAST_SHARE = 0.2
"""Of the strongest term's pull."""


def deciding_words(words: Sequence[Words], terms: Sequence[list[str]], scored: Scored) -> Iterator[list[str]]:
    """For each text, strongest first and as the text spells them. A pair brings both its words."""
    bags, pull = scored.bags, scored.pull
    strongest = np.zeros(len(words))
    owners = bags.owners
    np.maximum.at(strongest, owners, pull)
    strong = np.flatnonzero(pull > LEAST_SHARE * strongest[owners])
    ranked = strong[np.lexsort((-pull[strong], owners[strong]))].tolist()
    starts = np.searchsorted(strong, bags.starts).tolist()
    for its_words, its_terms, start, end in zip(words, terms, starts, starts[1:], strict=False):
        found: dict[str, str] = {}
        for entry in ranked[start : min(end, start + MOST_WORDS)]:
            is_pair, at = divmod(its_terms.index(bags.keys[entry]), len(its_words))
            for word, spelled in its_words[at : at + 1 + is_pair]:
                found.setdefault(word, spelled)
        yield list(found.values())[:MOST_WORDS]
