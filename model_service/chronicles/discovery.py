"""From a history to the chronicles that precede its failures.

Everything up to the final test sees only the history before the cut.
"""

import math
import time
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from infra.clock import Integers
from model_service.chronicles.history import Events, Failures, History, Pattern
from model_service.chronicles.intervals import Alignment, Examples, Itemsets, min_max
from model_service.chronicles.judging import Figures, Judge, Reals
from model_service.chronicles.matching import FREE, Matcher, items_of
from model_service.chronicles.miner import Budget, Database, OverBudget, Patterns, closed_patterns
from model_service.chronicles.screening import NARROWEST, Screen, Window, surprise, without_bystanders
from model_service.chronicles.sequences import before, rows_within, sequences_of

FEWEST_SEQUENCES, FEWEST_TESTED = 8, 3
MOST_LISTED, MOST_OFFERED = 1000, 10
FEWEST_HOLDERS, LEAST_SUPPORT = 4, 0.05
MOST_SCREENED, MOST_SEEDS = 24, 30
SEED_ITEMS, MOST_ITEMS = 3, 5
ITEM_COST = 8.0
"""The evidence that an item must add to its chronicle. One of noise gains less from gaps fitted to it."""
LEAST_LIFT = 2.0
FALSE_OFFERS = 0.03
"""The chance of calling any chronicle predictive where none is."""


class Settings(NamedTuple):
    lookback: int
    min_support: float | None
    """A share of the sequences, or None to have it chosen."""
    intervals: Literal["robust", "min_max"]
    selection: Literal["predictive", "all"]
    test_share: float
    """The share of the failures, the latest, that mining does not see. With 0 nothing is tested."""
    most_items: int | None
    budget: Budget


class Found(NamedTuple):
    pattern: Pattern
    sequences: int
    """Those that hold it with its gaps."""
    support: float
    figures: Figures | None
    """On the test period."""
    predictive: bool


class Discovery(NamedTuple):
    found: list[Found]
    """The best first."""
    sequences: int
    test_failures: int
    cut: int
    """Where the test period begins."""
    closed: int
    """How many patterns were mined."""
    items_kept: int
    min_support: float
    too_few: bool


def cut_of(failures: Failures, test_share: float) -> int:
    """Just after the last failure that mining may see, or `FREE` if it sees them all."""
    tested = round(len(failures.train) * test_share)
    if tested == 0:
        return FREE
    times = np.sort(failures.earliest)
    seen = times[times < times[-tested]]
    return int(seen[-1]) + 1 if len(seen) else int(times[0])


def discover(history: History, settings: Settings, progress: Callable[[float, str], None]) -> Discovery:
    """May raise `OverBudget`. `progress` is called often, and may raise to cancel."""
    watch = _Watch(settings.budget, progress)
    watch.step(0, "Cutting sequences")
    cut = cut_of(history.failures, settings.test_share)
    past = history if cut == FREE else before(history, cut)
    sequences = sequences_of(past, settings.lookback)
    count, tested = len(sequences.train), len(history.failures.train) - len(past.failures.train)
    selective = settings.selection == "predictive"
    if count < (FEWEST_SEQUENCES if selective else 2) or (
        selective and settings.test_share > 0 and tested < FEWEST_TESTED
    ):
        return Discovery([], count, tested, cut, 0, 0, settings.min_support or 0.0, too_few=True)

    mining = _Mining(past, Examples(past, sequences), settings, watch)
    patterns = mining.short_list() if selective else mining.all_closed()
    matcher = Matcher(history.events, history.failures, items_of(*patterns))
    judge, found = Judge(history, begin=cut, end=FREE), []
    for place, pattern in enumerate(patterns, 1):
        watch.step(0.8 + 0.2 * place / len(patterns), "Testing on the later period")
        figures = judge.figures(matcher.forecasts(pattern)) if tested else None
        # Bonferroni's correction. A short list is ranked before the test, so its head may have more of it.
        allowed = FALSE_OFFERS / (place * (place + 1) if selective else len(patterns))
        predictive = figures is not None and _stands_out(figures, allowed)
        if predictive or not selective or not tested:
            held = len(mining.examples.holding(pattern))
            found.append(Found(pattern, held, held / count, figures, predictive))
    return Discovery(found, count, tested, cut, watch.closed, mining.items, mining.fewest / count, False)


