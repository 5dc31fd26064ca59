"""A depth-first search for closed sequences that can pause after any sequence of the database.

A pattern grows by one item at a time, which joins its last itemset or opens a new one. It is closed if no one
item can be inserted into it in all of its sequences. If one can be inserted without delaying the pattern's
earliest match, the same holds for everything that grows from it, and the branch is dropped. These are BIDE's
two tests (Wang and Han, 2004), here over itemsets. Neither looks at the patterns already found.

Each phase resumes at `state.row`, and returns with the phase unchanged when `state.work` runs out.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_service.chronicles.miner_index import SIGNATURE_BITS, Index, Ints, first_at_least, signature
from model_service.features.kernels import compiled

Records = NDArray[Any]
State = Any  # one record of STATE, whose fields Numba reads as attributes


def _record(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(field, np.int64) for field in fields], align=True)


STEP = _record(
    "item",
    "head",  # the depth at which the item's itemset begins
    "signature",  # of that itemset, up to this item
    "begin",  # the range of rows for the pattern up to this item
    "end",
)
# A pattern's earliest match in one sequence.
ROW = _record(
    "position",  # of the last itemset
    "entry",  # where `Index.positions` has that position for the last item
    "before",  # the row of the pattern without its last itemset
    "end",  # of the sequence
)
BRANCH = _record("item", "depth", "opens")
# One sequence's walk back through the pattern. It moves only when a test gets as far as that sequence.
WALK = _record(
    "depth",  # of the last item of the itemset it has reached
    "before",  # the row of the pattern up to the itemset before that
    "latest",  # the last position at which that itemset can match
)
# What the pattern's sequences say of one item.
TALLY = _record(
    "after",  # sequences that have it after the earliest match
    "beside",  # sequences that have it in some match of the last itemset
    "earliest",  # sequences that have it in the earliest such match
    "matches",  # matches of the last itemset that have it
    "row",  # the last row that counted for `beside`
)
STATE = _record(
    *("min_support", "most_items", "work", "phase", "depth", "row", "branches", "entry", "matches"),
    *("slot", "inside", "shared", "stamp"),  # the insertion test
    *("found", "found_itemsets", "found_items"),
)
NEXT, PROJECT, PRUNE, COUNT, CLOSE, DONE = range(6)
UNLIMITED = 0


class Search(NamedTuple):
    path: Records  # of STEP: the root, then the pattern's items
    rows: Records
    branches: Records  # the stack of patterns yet to visit
    items: Ints  # the result, in these four
    itemset_starts: Ints
    pattern_starts: Ints
    support: Ints
    # The fields above grow, each to the length that this one asks for.
    wanted: Ints
    walks: Records
    tallies: Records
    stamps: Ints


@compiled
def advance(index: Index, search: Search, state: State) -> None:
    """Searches until it is done, the work runs out, or an array has to grow."""
    while state.work > 0 and state.phase != DONE:
        if state.phase == NEXT:
            if not state.branches:
                state.phase = DONE
            elif _has_room(search, state):
                _descend(index, search, state)
            else:
                return
        elif state.phase == PROJECT:
            _project(index, search, state)
        elif state.phase == COUNT:
            _count(index, search, state)
        else:
            _try_insertions(index, search, state)


@compiled
def _has_room(search: Search, state: State) -> bool:
    """Whether the next pattern's visit fits, whatever it finds."""
    depth, wanted = search.branches[state.branches - 1].depth, search.wanted
    parent = search.path[depth - 1]
    wanted[0] = depth + 1
    wanted[1] = 2 * parent.end - parent.begin
    wanted[2] = state.branches + 2 * len(search.tallies)
    wanted[3] = state.found_items + depth
    wanted[4] = state.found_itemsets + depth + 1
    wanted[5] = wanted[6] = state.found + 2
    lengths = (
        len(search.path),
        len(search.rows),
        len(search.branches),
        len(search.items),
        len(search.itemset_starts),
        len(search.pattern_starts),
        len(search.support),
    )
    fits = True
    for field, length in enumerate(lengths):
        fits &= wanted[field] <= length
    return fits


