"""The frequent items of a sequence database, laid out for the search.

A position is an itemset's number in the whole database. Items are renumbered from 0, in order. The index
grows with the number of items that occur, never with sequences times distinct items.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_service.chronicles.miner_budget import Meter
from model_service.features.kernels import compiled

Ints = NDArray[np.int64]

BATCH = 1 << 14
"""Items indexed between two looks at the budget."""
SIGNATURE_BITS = 63


class Index(NamedTuple):
    names: Ints  # the database's number for each item
    items: NDArray[np.int32]  # by position
    starts: Ints
    finals: NDArray[np.int32]  # by position: the items that do not come again in their sequence
    final_starts: Ints
    positions: Ints  # by item
    position_starts: Ints
    signatures: Ints  # one for each position


@compiled
def signature(item: int) -> int:
    """The item's bit. An itemset's bits rule out most subsets at once, and all while no bit is shared."""
    return 1 << item % SIGNATURE_BITS


def build_index(items: Ints, starts: Ints, sequence_starts: Ints, min_support: int, meter: Meter) -> Index:
    batches = list(pairwise(_cuts(starts)))
    names = np.empty(0, np.int64)
    for begin, end in batches:
        batch = items[starts[begin] : starts[end]]
        # A union holds the joined array, its sorted copy, a mask and the result.
        meter.check(extra=32 * (len(names) + len(batch)))
        names = np.union1d(names, batch)
    # The names, and the arrays of their length that are derived below.
    meter.reserve(8 * names.nbytes)

    support, count, seen = (meter.zeros(len(names), np.int64) for _ in range(3))
    for begin, end in batches:
        meter.check()
        _count(items, starts, sequence_starts, begin, end, names, support, count, seen)
    frequent = support >= min_support
    ends = np.cumsum(count[frequent])
    index = Index(
        names=names[frequent],
        items=meter.zeros(count[frequent].sum(), np.int32),
        starts=meter.zeros(len(starts), np.int64),
        finals=meter.zeros(support[frequent].sum(), np.int32),
        final_starts=meter.zeros(len(starts), np.int64),
        positions=meter.zeros(count[frequent].sum(), np.int64),
        position_starts=np.append(ends, ends[-1:]),
        signatures=meter.zeros(len(starts), np.int64),
    )
    index.starts[-1], index.final_starts[-1], seen[:] = len(index.items), len(index.finals), 0
    for begin, end in reversed(batches):
        meter.check()
        _fill(items, starts, sequence_starts, begin, end, index, seen)
    return index


def _cuts(starts: Ints) -> Iterator[int]:
    position, last = 0, len(starts) - 1
    while position < last:
        yield position
        position = min(int(np.searchsorted(starts, starts[position] + BATCH)), position + BATCH)
    yield last


@compiled
def first_at_least(values: Ints, low: int, high: int, wanted: int) -> int:
    """A search of `values[low:high]` that gallops, so it is quickest when the answer is near `low`."""
    step = 1
    while low + step < high and values[low + step] < wanted:
        low += step
        step *= 2
    high = min(high, low + step)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def _count(
    items: Ints,
    starts: Ints,
    sequence_starts: Ints,
    begin: int,
    end: int,
    names: Ints,
    support: Ints,
    count: Ints,
    seen: Ints,
) -> None:
    sequence = 0
    for position in range(begin, end):
        sequence = first_at_least(sequence_starts, sequence, len(sequence_starts), position + 1)
        item = 0
        for cell in range(starts[position], starts[position + 1]):
            item = first_at_least(names, item, len(names), items[cell])
            count[item] += 1
            support[item] += seen[item] != sequence
            seen[item] = sequence


@compiled
def _fill(
    items: Ints, starts: Ints, sequence_starts: Ints, begin: int, end: int, index: Index, seen: Ints
) -> None:
    """Backwards, so that an item's final occurrence is met first. Each start moves down from its end."""
    names, sequence = index.names, len(sequence_starts) - 1
    for position in range(end - 1, begin - 1, -1):
        while sequence_starts[sequence - 1] > position:
            sequence -= 1
        kept, final = index.starts[position + 1], index.final_starts[position + 1]
        for cell in range(starts[position + 1] - 1, starts[position] - 1, -1):
            item = first_at_least(names, 0, len(names), items[cell])
            if item == len(names) or names[item] != items[cell]:
                continue
            kept -= 1
            index.items[kept] = item
            index.signatures[position] |= signature(item)
            index.position_starts[item] -= 1
            index.positions[index.position_starts[item]] = position
            if seen[item] != sequence:
                seen[item] = sequence
                final -= 1
                index.finals[final] = item
        index.starts[position], index.final_starts[position] = kept, final
