"""Between a chronicle as the algorithms hold it and as people read it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from infra.api.chronicles import Chronicle, ChronicleEvaluation, Constraint, Interval, WrittenChronicle
from infra.clock import HOUR, SECOND, Zone
from model_service.chronicles.history import Gap, History, Pattern
from model_service.chronicles.judging import Figures

_LONGEST = 24 * 365


def items_in(chronicles: Sequence[Chronicle | WrittenChronicle]) -> list[str]:
    return sorted({item for one in chronicles for itemset in one.events for item in itemset})


def pattern_of(chronicle: Chronicle | WrittenChronicle, items: Sequence[str]) -> Pattern:
    last = len(chronicle.events) - 1
    intervals: dict[tuple[int, int], Interval] = {
        (one.first, one.second): one for one in chronicle.constraints
    }
    if isinstance(chronicle, WrittenChronicle):
        intervals[last, last + 1] = chronicle.time_to_failure
    return Pattern(
        tuple(tuple(sorted({items.index(item) for item in itemset})) for itemset in chronicle.events),
        tuple(
            Gap(first, second, round(one.min_hours * HOUR), round(one.max_hours * HOUR))
            for (first, second), one in sorted(intervals.items())
        ),
    )


def _constraint(gap: Gap) -> Constraint:
    """Outwards to whole seconds, so that no match is lost."""
    least, most = max(gap.least, 0) // SECOND / 3600, -(-gap.most // SECOND) / 3600
    return Constraint(
        first=gap.first, second=gap.second, min_hours=min(least, _LONGEST), max_hours=min(most, _LONGEST)
    )


def _spoken(interval: Interval) -> str:
    hours = interval.max_hours
    unit, size = ("day", 24) if hours > 72 else ("hour", 1) if hours >= 2 else ("minute", 1 / 60)
    if hours >= 24 and not hours % 24 and not interval.min_hours % 24 and hours > interval.min_hours:
        unit, size = "day", 24
    least, most = (
        f"{round(one / size, 1 if one / size < 10 else 0):g}" for one in (interval.min_hours, hours)
    )
    return f"{most if least == most else f'{least} to {most}'} {unit}{'s' * (most != '1')}"


def described(
    pattern: Pattern,
    items: Sequence[str],
    evaluation: ChronicleEvaluation | None,
    *,
    by_day: bool,
    descriptions: Mapping[str, str],
    **more: Any,
) -> dict[str, Any]:
    """A `Chronicle` but for its id and its switch."""
    events = [sorted(items[item] for item in itemset) for itemset in pattern.itemsets]
    constraints = list(map(_constraint, pattern.gaps))
    *steps, wait = (
        one for one in sorted(constraints, key=lambda one: one.first) if one.second == one.first + 1
    )
    least, most = wait.min_hours, wait.max_hours
    if by_day:
        least, most = least // 24 * 24, math.ceil(most / 24) * 24
    until_failure = Interval(min_hours=least, max_hours=most)
    first, *others = (" with ".join(itemset) for itemset in events)
    story = "".join(f", then {one} within {_spoken(step)}" for one, step in zip(others, steps, strict=True))
    return Chronicle(
        id=0,
        enabled=False,
        text=f"{first}{story}; the failure follows in {_spoken(until_failure)}",
        events=events,
        constraints=constraints,
        time_to_failure=until_failure,
        precision=evaluation and evaluation.precision,
        lift=evaluation and evaluation.lift,
        descriptions={one: descriptions[one] for itemset in events for one in itemset if one in descriptions},
        evaluation=evaluation,
        **more,
    ).model_dump(mode="json", exclude={"id", "enabled"})


def evaluation_of(
    figures: Figures, history: History, clock: Zone, begin: int, end: int
) -> ChronicleEvaluation:
    def rounded(figure: float | None) -> float | None:
        return None if figure is None else float(f"{figure:.4g}")

    known = history.known
    begin, end = max(begin, known.begin.min(initial=end)), min(end, known.end.max(initial=begin))
    return ChronicleEvaluation(
        first_day=clock.time(begin).date() if begin < end else None,
        last_day=clock.time(end - 1).date() if begin < end else None,
        forecasts=figures.forecasts,
        right=figures.right,
        precision=rounded(figures.precision),
        chance=rounded(figures.chance),
        lift=rounded(figures.lift),
        p_value=rounded(figures.p_value),
        failures=figures.failures,
        caught=figures.caught,
        recall=rounded(figures.recall),
        share_inside=rounded(figures.inside_share),
        width_hours=rounded(figures.width and figures.width / HOUR),
    )
