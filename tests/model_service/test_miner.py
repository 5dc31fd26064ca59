import gc
import pickle
import tracemalloc
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
import pytest

from model_service.chronicles import miner, miner_budget, miner_index
from model_service.chronicles.miner import Budget, Database, OverBudget, Pattern, closed_patterns

Sequences = Sequence[Sequence[set[int]]]

AMPLE = Budget(seconds=600, megabytes=500)
FAILURE = 1000


def contains(sequence: Sequence[set[int]], pattern: Pattern) -> bool:
    rest = iter(sequence)
    return all(any(itemset.issuperset(wanted) for itemset in rest) for wanted in pattern)


def frequent(sequences: Sequences, min_support: int, most_items: int | None = None) -> dict[Pattern, int]:
    items = sorted({item for sequence in sequences for itemset in sequence for item in itemset})
    found: dict[Pattern, int] = {}
    level: list[Pattern] = [()]
    size = 0
    while level and size != most_items:
        grown = [(*pattern, (item,)) for pattern in level for item in items]
        grown += [(*p[:-1], (*p[-1], item)) for p in level for item in items if p and item > p[-1][-1]]
        support = {pattern: sum(contains(sequence, pattern) for sequence in sequences) for pattern in grown}
        level = [pattern for pattern in grown if support[pattern] >= min_support]
        found |= {pattern: support[pattern] for pattern in level}
        size += 1
    return found


def one_item_less(pattern: Pattern) -> Iterator[Pattern]:
    for at, itemset in enumerate(pattern):
        for item in itemset:
            rest = tuple(other for other in itemset if other != item)
            yield pattern[:at] + ((rest,) if rest else ()) + pattern[at + 1 :]


def brute_force(sequences: Sequences, min_support: int, most_items: int | None = None) -> dict[Pattern, int]:
    """Support only falls as a pattern grows, so any super-pattern of equal support implies one a step up."""
    found = frequent(sequences, min_support, most_items)
    absorbed = {less for p in found for less in one_item_less(p) if found.get(less) == found[p]}
    return {pattern: support for pattern, support in found.items() if pattern not in absorbed}


def mine(database: Database, min_support: int, most_items: int | None = None) -> dict[Pattern, int]:
    patterns = closed_patterns(database, min_support, budget=AMPLE, most_items=most_items)
    found = dict(zip(patterns, patterns.support.tolist(), strict=True))
    assert len(found) == len(patterns)
    return found


