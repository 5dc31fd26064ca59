"""Columns of dates and times. One order of day and month holds for a whole upload, and is never guessed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from infra.clock import DAY, HOUR, SECOND, Integers
from infra.errors import Problem, quoted
from infra.tables.cells import NO_VALUE, Flags, content, ends, same_width, trimmed
from infra.tables.date_shapes import DateFormat, Order, Shape, understand

_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_SPREADSHEET_1970 = 25569
_ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")
_MONTH_STARTS = (
    np.arange("1800-01", "2300-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)
)
_NO_TIME = {
    *NO_VALUE,
    "0000-00-00",
    "0000-00-00 00:00:00",
    "00.00.0000",
    "00000000",
    "9999-12-31",
    "31.12.9999",
}
Digits = NDArray[np.uint8]


@dataclass
class Moments:
    """A column as written: wall-clock time, or an instant where the cell has an offset."""

    values: Integers
    is_instant: Flags
    is_date: Flags
    readable: Flags
    blank: Flags


@dataclass
class OrderEvidence:
    """What the cells read so far say about the order of day, month and year."""

    fits: Counter[frozenset[Order]] = field(default_factory=Counter)
    """How many cells are a date in just these orders, and not the same date in all."""
    examples: dict[frozenset[Order], str] = field(default_factory=dict)
    assumed: set[Order] = field(default_factory=set)
    shapes: Counter[str] = field(default_factory=Counter)

    def add(self, other: "OrderEvidence") -> None:
        self.fits += other.fits
        self.examples = other.examples | self.examples
        self.assumed |= other.assumed
        self.shapes += other.shapes

    def _count(self, order: Order, *, without: Order | None = None) -> int:
        return sum(cells for orders, cells in self.fits.items() if order in orders and without not in orders)

    def likeliest(self) -> Order:
        return max(_ORDERS, key=self._count)

    def settled(self) -> Order:
        best = self.likeliest()
        for rival in _ORDERS:
            only_best, only_rival = self._count(best, without=rival), self._count(rival, without=best)
            if rival != best and self._count(rival) and only_rival * 10 >= only_best:
                raise self._mixed(best, rival) if only_rival else self._open(best, rival)
        return best

    def _example(self, *fitting: Order, without: Order | None = None) -> str:
        return next(
            quoted(text)
            for orders, text in self.examples.items()
            if orders >= set(fitting) and without not in orders
        )

    def _open(self, best: Order, rival: Order) -> Problem:
        spelled = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%y/%m/%d"}
        return Problem(
            f"Dates such as {self._example(best, rival)} are ambiguous: no date in the file shows which "
            f"number is the day. Pass date_format={spelled[best]} or date_format={spelled[rival]}."
        )

    def _mixed(self, best: Order, rival: Order) -> Problem:
        return Problem(
            f"The file mixes two orders of day and month: {self._example(best, without=rival)} and "
            f"{self._example(rival, without=best)}. Mend it, or pass `date_format` to set the others aside."
        )


def joined(columns: list[pa.Array]) -> pa.Array:
    """A date column and a time-of-day column as one."""
    if len(columns) == 1:
        return columns[0]
    day, *clocks = (trimmed(column, NO_VALUE) for column in columns)
    day = pc.replace_substring_regex(day, r"[ T]00:00(:00(\.0+)?)?$", "")
    clock = pc.binary_join_element_wise(*(one.fill_null("") for one in clocks), " ")
    clock = pc.replace_substring_regex(clock, r"^(1899-12-3.|1900-01-01|1970-01-01)[ T]", "")
    clock = pc.replace_substring_regex(clock, r"^(\d\d?)(\d\d)$", r"\1:\2")
    whole = pc.match_substring_regex(clock, r"\d[-/.年]\d+[-/.月]\d+日?[ T]|^\d{9}")
    return pc.if_else(whole, clock, pc.binary_join_element_wise(day, clock, " "))


def read_moments(texts: pa.Array, known: DateFormat | None, evidence: OrderEvidence) -> Moments:
    """Without a known format this takes the likeliest order; `evidence` later tells if that was right."""
    texts = same_width(texts.fill_null(""))
    size = len(texts)
    moments = Moments(np.zeros(size, np.int64), *(np.zeros(size, np.bool_) for _ in range(4)))
    groups = list(_by_shape(texts, known))
    here = OrderEvidence()
    for shape, _, digits in groups:
        if "a" in shape.fields and known is None:
            _weigh_orders(shape, digits, here)
    order = known.order if known else here.likeliest()
    here.assumed = {order} if here.fits else set()
    timed_serials = any("part" in shape.fields for shape, _, _ in groups)
    for shape, rows, digits in groups:
        moments.values[rows], moments.readable[rows] = _values(shape, digits, order)
        moments.is_instant[rows] = (
            bool(shape.fields.keys() & {"epoch", "oh"}) or shape.named_offset_hours is not None
        )
        moments.is_date[rows] = not (
            shape.fields.keys() & {"H", "epoch"} or ("serial" in shape.fields and timed_serials)
        )
        here.shapes[shape.shown(order)] += len(digits)
    moments.blank = np.diff(ends(texts)) == 0
    doubtful = np.flatnonzero(~moments.readable & ~moments.blank)
    moments.blank[doubtful] = (
        trimmed(texts.take(doubtful), tuple(_NO_TIME)).is_null().to_numpy(zero_copy_only=False)
    )
    evidence.add(here)
    return moments


def _by_shape(texts: pa.Array, known: DateFormat | None) -> Iterator[tuple[Shape, Integers, Digits]]:
    """Each shape that is understood, its rows, and their bytes with one row for each cell."""
    offsets = pa.py_buffer(ends(texts) - ends(texts)[0])
    nines = pa.py_buffer(content(texts).translate(_NINES))
    shapes = pa.Array.from_buffers(pa.string(), len(texts), [None, offsets, nines]).dictionary_encode()
    index = shapes.indices.to_numpy()
    for at, text in enumerate(shapes.dictionary.to_pylist()):
        if shape := understand(text, known and known.run_together):
            rows = np.flatnonzero(index == at)
            cells = texts if len(rows) == len(texts) else texts.take(rows)
            yield shape, rows, np.frombuffer(content(cells), np.uint8).reshape(len(rows), -1)


def _number(shape: Shape, digits: Digits, name: str, places: int | None = None) -> Integers:
    """A field's value, or 0 if the shape lacks it.

    With `places` it is a fraction, cut or padded to so many.
    """
    where = shape.fields.get(name, slice(0, 0))
    columns = range(where.start, where.stop)[:places]
    value = np.zeros(len(digits) if columns else 1, np.int64)
    for column in columns:
        value *= 10
        value += digits[:, column] & 15
    return value * 10 ** (places - len(columns)) if places else value


def _days(shape: Shape, digits: Digits, order: Order) -> tuple[Integers, Flags]:
    names = dict(zip(order, "abc", strict=True)) if "a" in shape.fields else {"y": "Y", "m": "m", "d": "d"}
    year, month, day = (_number(shape, digits, names[part]) for part in "ymd")
    if (written := shape.fields[names["y"]]).stop - written.start <= 2:
        year = year + np.where(year < 69, 2000, 1900)
    if shape.month:
        month = np.full(len(digits), shape.month)
    exists = (year >= 1800) & (year < 2300) & (month >= 1) & (month <= 12) & (day >= 1)
    index = np.where(exists, (year - 1800) * 12 + month - 1, 0)
    days = _MONTH_STARTS[index] + day - 1
    return days, exists & (days < _MONTH_STARTS[index + 1])


def _weigh_orders(shape: Shape, digits: Digits, evidence: OrderEvidence) -> None:
    horizon = datetime.now(UTC).timestamp() // 86400 + 2 * 366
    days, fit = zip(*(_days(shape, digits, order) for order in _ORDERS), strict=True)
    day_first, month_first, year_first = fit[0], fit[1], fit[2] & (days[2] < horizon)
    if shape.dotted:
        # With dots the day stands first wherever dates are written so; only a date that cannot be says
        # otherwise.
        month_first, year_first = month_first & ~day_first, year_first & ~day_first
    telling = ~(day_first & month_first & (days[0] == days[1]) & (~year_first | (days[0] == days[2])))
    code = (day_first + 2 * month_first + 4 * year_first) * telling
    for value, first, cells in zip(*np.unique(code, return_index=True, return_counts=True), strict=True):
        if value:
            orders = frozenset(order for bit, order in enumerate(_ORDERS) if value >> bit & 1)
            evidence.fits[orders] += int(cells)
            evidence.examples.setdefault(orders, digits[first].tobytes().decode().strip())


def _values(shape: Shape, digits: Digits, order: Order) -> tuple[Integers, Flags]:
    def number(name: str, places: int | None = None) -> Integers:
        return _number(shape, digits, name, places)

    if "epoch" in shape.fields:
        return number("epoch") * SECOND + number("f", 6), np.ones(len(digits), np.bool_)
    if "serial" in shape.fields:
        seconds = (number("part", 10) * 86400 + 5 * 10**9) // 10**10
        return (number("serial") - _SPREADSHEET_1970) * DAY + seconds * SECOND, number("serial") > 20_000
    days, exists = _days(shape, digits, order)
    hour, minute, second = number("H"), number("M"), number("S")
    if shape.afternoon is not None:
        hour = np.where(hour <= 12, hour % 12 + 12 * shape.afternoon, hour)
    clock = ((hour * 60 + minute) * 60 + second) * SECOND + number("f", 6)
    offset = (
        shape.offset_sign * (number("oh") * 60 + number("om")) * 60 * SECOND
        + (shape.named_offset_hours or 0) * HOUR
    )
    return days * DAY + clock - offset, exists & (clock <= DAY) & (minute < 60) & (second <= 60) & (
        abs(offset) <= 14 * HOUR
    )
