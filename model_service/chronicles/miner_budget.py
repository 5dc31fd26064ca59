"""The time and memory that one search may use."""

import time
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

COPY_STEP = 1 << 18


class Budget(NamedTuple):
    seconds: float
    megabytes: float


class OverBudget(Exception):
    """The search ran out of `resource` after it had found `found` patterns."""

    def __init__(self, resource: Literal["time", "memory"], found: int) -> None:
        super().__init__(resource, found)
        self.resource = resource
        self.found = found

    def __str__(self) -> str:
        return f"the search ran out of {self.resource} after {self.found:,} patterns"


class Meter:
    """Hands out the search's arrays, and refuses one before it would pass the budget."""

    def __init__(self, budget: Budget, tick: Callable[[], None]) -> None:
        self.found = 0
        self._tick = tick
        self._deadline = time.monotonic() + budget.seconds
        self._free = budget.megabytes * 1e6

    def check(self, *, extra: int = 0) -> None:
        """Raises if the time is up, or if `extra` more bytes would not fit."""
        self._tick()
        if extra > self._free:
            raise OverBudget("memory", self.found)
        if time.monotonic() > self._deadline:
            raise OverBudget("time", self.found)

    def reserve(self, size: int) -> None:
        self.check(extra=size)
        self._free -= size

    def zeros(self, length: int, dtype: DTypeLike) -> NDArray[Any]:
        self.reserve(int(length) * np.dtype(dtype).itemsize)
        array = np.empty(length, dtype)
        # Written now, in steps: the first touch of many pages would otherwise stall one call of a kernel.
        for part in self._parts(length):
            array[part].view(np.uint8).fill(0)
        return array

    def grown(self, array: NDArray[Any], length: int) -> NDArray[Any]:
        """A longer copy, of at least `length`. The caller must then let go of the original."""
        larger = self.zeros(max(length, int(min(2 * length, self._free / array.itemsize))), array.dtype)
        for part in self._parts(len(array)):
            larger[part] = array[part]
        self._free += array.nbytes
        return larger

    def _parts(self, length: int) -> Iterator[slice]:
        for begin in range(0, length, COPY_STEP):
            self.check()
            yield slice(begin, min(begin + COPY_STEP, length))