def random_case(seed: int) -> tuple[list[list[set[int]]], int]:
    """A few sequences, some empty, of few items so that they repeat, and a support."""
    random = Random(seed)
    items = random.sample(range(-5, 50), random.randint(1, 4))
    width, longest = random.choice([(1, 9), (2, 6), (4, 4)])
    sequences = [
        [set(random.choices(items, k=random.randint(1, width))) for _ in range(random.randint(0, longest))]
        for _ in range(random.randint(1, 7))
    ]
    return sequences, random.randint(1, len(sequences) // 2 + 1)


def exploding() -> Database:
    random = Random(0)
    return Database.of([[{random.randrange(8)} for _ in range(300)] for _ in range(12)])


@pytest.mark.parametrize("most_items", [None, 1, 2, 4])
def test_the_miner_equals_brute_force(most_items: int | None) -> None:
    for seed in range(300):
        sequences, support = random_case(seed)
        expected = brute_force(sequences, support, most_items)
        assert mine(Database.of(sequences), support, most_items) == expected, seed


@pytest.mark.parametrize("most_items", [None, 3])
def test_items_that_share_a_signature_bit_are_told_apart(most_items: int | None) -> None:
    bits = miner_index.SIGNATURE_BITS
    for seed in range(100):
        sequences, support = random_case(seed)
        items = sorted({item for sequence in sequences for itemset in sequence for item in itemset})
        spread = {item: rank // 2 + rank % 2 * bits for rank, item in enumerate(items)}
        sequences = [[{spread[item] for item in itemset} for itemset in sequence] for sequence in sequences]
        padding = [item for item in range(bits + 2) if item not in spread.values()]
        padded = sequences + [[{item}] for item in padding] * support
        expected = brute_force(sequences, support, most_items) | {((item,),): support for item in padding}
        assert mine(Database.of(padded), support, most_items) == expected, seed


def test_long_sequences_equal_brute_force() -> None:
    for seed in range(4):
        random = Random(seed)
        sequences = [
            [set(random.choices(range(6), [300, 20, 4, 2, 1, 1], k=2)) for _ in range(random.randint(0, 200))]
            for _ in range(6)
        ]
        assert mine(Database.of(sequences), 3, 3) == brute_force(sequences, 3, 3)
        # One short sequence bounds the patterns, while the others have many matches of each.
        sequences = [*sequences, [{0, 1}, {2}, {0}, {0, 3}, {1}, {0}]]
        assert mine(Database.of(sequences), 7) == brute_force(sequences, 7)


def test_a_pattern_may_be_thousands_of_items_long() -> None:
    sequence = [(at % 3,) for at in range(2000)]
    assert mine(Database.of([sequence, sequence]), 2) == {tuple(sequence): 2}


def test_pausing_after_every_step_changes_neither_patterns_nor_order(monkeypatch: pytest.MonkeyPatch) -> None:
    def results() -> list[list[tuple[Pattern, int]]]:
        cases = map(random_case, range(40))
        return [list(mine(Database.of(sequences), support).items()) for sequences, support in cases]

    expected = results()
    monkeypatch.setattr(miner, "WORK", 1)
    monkeypatch.setattr(miner_index, "BATCH", 1)
    monkeypatch.setattr(miner_budget, "COPY_STEP", 3)
    assert results() == expected


@pytest.mark.parametrize("sequences", [[], [[]], [[set()], []], [[{1}], [{2}]]])
def test_nothing_frequent_gives_no_patterns(sequences: Sequences) -> None:
    assert mine(Database.of(sequences), 2) == {}


def test_patterns_are_indexed_like_a_list() -> None:
    patterns = closed_patterns(Database.of([[[1], [3, 2, 3]], [[1], [2, 3]], [[4]], [[4]]]), 2, budget=AMPLE)
    assert (patterns[0], patterns[-1]) == (((1,), (2, 3)), ((4,),))
    with pytest.raises(IndexError):
        patterns[2]


@pytest.mark.parametrize(("support", "most_items"), [(0, None), (1, 0)])
def test_limits_below_one_are_refused(support: int, most_items: int | None) -> None:
    with pytest.raises(ValueError, match="at least 1"):
        mine(Database.of([[{1}]]), support, most_items)


def test_the_failure_ends_every_sequence_as_an_itemset_of_its_own() -> None:
    for sequences in [[], *(random_case(seed)[0] for seed in range(50))]:
        expected = Database.of([[*sequence, {FAILURE}] for sequence in sequences])
        actual = Database.of(sequences).with_failure(FAILURE)
        assert [array.tolist() for array in actual] == [array.tolist() for array in expected]


def test_lemma_1_appending_the_failure_keeps_a_patterns_support() -> None:
    for seed in range(50):
        sequences, support = random_case(seed)
        suffixed = Database.of(sequences).with_failure(FAILURE)
        # At its size limit the miner gives every frequent pattern, closed or not.
        by_size = {size: mine(suffixed, support, size + 1) for size in (1, 2, 3)}
        for pattern, count in frequent(sequences, support, 3).items():
            assert by_size[sum(map(len, pattern))][(*pattern, (FAILURE,))] == count


def test_proposition_1_the_suffix_database_has_the_same_closed_patterns_ending_in_the_failure() -> None:
    for seed in range(200):
        sequences, support = random_case(seed)
        database = Database.of(sequences)
        closed = mine(database, support)
        if len(sequences) not in closed.values():
            # The proposition counts the empty pattern, which is closed just then.
            closed[()] = len(sequences)
        expected = {(*pattern, (FAILURE,)): count for pattern, count in closed.items()}
        assert mine(database.with_failure(FAILURE), support) == expected


def test_the_time_budget_stops_an_exploding_search() -> None:
    with pytest.raises(OverBudget) as stop:
        closed_patterns(exploding(), 2, budget=Budget(seconds=0.1, megabytes=10_000))
    assert stop.value.resource == "time"


@pytest.mark.parametrize("megabytes", [0.05, 0.3, 2])
def test_the_memory_budget_stops_an_exploding_search_before_it_is_passed(megabytes: float) -> None:
    database = exploding()
    mine(database, 2, 1)  # so that compiling is not traced
    gc.collect()  # so that no collection empties the interpreter's caches meanwhile
    tracemalloc.start()
    try:
        with pytest.raises(OverBudget) as stop:
            closed_patterns(database, 2, budget=Budget(seconds=600, megabytes=megabytes), most_items=12)
        assert stop.value.resource == "memory"
        assert (stop.value.found > 0) == (megabytes > 0.05)
        del stop  # Its traceback holds the search.
        left, peak = tracemalloc.get_traced_memory()
        arrays = tracemalloc.DomainFilter(inclusive=True, domain=np.lib.tracemalloc_domain)
        assert not tracemalloc.take_snapshot().filter_traces([arrays]).traces
    finally:
        tracemalloc.stop()
    # What is left is in those caches, and depends on earlier tests. The slack is for Python's own objects.
    assert peak - left <= megabytes * 1e6 + 10_000


def test_over_budget_survives_the_trip_from_a_worker() -> None:
    error = pickle.loads(pickle.dumps(OverBudget("time", 1200)))
    assert str(error) == "the search ran out of time after 1,200 patterns"


def test_tick_can_cancel(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(miner, "WORK", 1000)
    # More ticks than the setting up takes, so that it is the search itself that is cancelled.
    ticks = iter(range(200))

    def tick() -> None:
        if next(ticks, None) is None:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        closed_patterns(exploding(), 2, budget=AMPLE, tick=tick)