def _stands_out(figures: Figures, p_value: float) -> bool:
    return figures.p_value <= p_value and figures.caught >= 2 and (figures.lift or 0) >= LEAST_LIFT


class _Watch:
    """Reports progress, and holds all steps to one budget."""

    def __init__(self, budget: Budget, progress: Callable[[float, str], None]) -> None:
        self._budget, self._progress = budget, progress
        self._deadline = time.monotonic() + budget.seconds
        self._step = 0.0, ""
        self.closed = 0

    def step(self, share: float, doing: str) -> None:
        self._step = share, doing
        self.tick()

    def tick(self) -> None:
        self._progress(*self._step)
        self.left()

    def left(self) -> Budget:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise OverBudget("time", self.closed)
        return Budget(seconds=seconds, megabytes=self._budget.megabytes)


class _Candidate(NamedTuple):
    """With its figures on the mining period."""

    pattern: Pattern
    items: frozenset[int]
    held: frozenset[int]
    precision: float
    score: float
    lead: float
    """The usual time from its last itemset to the failure."""

    def covers(self, other: "_Candidate", share: float) -> bool:
        return len(self.held & other.held) >= share * len(other.held)

    def matches(self, other: "_Candidate") -> bool:
        """It catches the other's failures about as precisely."""
        return self.covers(other, 0.8) and self.precision >= 0.85 * other.precision

    def copies(self, better: "_Candidate") -> bool:
        same = self.items & better.items and (self.covers(better, 0.5) or better.covers(self, 0.5))
        return bool(same) and self.precision < 1.5 * better.precision


class _Fit(NamedTuple):
    evidence: float
    """Less the cost of its items."""
    pattern: Pattern | None
    """None if too few sequences agree."""
    leads: list[float]
    anchors: list[tuple[Integers, Integers]]