@compiled
def _descend(index: Index, search: Search, state: State) -> None:
    state.branches -= 1
    branch = search.branches[state.branches]
    parent, step = search.path[branch.depth - 1], search.path[branch.depth]
    step.item = branch.item
    step.head = branch.depth if branch.opens else parent.head
    step.signature = signature(branch.item) | (0 if branch.opens else parent.signature)
    step.begin = step.end = parent.end
    state.depth, state.entry = branch.depth, index.position_starts[branch.item]
    state.phase, state.row = PROJECT, parent.begin


@compiled
def _holds(index: Index, path: Records, depth: int, position: int) -> bool:
    """Whether the position has the pattern's itemset that ends at `depth`."""
    step = path[depth]
    if index.signatures[position] & step.signature != step.signature:
        return False
    if len(index.names) <= SIGNATURE_BITS:
        return True
    missing = step.head
    for cell in range(index.starts[position], index.starts[position + 1]):
        if missing <= depth and index.items[cell] == path[missing].item:
            missing += 1
    return bool(missing > depth)


@compiled
def _project(index: Index, search: Search, state: State) -> None:
    """Finds the pattern's earliest matches, by merging its parent's with the new item's positions."""
    path, rows, positions, depth = search.path, search.rows, index.positions, state.depth
    step, entry = path[depth], state.entry
    opens, stop = step.head == depth, index.position_starts[step.item + 1]
    for at in range(state.row, step.begin):
        if state.work <= 0:
            state.row, state.entry = at, entry
            return
        parent = rows[at]
        entry = first_at_least(positions, entry, stop, parent.position + opens)
        state.work -= 4
        while entry < stop and positions[entry] < parent.end:
            position = positions[entry]
            if opens or _holds(index, path, depth, position):
                row, walk = rows[step.end], search.walks[step.end - step.begin]
                row.position, row.entry, row.end = position, entry, parent.end
                row.before = at if opens else parent.before
                walk.depth, walk.before, walk.latest = depth, row.before, position
                step.end += 1
                break
            state.work -= index.starts[position + 1] - index.starts[position]
            entry += 1
    if depth == state.most_items:
        _report(index, search, state)
    else:
        # Under a limit every frequent pattern of the full size is wanted, so no branch may be dropped.
        _enter(state, PRUNE if state.most_items == UNLIMITED else COUNT)


@compiled
def _enter(state: State, phase: int) -> None:
    state.phase, state.row, state.matches = phase, 0, 0
    state.slot, state.inside = state.depth, 0


@compiled
def _try_insertions(index: Index, search: Search, state: State) -> None:
    """Looks for an item that every sequence has just before one of the pattern's itemsets, or inside it.

    The walks start from the last itemset's earliest match to prune, and from its latest to test closedness.
    Insertions into that itemset and after it are left to the tallies.
    """
    path, rows, stamps, starts, items = search.path, search.rows, search.stamps, index.starts, index.items
    support = path[state.depth].end - path[state.depth].begin
    while state.slot:
        if state.work <= 0:
            return
        slot, inside, first = state.slot, state.inside, state.row == 0
        walk = search.walks[state.row]
        latest = walk.latest
        while walk.depth > slot:
            walk.depth, walk.before = path[walk.depth].head - 1, rows[walk.before].before
            walk.latest -= 1
            while not _holds(index, path, walk.depth, walk.latest):
                walk.latest -= 1

        # An item is still shared if it bears the previous sequence's stamp.
        state.stamp += 1
        stamp, shared = state.stamp, 0
        begin = position = rows[walk.before].position + 1
        while position < walk.latest + inside and (first or shared < state.shared):
            if not inside or _holds(index, path, slot, position):
                for cell in range(starts[position], starts[position + 1]):
                    item = items[cell]
                    if stamps[item] == stamp - 1 or (first and stamps[item] != stamp):
                        stamps[item] = stamp
                        shared += 1
            position += 1
        state.work -= 4 + position - begin + starts[position] - starts[begin]
        state.work -= latest - walk.latest + starts[latest] - starts[walk.latest]
        state.shared = shared
        state.row += 1

        if shared <= (slot - path[slot].head + 1 if inside else 0):
            state.slot = slot if inside else path[slot].head - 1
            state.inside, state.row = 1 - inside, 0
        elif state.row == support:
            state.phase = NEXT
            return
    if state.phase == PRUNE:
        _enter(state, COUNT)
    else:
        _report(index, search, state)


