"""The log as it reaches the depot: read out by a mechanic at each workshop visit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from railcast.simulation.clock import HOUR, Clock
from railcast.simulation.draws import Flags, Ints, between
from railcast.simulation.events import Events
from railcast.simulation.history import History
from railcast.simulation.log import KNOWN_AT_END
from railcast.simulation.operation import Operation

REPEATED_EVENTS = (10, 80)


@dataclass(frozen=True)
class Download:
    day: int
    rows: Ints
    """Positions in the train's log."""
    running: Flags
    """For each of these rows, whether its event had yet to end."""

    def closed(self, log: pa.Table) -> pa.Table:
        return log.take(self.rows)

    def as_read(self, log: pa.Table) -> pa.Table:
        table = self.closed(log)
        for name in KNOWN_AT_END:
            unknown = pa.scalar(None, table[name].type)
            column = pc.if_else(pa.array(self.running), unknown, table[name])
            table = table.set_column(table.column_names.index(name), name, column)
        return table


def draw_downloads(
    rng: Generator, *, clock: Clock, history: History, operation: Operation, events: Events
) -> Iterator[Download]:
    """Each repeats the tail of the one before and all that was running then. The last ends the period."""
    last_day = len(operation.km) - 1
    days = sorted({visit.end for visit in history.visits if visit.end < last_day})
    instants = [int(operation.switched_on[day]) + between(rng, 2 * HOUR, 5 * HOUR) for day in days]
    repeated: Ints = np.empty(0, dtype=np.int64)
    read = 0
    for day, instant in zip([*days, last_day], [*instants, clock.end], strict=True):
        recorded = int(np.searchsorted(events.start, instant, side="right"))
        rows = np.concatenate([repeated, np.arange(read, recorded)])
        running = events.end[rows] > instant
        yield Download(day, rows, running)
        repeated = np.union1d(rows[running], rows[-between(rng, *REPEATED_EVENTS) :])
        read = recorded