class _Mining:
    def __init__(self, past: History, examples: Examples, settings: Settings, watch: _Watch) -> None:
        self._past, self.examples, self._settings, self._watch = past, examples, settings, watch
        self.items = 0
        self.fewest = max(FEWEST_HOLDERS, self._sequences_in(LEAST_SUPPORT))
        if settings.min_support is not None:
            self.fewest = self._sequences_in(settings.min_support)
        self._most_items = settings.most_items or MOST_ITEMS
        self._fits: dict[Itemsets, _Fit] = {}
        self._cores: dict[Itemsets, Itemsets] = {}

    def all_closed(self) -> list[Pattern]:
        """The paper's method. Unless it is given, the support falls until there are a hundred patterns."""
        events = self._past.events
        rows, sequence = rows_within(self.examples.sequences, events.train, events.time)
        self.items = len(np.unique(events.item[rows]))
        given = self._settings.min_support
        for share in np.linspace(1, LEAST_SUPPORT, 20) if given is None else [given]:
            self.fewest = max(self._sequences_in(share), 2 if given is None else 1)
            mined = self._mine(rows, sequence, self._settings.most_items)
            if len(mined) >= 100:
                break
        patterns, best = [], _best(mined, mined.support, MOST_LISTED)
        for done, itemsets in enumerate(best):
            self._watch.step(0.3 + 0.5 * done / len(best), "Fitting gaps")
            if self._settings.intervals == "robust":
                patterns.append(Alignment(itemsets, self.examples).pattern(self.fewest))
            else:
                patterns.append(min_max(itemsets, self.examples))
        return patterns

    def short_list(self) -> list[Pattern]:
        """Mined patterns are only seeds: where codes are common, it is the gaps that tell a chronicle."""
        self._watch.step(0.1, "Screening codes")
        screen = Screen(self._past.events, self.examples)
        seeds = self._seeds(screen.before_failures(fewest=self.fewest, score=3, most=MOST_SCREENED))
        judge = Judge(self._past, begin=-FREE, end=FREE)
        reached: dict[Itemsets, _Candidate | None] = {}
        for done, seed in enumerate(seeds):
            self._watch.step(0.3 + 0.5 * done / len(seeds), "Fitting gaps")
            itemsets: Itemsets | None = self._pruned(seed)
            while itemsets and itemsets not in reached and self._fit(itemsets).pattern:
                candidate = reached[itemsets] = self._candidate(itemsets, judge)
                # Codes that set each other off would grow on and on, though they say nothing of failures.
                itemsets = self._grown(itemsets, screen) if candidate or len(itemsets) < SEED_ITEMS else None
        candidates = [candidate for candidate in reached.values() if candidate]
        return [candidate.pattern for candidate in _without_copies(candidates)][:MOST_OFFERED]

    def _sequences_in(self, share: float) -> int:
        return max(math.ceil(share * self.examples.count - 1e-9), 1)

    def _mine(self, rows: Integers, sequence: Integers, most_items: int | None) -> Patterns:
        self._watch.step(0.2, "Mining sequences")
        database = _database(self._past.events, rows, sequence, self.examples.count)
        mined = closed_patterns(
            database.with_failure(self.examples.items),
            self.fewest,
            budget=self._watch.left(),
            most_items=most_items + 1 if most_items else None,
            tick=self._watch.tick,
        )
        self._watch.closed = len(mined)
        return mined

    def _seeds(self, windows: list[Window]) -> list[Itemsets]:
        """The screened items, and the least expected patterns among them at about their lags."""
        self.items = len(windows)
        if not windows:
            return []
        events, sequences = self._past.events, self.examples.sequences
        least, most = np.full((2, self.examples.items), -1)
        chance = np.ones(self.examples.items + 1)
        for window in windows:
            margin = (window.most - window.least) // 4
            least[window.item], most[window.item] = window.least - margin, window.most + margin
            chance[window.item] = window.chance
        rows, sequence = rows_within(sequences, events.train, events.time)
        lag, item = sequences.earliest[sequence] - events.time[rows], events.item[rows]
        near = (lag >= least[item]) & (lag <= most[item])
        mined = self._mine(rows[near], sequence[near], min(SEED_ITEMS, self._most_items))
        expected = np.multiply.reduceat(chance[mined.items], mined.itemset_starts[mined.sequence_starts[:-1]])
        scores = surprise(mined.support, self.examples.count, expected)
        return [*(((window.item,),) for window in windows), *_best(mined, scores, MOST_SEEDS)]

    def _fit(self, itemsets: Itemsets) -> _Fit:
        if itemsets not in self._fits:
            self._watch.tick()
            alignment, fit = Alignment(itemsets, self.examples), _Fit(-math.inf, None, [], [])
            if alignment.found and alignment.holders >= 0.75 * self.fewest:
                items = sum(map(len, itemsets))
                # An itemset's own rate gives no credit for its items coinciding.
                together = 2 * alignment.holders * (items - len(itemsets))
                fit = _Fit(
                    alignment.evidence + together - ITEM_COST * items,
                    alignment.pattern(self.fewest),
                    alignment.leads().tolist(),
                    [alignment.anchors(position) for position in range(len(itemsets))],
                )
            self._fits[itemsets] = fit
        return self._fits[itemsets]

    def _pruned(self, itemsets: Itemsets) -> Itemsets:
        """Without the items that do not earn their place."""
        if itemsets not in self._cores:
            best = max([*_parts(itemsets), itemsets], key=lambda option: self._fit(option).evidence)
            if best == itemsets and (pattern := self._fit(itemsets).pattern):
                self._watch.tick()
                best = without_bystanders(pattern, self.examples, score=5)
            self._cores[itemsets] = itemsets if best == itemsets else self._pruned(best)
        return self._cores[itemsets]

    def _grown(self, itemsets: Itemsets, screen: Screen) -> Itemsets | None:
        """With the item, screened or not, that adds most by keeping time with one of the positions."""
        items, fit = {item for itemset in itemsets for item in itemset}, self._fit(itemsets)
        if sum(map(len, itemsets)) >= self._most_items:
            return None
        options = [itemsets]
        for position, (sequence, times) in enumerate(fit.anchors):
            windows = screen.around(sequence, times, fewest=self.fewest, score=7, most=len(items) + 3)
            for item, least, most, _ in (window for window in windows if window.item not in items):
                lead = fit.leads[position] + (least + most) / 2
                at = sum(other > lead for other in fit.leads)
                options.append((*itemsets[:at], (item,), *itemsets[at:]))
                if (least, most) == (0, NARROWEST):
                    together = tuple(sorted((*itemsets[position], item)))
                    options.append((*itemsets[:position], together, *itemsets[position + 1 :]))
        best = max(options, key=lambda option: self._fit(option).evidence)
        return None if best == itemsets else self._pruned(best)

    def _candidate(self, itemsets: Itemsets, judge: Judge) -> _Candidate | None:
        self._watch.tick()
        fit = self._fit(itemsets)
        pattern = min_max(itemsets, self.examples) if self._settings.intervals == "min_max" else fit.pattern
        assert pattern
        held = frozenset(self.examples.holding(pattern).tolist())
        figures = judge.figures(self.examples.matcher.forecasts(pattern))
        if len(held) < self.fewest or not _stands_out(figures, 0.01):
            return None
        assert figures.lift and figures.precision
        # Poisson's log-likelihood ratio, with no credit for catching a failure twice.
        score = min(figures.right, figures.caught) * (math.log(figures.lift) - 1 + 1 / figures.lift)
        items = frozenset(items_of(pattern).tolist())
        return _Candidate(pattern, items, held, figures.precision, score, fit.leads[-1])


