"""Episodes, and how a repair ends one. Times are microseconds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from infra.clock import Integers


class Repair(NamedTuple):
    """From the failure, or the first workshop day, until the train is back."""

    begin: int
    end: int
    kind: Literal["repair", "failure"]
    """A confirmed failure ends an alert even where no repair is recorded."""
    in_time: bool
    """It came before any failure."""
    certain: bool = True
    """False if it may be of another part."""


@dataclass(frozen=True)
class Episode:
    """One unbroken stretch in which a condition holds."""

    start: int
    opened: int
    end: int
    over: int | None
    signs: Integers
    """The times at which the condition showed."""
    summary: str
    variables: list[str]
    rests_on: Integers | None = None
    """Where a sign is an average over earlier ones, the time of the first of those."""
    repair: Repair | None = None
    explained: bool = False
    """That repair is taken to have found its cause."""


def cut_by_repairs(episodes: Iterable[Episode], repairs: Sequence[Repair]) -> Iterator[Episode]:
    """What still shows after a repair is a new episode."""
    for episode in episodes:
        signs = episode.signs
        rests_on = signs if episode.rests_on is None else episode.rests_on
        for repair in repairs:
            if episode.opened <= repair.end and (episode.over is None or episode.over >= repair.begin):
                earlier, later = signs[signs <= repair.end], signs[rests_on > repair.end]
                end = int(earlier[-1]) if len(later) else min(episode.end, repair.end)
                yield replace(
                    episode,
                    end=end,
                    over=repair.end,
                    repair=repair,
                    explained=repair.certain or not len(later),
                )
                if not len(later):
                    break
                episode = replace(episode, start=int(later[0]), opened=int(later[0]))
        else:
            yield episode
