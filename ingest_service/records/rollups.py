"""A part's daily roll-ups. A value counts on the day on which it became known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from infra.api.fleets import VariableKind
from infra.clock import Integers, Zone
from infra.messages.fleet import ODOMETER, SLOTS, Rollup, Slot, variable_key
from infra.tables.cells import Flags, flags
from ingest_service.kinds import RecordKind
from ingest_service.records.merging import variable_columns
from ingest_service.uploads.variables import as_booleans, as_numbers

_DAYS = 2**17
_TIME = pa.timestamp("us")
# An event's duration goes to its state at the start, or else to the one that it has.
_OUTRANKED_BY: dict[str, tuple[Slot, ...]] = {"from": (), "plain": ("from",), "to": ("from", "plain")}


class _Groups:
    def __init__(self, keys: Integers) -> None:
        self._order = np.argsort(keys)
        ordered = keys[self._order]
        self._starts = np.flatnonzero(np.diff(ordered, prepend=-1))
        self.keys, self.sizes = ordered[self._starts], np.diff(self._starts, append=len(keys))

    def reduce(self, how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(how.reduceat(values[self._order], self._starts))

    def where_extreme(self, how: np.ufunc, by: Integers, values: NDArray[Any]) -> NDArray[Any]:
        """The value in each group's row with the extreme `by`; of several such, the extreme value."""
        there = by[self._order] == np.repeat(self.reduce(how, by), self.sizes)
        never = np.inf if how is np.minimum else -np.inf
        return np.asarray(how.reduceat(np.where(there, values[self._order], never), self._starts))

    def variance(self, values: NDArray[Any], means: NDArray[Any]) -> NDArray[Any]:
        deviations = values[self._order] - np.repeat(means, self.sizes)
        return np.asarray(np.add.reduceat(deviations**2, self._starts) / self.sizes)


@dataclass
class _Values:
    """Variables' values, each with its row of the part."""

    rows: Integers
    variable: Integers
    cells: pa.Array
    at_start: Flags
    lasts: Flags


def _integers(column: pa.ChunkedArray) -> Integers:
    plain = column.cast(pa.int32() if pa.types.is_date(column.type) else pa.int64())
    return np.asarray(plain.to_numpy(), np.int64)


