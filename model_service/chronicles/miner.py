"""Closed frequent sequences over itemsets.

A sequence contains a pattern if it has the pattern's itemsets, as subsets, in order. A pattern's support is
the number of sequences that contain it, and it is closed if no larger pattern has the same support.

>>> database = Database.of([[{1}, {2, 3}], [{1}, {2}], [{3}]])
>>> list(closed_patterns(database, 2, budget=Budget(seconds=60, megabytes=10)))
[((1,), (2,)), ((3,),)]

The number of patterns can grow exponentially as the support falls, most of all on long sequences of few
items, and a pattern of n items costs at least n squared. That is why every search has a budget.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from model_service.chronicles import miner_search
from model_service.chronicles.miner_budget import Budget, Meter, OverBudget
from model_service.chronicles.miner_index import Index, Ints, build_index
from model_service.chronicles.miner_search import Search, State

__all__ = ["Budget", "Database", "OverBudget", "Pattern", "Patterns", "closed_patterns"]

Pattern = tuple[tuple[int, ...], ...]

WORK = 2_000_000
"""Roughly the array entries read between two looks at the budget: some hundredths of a second."""


class Database(NamedTuple):
    """Sequences of itemsets. Both arrays of starts hold the end too, and a sequence may be empty."""

    items: Ints  # ascending and distinct within an itemset
    itemset_starts: Ints  # into `items`
    sequence_starts: Ints  # into the itemsets

    @classmethod
    def of(cls, sequences: Sequence[Sequence[Collection[int]]]) -> Database:
        itemsets = [sorted(set(itemset)) for sequence in sequences for itemset in sequence]
        return cls(
            np.fromiter(chain.from_iterable(itemsets), np.int64),
            np.cumsum([0, *map(len, itemsets)], dtype=np.int64),
            np.cumsum([0, *map(len, sequences)], dtype=np.int64),
        )

    def with_failure(self, item: int) -> Database:
        """The suffix database: every sequence ends in `item`, as an itemset of its own.

        If the item is new, the closed patterns are those of this database, each followed by the failure. The
        failure alone joins them unless some pattern is in every sequence.
        """
        ends = self.sequence_starts[1:]
        sizes = np.insert(np.diff(self.itemset_starts), ends, 1)
        return Database(
            np.insert(self.items, self.itemset_starts[ends], item),
            np.append(0, np.cumsum(sizes)),
            self.sequence_starts + np.arange(len(self.sequence_starts)),
        )


@dataclass(frozen=True, eq=False)
class Patterns:
    """Patterns in the layout of a `Database`, each with the number of sequences that contain it."""

    items: Ints
    itemset_starts: Ints
    sequence_starts: Ints
    support: Ints

    def __len__(self) -> int:
        return len(self.support)

    def __getitem__(self, number: int) -> Pattern:
        number = range(len(self))[number]
        starts = self.itemset_starts[self.sequence_starts[number] : self.sequence_starts[number + 1] + 1]
        return tuple(tuple(self.items[begin:end].tolist()) for begin, end in pairwise(starts.tolist()))

    def __iter__(self) -> Iterator[Pattern]:
        return map(self.__getitem__, range(len(self)))


def closed_patterns(
    database: Database,
    min_support: int,
    *,
    budget: Budget,
    most_items: int | None = None,
    tick: Callable[[], None] = lambda: None,
) -> Patterns:
    """The closed patterns, the empty one apart, that at least `min_support` sequences contain.

    With `most_items`, only patterns up to that size are compared: the result is the closed patterns that are
    smaller, and every frequent pattern of just that size. `tick` is called many times a second, and may raise
    to cancel. Raises `OverBudget` rather than return part of the result. The first call after an
    installation compiles the kernels, which takes some seconds of its budget.
    """
    if min_support < 1:
        raise ValueError(f"min_support must be at least 1, not {min_support}")
    if most_items is not None and most_items < 1:
        raise ValueError(f"most_items must be at least 1, not {most_items}")
    meter = Meter(budget, tick)
    index = build_index(*database, min_support, meter)
    search, state = _start(index, database.sequence_starts, meter)
    state["min_support"], state["most_items"] = min_support, most_items or miner_search.UNLIMITED

    while state["phase"] != miner_search.DONE:
        meter.check()
        for field, length in zip(Search._fields, search.wanted.tolist(), strict=False):
            if length > len(getattr(search, field)):
                search = search._replace(**{field: meter.grown(getattr(search, field), length)})
        state["work"] = WORK
        miner_search.advance(index, search, state)
        meter.found = int(state["found"])
    return Patterns(
        search.items[: state["found_items"]],
        search.itemset_starts[: state["found_itemsets"] + 1],
        search.pattern_starts[: meter.found + 1],
        search.support[: meter.found],
    )


def _start(index: Index, sequence_starts: Ints, meter: Meter) -> tuple[Search, State]:
    """The search at the empty pattern, which matches just before each sequence and branches to every item."""
    sequences, items = len(sequence_starts) - 1, len(index.names)
    search = Search(
        path=meter.zeros(1, miner_search.STEP),
        rows=meter.zeros(sequences, miner_search.ROW),
        branches=meter.zeros(items, miner_search.BRANCH),
        items=meter.zeros(1, np.int64),
        itemset_starts=meter.zeros(1, np.int64),
        pattern_starts=meter.zeros(1, np.int64),
        support=meter.zeros(1, np.int64),
        wanted=meter.zeros(Search._fields.index("wanted"), np.int64),
        walks=meter.zeros(sequences, miner_search.WALK),
        tallies=meter.zeros(items, miner_search.TALLY),
        stamps=meter.zeros(items, np.int64),
    )
    search.path["end"] = sequences
    np.subtract(sequence_starts[:-1], 1, out=search.rows["position"])
    search.rows["end"] = sequence_starts[1:]
    search.branches["item"] = np.arange(items)[::-1]
    search.branches["depth"] = search.branches["opens"] = 1
    state = meter.zeros(1, miner_search.STATE)[0]
    state["branches"] = items
    return search, state
