"""A fleet's state in each hour, and the weighted rows that stand for those hours.

An hour of a train is known by its place in a grid of trains by hours, counted row by row: its key.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from infra.clock import Integers

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Columns:
    names: list[str]
    flags: sparse.csr_array
    numbers: Floats
    """NaN where not known. Their names follow those of the flags."""

    @classmethod
    def none(cls, rows: int) -> "Columns":
        return cls([], sparse.csr_array((rows, 0)), np.empty((rows, 0)))

    @classmethod
    def joined(cls, *parts: "Columns") -> "Columns":
        return cls(
            [name for part in parts for name in part.names[: part.flags.shape[1]]]
            + [name for part in parts for name in part.names[part.flags.shape[1] :]],
            sparse.hstack([part.flags for part in parts], format="csr"),
            np.hstack([part.numbers for part in parts]),
        )

    def take(self, rows: Integers) -> "Columns":
        return Columns(self.names, self.flags[rows], self.numbers[rows])

    def with_blank_row(self) -> "Columns":
        return Columns(
            self.names,
            sparse.vstack([self.flags, sparse.csr_array((1, self.flags.shape[1]))], format="csr"),
            np.vstack([self.numbers, np.full((1, self.numbers.shape[1]), np.nan)]),
        )


@dataclass(frozen=True)
class Block:
    """Some trains in some hours."""

    trains: range
    hours: range


@dataclass(frozen=True)
class Rows:
    columns: Columns
    fails: Flags
    hours: Floats
    """How many each row stands for."""


@dataclass(frozen=True)
class State:
    known: Flags
    """Trains by hours: whether the ground truth would tell of a failure."""
    quiet: Flags
    """Trains by hours: healthy rows without any record, which differ only by train and weekday."""
    weekday: Integers
    """Of each hour."""
    keys: Integers
    """The rows that are not quiet, or a sample of them."""
    stands_for: Floats
    of_keys: Columns
    of_trains: Columns
    of_weekdays: Columns

    def rows(self, block: Block, horizon: int, failures: Integers) -> Rows:
        """`failures` are keys. No quiet hour may lie `horizon` before one of them."""
        length = self.known.shape[1]
        low, high = block.trains.start, block.trains.stop
        begin = block.hours.start
        end = max(begin, min(block.hours.stop, length - horizon))

        train, hour = np.divmod(self.keys, length)
        listed = np.flatnonzero((train >= low) & (train < high) & (hour >= begin) & (hour < end))
        listed = listed[self.known[train[listed], hour[listed] + horizon]]

        quiet = self.quiet[low:high, begin:end] & self.known[low:high, begin + horizon : end + horizon]
        counts = np.stack([quiet[:, self.weekday[begin:end] == day].sum(axis=1) for day in range(7)], axis=1)
        quiet_train, quiet_weekday = np.nonzero(counts)

        return Rows(
            Columns.joined(
                self.of_keys.with_blank_row().take(
                    np.append(listed, np.full(len(quiet_train), len(self.keys)))
                ),
                self.of_trains.take(np.append(train[listed], low + quiet_train)),
                self.of_weekdays.take(np.append(self.weekday[hour[listed]], quiet_weekday)),
            ),
            np.append(np.isin(self.keys[listed] + horizon, failures), np.zeros(len(quiet_train), np.bool_)),
            np.append(self.stands_for[listed], counts[quiet_train, quiet_weekday]),
        )

    def save(self, path: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Columns):
                arrays |= {
                    f"{field.name}.names": np.array(value.names, np.str_),
                    f"{field.name}.indices": value.flags.indices,
                    f"{field.name}.indptr": value.flags.indptr,
                    f"{field.name}.numbers": value.numbers,
                }
            else:
                arrays[field.name] = value
        np.savez(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "State":
        with np.load(path) as file:

            def columns(field: str) -> Columns:
                names, indices, indptr, numbers = (
                    file[f"{field}.{part}"] for part in ("names", "indices", "indptr", "numbers")
                )
                shape = len(numbers), len(names) - numbers.shape[1]
                flags = sparse.csr_array((np.ones(len(indices)), indices, indptr), shape=shape)
                return Columns(names.tolist(), flags, numbers)

            values: list[Any] = [
                file[field.name] if field.name in file else columns(field.name) for field in fields(cls)
            ]
        return cls(*values)
