"""A fleet's history as chronicles see it, and the chronicle itself. Times are microseconds."""

from dataclasses import dataclass
from typing import NamedTuple

from infra.clock import Integers


class Events(NamedTuple):
    """By train, time and item, and none twice. An item's number stands for a code or a sensor's bin."""

    train: Integers
    time: Integers
    item: Integers


class Spans(NamedTuple):
    """By train and time. Each runs from `begin` up to `end`, and none overlaps another."""

    train: Integers
    begin: Integers
    end: Integers


class Failures(NamedTuple):
    """By train and time. One that is dated by its day alone lies somewhere from `earliest` to `latest`."""

    train: Integers
    earliest: Integers
    latest: Integers
    """Equal to `earliest` where its time is known."""
    repaired: Integers
    """No earlier than `latest`. What happens up to here belongs to this failure, not to the next."""


@dataclass(frozen=True)
class History:
    events: Events
    """Those of the valid days."""
    failures: Failures
    valid: Spans
    """The valid days: an event that is missing here did not happen."""
    known: Spans
    """Where a failure would have been recorded."""


class Gap(NamedTuple):
    """From one position to a later one, both bounds included. The position after the last is the failure."""

    first: int
    second: int
    least: int
    most: int


class Pattern(NamedTuple):
    """A chronicle: itemsets at strictly rising times, and the gaps between them.

    A pair without a gap is free. There is always one from each itemset to the next, and from the last to the
    failure.
    """

    itemsets: tuple[tuple[int, ...], ...]
    gaps: tuple[Gap, ...]