@compiled
def _count(index: Index, search: Search, state: State) -> None:
    """Tallies the items in and after the last itemset's matches, and moves the walks to its latest."""
    path, tallies, positions, depth = search.path, search.tallies, index.positions, state.depth
    step = path[depth]
    stop = index.position_starts[step.item + 1]
    for at in range(step.begin + state.row, step.end):
        if state.work <= 0:
            state.row = at - step.begin
            return
        row, walk = search.rows[at], search.walks[at - step.begin]
        begin, end = index.final_starts[row.position + 1], index.final_starts[row.end]
        for cell in range(begin, end):
            tallies[index.finals[cell]].after += 1
        state.work -= 4 + end - begin

        walk.depth, walk.before, entry = depth, row.before, row.entry
        while entry < stop and positions[entry] < row.end:
            position = positions[entry]
            begin, end = index.starts[position], index.starts[position + 1]
            if step.head == depth or _holds(index, path, depth, position):
                walk.latest = position
                state.matches += 1
                for cell in range(begin, end):
                    tally = tallies[index.items[cell]]
                    tally.matches += 1
                    tally.earliest += position == row.position
                    tally.beside += tally.row != at
                    tally.row = at
            state.work -= end - begin
            entry += 1
    _branch(search, state)


@compiled
def _branch(search: Search, state: State) -> None:
    """Stacks the frequent extensions that may lead to a closed pattern, and clears the tallies."""
    step, tallies = search.path[state.depth], search.tallies
    support, own = step.end - step.begin, state.depth - step.head + 1
    after = beside = earliest = always = 0
    greatest = len(tallies)
    for item in range(len(tallies)):
        tally = tallies[item]
        after += tally.after == support
        beside += tally.beside == support
        earliest += tally.earliest == support
        if tally.matches == state.matches:
            # An itemset grows in ascending order, so one that passes over this item can never be closed.
            always += 1
            if always == own + 1 and state.most_items == UNLIMITED:
                greatest = item if item > step.item else -1
    # While the earliest matches share another item, nothing that follows the itemset as it is can be closed.
    may_open = earliest == own or state.most_items != UNLIMITED

    for item in range(len(tallies) - 1, -1, -1):
        tally = tallies[item]
        for opens in range(2):
            if (
                may_open and tally.after >= state.min_support
                if opens
                else step.item < item <= greatest and tally.beside >= state.min_support
            ):
                branch = search.branches[state.branches]
                branch.item, branch.depth, branch.opens = item, state.depth + 1, opens
                state.branches += 1
        tally.after = tally.beside = tally.earliest = tally.matches = tally.row = 0
    state.work -= 2 * len(tallies)
    _enter(state, CLOSE if after == 0 and beside == own else NEXT)


@compiled
def _report(index: Index, search: Search, state: State) -> None:
    for depth in range(1, state.depth + 1):
        step = search.path[depth]
        state.found_itemsets += step.head == depth
        search.items[state.found_items] = index.names[step.item]
        state.found_items += 1
        search.itemset_starts[state.found_itemsets] = state.found_items
    search.support[state.found] = step.end - step.begin
    state.found += 1
    search.pattern_starts[state.found] = state.found_itemsets
    state.work -= state.depth
    state.phase = NEXT