def _database(events: Events, rows: Integers, sequence: Integers, count: int) -> Database:
    opens = np.ones(len(rows), np.bool_)
    opens[1:] = (np.diff(sequence) != 0) | (np.diff(events.time[rows]) != 0)
    starts = np.flatnonzero(opens)
    return Database(
        events.item[rows],
        np.append(starts, len(rows)),
        np.searchsorted(sequence[starts], np.arange(count + 1)),
    )


def _best(mined: Patterns, scores: Integers | Reals, most: int) -> list[Itemsets]:
    """Of the patterns that end in the failure, which is taken off."""
    last = mined.items[mined.itemset_starts[mined.sequence_starts[1:]] - 1]
    rows = np.flatnonzero((last == mined.items.max(initial=0)) & (np.diff(mined.sequence_starts) > 1))
    return [mined[row][:-1] for row in rows[np.argsort(-scores[rows], kind="stable")[:most]]]


def _parts(itemsets: Itemsets) -> Iterator[Itemsets]:
    """With one item less."""
    for position, itemset in enumerate(itemsets):
        for item in itemset:
            rest = tuple(other for other in itemset if other != item)
            if part := (*itemsets[:position], *([rest] if rest else []), *itemsets[position + 1 :]):
                yield part


def _without_copies(candidates: list[_Candidate]) -> Iterator[_Candidate]:
    """The best first. A whole stands in for a part that does no better, and one part that warns earlier."""
    left = sorted(candidates, key=lambda candidate: -candidate.score)
    while left:
        wholes = [other for other in left if other.items > left[0].items and other.matches(left[0])]
        best = max(wholes, key=lambda whole: len(whole.items), default=left[0])
        yield best
        parts = (other for other in left if other.items < best.items and other.matches(best))
        if early := next((part for part in parts if part.lead >= 1.5 * best.lead), None):
            yield early
        left = [other for other in left[1:] if not other.copies(best)]
