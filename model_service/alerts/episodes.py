"""Episodes, and how a repair ends one. Times are microseconds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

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


class Wording(NamedTuple):
    summary: str
    variables: list[str]


@dataclass(frozen=True)
class Episode:
    """One unbroken stretch in which a condition holds."""

    start: int
    opened: int
    end: int
    over: int | None
    signs: Integers
    """The times at which the condition showed, in order."""
    describe: Callable[[slice], Wording]
    """Some of those signs in words."""
    own: slice = field(default_factory=lambda: slice(None))
    """The signs that are this episode's, where a repair has cut it."""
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
                earlier, later = signs[signs <= repair.end], np.flatnonzero(rests_on > repair.end)
                end = int(earlier[-1]) if len(later) else min(episode.end, repair.end)
                yield replace(
                    episode,
                    end=end,
                    own=slice(episode.own.start, len(earlier)),
                    over=repair.end,
                    repair=repair,
                    explained=repair.certain or not len(later),
                )
                if not len(later):
                    break
                again = int(signs[later[0]])
                episode = replace(episode, start=again, opened=again, own=slice(later[0], None))
        else:
            yield episode