class Roller:
    def __init__(
        self, kind: RecordKind, content: pa.Table, kinds: dict[str, VariableKind], zone: Zone
    ) -> None:
        self._content, self._kinds, self._zone, self._variables = (
            content,
            kinds,
            zone,
            pa.array(list(kinds), pa.string()),
        )
        trains = content["train"].combine_chunks().dictionary_encode()
        self._trains, self._train = trains.dictionary, trains.indices.to_numpy().astype(np.int64)
        start, start_day = content[kind.time], content[f"{kind.time}_day"]
        self._start, self._start_day = _integers(start), _integers(start_day)
        self._end, self._end_day, self._has_end = (
            self._start,
            self._start_day,
            np.zeros(len(content), np.bool_),
        )
        if "end" in kind.stored:
            self._has_end = content["end"].is_valid().to_numpy()
            self._end = _integers(pc.coalesce(content["end"], start))
            self._end_day = _integers(pc.coalesce(content["end_day"], start_day))
        self._current = content["current"].to_numpy()
        self._records = np.flatnonzero(self._current & content["variable"].is_null().to_numpy())

    def rollups(self) -> Iterator[tuple[Rollup, pa.Table]]:
        numbers = self._values("numeric")
        yield "days", self._days(numbers)
        if "code" in self._content.column_names:
            codes, rows = self._content["code"].combine_chunks().dictionary_encode(), self._records
            index = codes.indices.to_numpy()[rows]
            yield (
                "codes",
                self._occurrences(
                    rows, self._start_day[rows], self._has_end[rows], index, {"value": codes.dictionary}
                ),
            )
        if states := self._values("state", "boolean"):
            words = states.cells.dictionary_encode()
            pairs, index = np.unique(
                states.variable * len(words) + words.indices.to_numpy(), return_inverse=True
            )
            names = {
                "variable": self._variables.take(pairs // len(words)),
                "value": words.dictionary.take(pairs % len(words)),
            }
            yield (
                "states",
                self._occurrences(
                    states.rows,
                    self._known(states)[0],
                    states.lasts & self._has_end[states.rows],
                    index,
                    names,
                ),
            )
        if numbers:
            yield "numbers", self._numbers(numbers)

    def _train_and_day(self, cells: Integers) -> dict[str, pa.Array]:
        return {
            "train": self._trains.take(cells // _DAYS),
            "day": pa.array((cells % _DAYS).astype(np.int32), pa.date32()),
        }

    def _known(self, values: _Values) -> tuple[Integers, Integers]:
        """The day and the moment."""
        rows, early = values.rows, values.at_start
        return np.where(early, self._start_day[rows], self._end_day[rows]), np.where(
            early, self._start[rows], self._end[rows]
        )

    def _values(self, *wanted: VariableKind) -> _Values | None:
        content, pieces = self._content, []
        in_long_form = pc.index_in(content["variable"], self._variables).fill_null(-1).to_numpy()
        for kind in wanted:
            theirs = {key: at for at, (key, its) in enumerate(self._kinds.items()) if its == kind}
            sources = [
                (name[:13], name[14:], self._current)
                for name in variable_columns(content.column_names)
                if name[:13] in theirs
            ]
            if (chosen := self._current & np.isin(in_long_form, list(theirs.values()))).any():
                sources += [("value", slot, chosen) for slot in SLOTS]
            for prefix, slot, chosen in sources:
                column = content[f"{prefix}_{slot}"].combine_chunks()
                rows = np.flatnonzero(chosen & flags(column.is_valid()))
                cells = column.take(rows)
                cells = (
                    as_numbers(cells)
                    if kind == "numeric"
                    else as_booleans(cells).cast(pa.string())
                    if kind == "boolean"
                    else cells
                )
                rows, lasts = rows[flags(cells.is_valid())], np.ones(len(cells) - cells.null_count, np.bool_)
                for name in {f"{prefix}_{other}" for other in _OUTRANKED_BY[slot]} & set(
                    content.column_names
                ):
                    lasts &= content[name].is_null().to_numpy()[rows]
                variable = np.full(len(rows), theirs[prefix]) if prefix in theirs else in_long_form[rows]
                pieces.append(
                    (
                        rows,
                        variable.astype(np.int64),
                        cells.drop_null(),
                        np.full(len(rows), slot == "from"),
                        lasts,
                    )
                )
        if not any(len(piece[0]) for piece in pieces):
            return None
        rows, variable, cells, at_start, lasts = zip(*pieces, strict=True)
        return _Values(
            np.concatenate(rows),
            np.concatenate(variable),
            pa.concat_arrays(cells),
            np.concatenate(at_start),
            np.concatenate(lasts),
        )

    def _occurrences(
        self, rows: Integers, days: Integers, lasts: Flags, index: NDArray[Any], names: dict[str, pa.Array]
    ) -> pa.Table:
        """Each occurrence counts on its day, and one that lasts adds its share to every day that it spans."""
        size, length = len(names["value"]), self._end[rows] - self._start[rows]
        nights = np.where(lasts, self._end_day[rows] - self._start_day[rows], 0)
        within, long = lasts & (nights == 0), np.flatnonzero(nights)
        piece = np.repeat(long, nights[long] + 1)
        spanned = self._end_day[rows[piece]] - (
            np.repeat(np.cumsum(nights[long] + 1), nights[long] + 1) - 1 - np.arange(len(piece))
        )
        begins, ends = (
            np.maximum(self._start[rows[piece]], self._zone.midnights(spanned)),
            np.minimum(self._end[rows[piece]], self._zone.midnights(spanned + 1)),
        )
        closes = spanned == self._end_day[rows[piece]]
        cells = np.concatenate([self._train[rows] * _DAYS + days, self._train[rows[piece]] * _DAYS + spanned])
        groups = _Groups(cells * size + np.concatenate([index, index[piece]]))

        def total(whole: NDArray[Any], pieces: NDArray[Any], cell_type: type) -> NDArray[Any]:
            return groups.reduce(np.add, np.concatenate([whole, pieces], dtype=cell_type)).astype(
                cell_type, copy=False
            )

        return pa.table(
            self._train_and_day(groups.keys // size)
            | {name: texts.take(groups.keys % size) for name, texts in names.items()}
            | {
                "count": total(np.ones(len(rows), np.bool_), np.zeros(len(piece), np.bool_), np.int32),
                "micros": total(length * within, ends - begins, np.int64),
                "ended": total(within, closes, np.int32),
                "ended_micros": total(length * within, length[piece] * closes, np.int64),
            }
        )

    def _numbers(self, numbers: _Values) -> pa.Table:
        size, values = len(self._variables), numbers.cells.to_numpy()
        groups = _Groups(
            (self._train[numbers.rows] * _DAYS + self._known(numbers)[0]) * size + numbers.variable
        )
        lowest, highest = groups.reduce(np.minimum, values), groups.reduce(np.maximum, values)
        means = (groups.reduce(np.add, values) / groups.sizes).clip(lowest, highest)
        figures = {
            "count": groups.sizes.astype(np.int32),
            "mean": means,
            "variance": groups.variance(values, means),
            "min": lowest,
            "max": highest,
        }
        return pa.table(
            self._train_and_day(groups.keys // size)
            | {"variable": self._variables.take(groups.keys % size)}
            | figures
        )

    def _days(self, numbers: _Values | None) -> pa.Table:
        rows = self._records
        overnight = self._end_day[rows] > self._start_day[rows]
        later = rows[overnight]
        days = _Groups(
            self._train[np.concatenate([rows, later])] * _DAYS
            + np.concatenate([self._start_day[rows], self._end_day[later]])
        )
        first = np.concatenate([self._start[rows], self._end[later]])
        last = np.concatenate([np.where(overnight, self._start[rows], self._end[rows]), self._end[later]])
        arrived = _integers(self._content["available_at"].cast(pa.int64()).fill_null(0))[rows]
        arrived = days.reduce(np.maximum, np.concatenate([arrived, np.zeros_like(later)]))
        columns = self._train_and_day(days.keys) | {
            "records": days.reduce(np.add, (np.arange(len(first)) < len(rows)).astype(np.int32)).astype(
                np.int32
            ),
            "first_moment": pa.array(days.reduce(np.minimum, first), _TIME),
            "last_moment": pa.array(days.reduce(np.maximum, last), _TIME),
            "available_at": pa.array(arrived, _TIME, mask=arrived == 0),
        }
        return pa.table(columns | self._odometer(numbers, days.keys))

    def _odometer(self, numbers: _Values | None, cells: Integers) -> dict[str, pa.Array]:
        """Each of these days' first and last reading."""
        keys, moments, readings = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        if numbers and variable_key(ODOMETER) in self._kinds:
            own = numbers.variable == self._variables.index(variable_key(ODOMETER)).as_py()
            days, moments = (known[own] for known in self._known(numbers))
            keys, readings = self._train[numbers.rows[own]] * _DAYS + days, numbers.cells.to_numpy()[own]
        groups = _Groups(keys)
        found = pc.index_in(pa.array(cells), pa.array(groups.keys))
        columns = {}
        for name, how in (("first", np.minimum), ("last", np.maximum)):
            columns[f"odometer_{name}_at"] = pa.array(groups.reduce(how, moments), _TIME).take(found)
            columns[f"odometer_{name}"] = pa.array(groups.where_extreme(how, moments, readings)).take(found)
        return columns
