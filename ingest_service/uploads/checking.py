"""From rows of text to typed rows, and to the reason why each other row is set aside."""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.fleets import FleetSettings, UploadOptions, VariableKind
from infra.clock import day_number, zone
from infra.messages.fleet import Slot, variable_key
from infra.tables.cells import NO_VALUE, Flags, flags, identifiers, per_distinct, trimmed
from infra.tables.date_shapes import DateFormat
from infra.tables.dates import OrderEvidence, joined, read_moments
from infra.tables.numbers import Mark, MarkEvidence, read_numbers
from ingest_service.kinds import Column, RecordKind
from ingest_service.uploads import variables
from ingest_service.uploads.batches import Batch
from ingest_service.uploads.times import Placer, Times

UNKNOWN_TRAIN = "unknown train"
OUTSIDE_PATTERN = "train outside the fleet's train_pattern"
LONGEST_ID = 200
_RESET_CLOCKS_END = day_number(date(1981, 1, 1))
_TOTAL = r"(?i)^((grand )?total|sum|summe|gesamt|insgesamt|合计|总计):?$|^[^\pL\pN]+$"
_VALUE_SLOTS: dict[str, Slot] = {"value_from": "from", "value_to": "to", "value": "plain"}


@dataclass(frozen=True)
class Rules:
    """All that decides how a row is read."""

    kind: RecordKind
    fleet: FleetSettings
    options: UploadOptions
    aliases: dict[str, str]
    kinds: dict[str, VariableKind]
    """Of the variables that the fleet knows already."""
    odometer: str | None
    date_format: DateFormat | None
    marks: dict[tuple[str | None, str], Mark]
    """By delimiter and column."""


@dataclass
class Checked:
    good: pa.Table
    reasons: list[str]
    reason_of_row: np.typing.NDArray[np.int16]
    """An index into `reasons`, or -1 for a good row."""
    names: dict[str, str]
    """Each variable's name, by its key."""
    orders: OrderEvidence
    marks: MarkEvidence


def renamed(trains: pa.Array, aliases: dict[str, str]) -> pa.Array:
    found = pc.index_in(trains, pa.array(list(aliases), pa.string()))
    return (
        pc.coalesce(pa.array(list(aliases.values()), pa.string()).take(found), trains) if aliases else trains
    )


@dataclass
class RowChecker:
    rules: Rules
    batch: Batch
    repeated_hours: dict[object, int]
    _columns: dict[str, pa.Array] = field(default_factory=dict)
    _times: dict[str, Times] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rows, self._files = self.batch.rows, self.batch.file_numbers()
        self._kind, self._size = self.rules.kind, len(self.rows.lines)
        self._zone = zone(self.rules.fleet.timezone)
        self._placer = Placer(self._zone, zone(self.rules.options.timezone or self.rules.fleet.timezone))
        self._result = Checked(
            None, [], np.full(self._size, -1, np.int16), {}, OrderEvidence(), MarkEvidence()
        )

    def checked(self) -> Checked:
        for reason in set(self.rows.faults.values()):
            self._reject(
                np.isin(np.arange(self._size), [at for at, why in self.rows.faults.items() if why == reason]),
                reason,
            )
        if "variable" in self.rows.targets:
            self._long_form()
        for column in self._kind.columns:
            self._target(column)
        for group in self._kind.required:
            absent = np.logical_and.reduce([flags(self._columns[name].is_null()) for name in group])
            self._reject(absent, f"no {' or '.join(group)}")
        for name, cells in self.rows.others.items():
            self._other(name, cells)
        good = pa.table(
            self._columns | {"file": self._files, "row_line": pa.array(self.rows.lines, pa.int64())}
        )
        keep = self._result.reason_of_row < 0
        self._result.good = good if keep.all() else good.filter(keep)
        return self._result

    def _reject(self, rows: Flags, reason: str) -> None:
        if rows.any():
            self._result.reason_of_row[rows & (self._result.reason_of_row < 0)] = len(self._result.reasons)
            self._result.reasons.append(reason)

    def _target(self, column: Column) -> None:
        name = column.name
        if name not in self.rows.targets:
            self._columns |= {stored: pa.nulls(self._size, cells) for stored, cells in column.stored.items()}
        elif column.type in ("time", "end"):
            self._columns |= dict(zip(column.stored, self._time(column).arrays(), strict=True))
        elif column.type == "id":
            cells = self.rows.targets[name]
            ids = self._columns[name] = identifiers(cells[0] if len(cells) == 1 else self.rows.text(name))
            self._reject(
                flags(pc.greater(pc.binary_length(ids), LONGEST_ID)), f"{name} longer than {LONGEST_ID} bytes"
            )
            if self._kind.time is None:
                # In a list without times, nothing else gives these rows away.
                self._reject(flags(pc.match_substring_regex(ids, _TOTAL)), "a total or a rule, not a record")
            if name == "train":
                self._train(ids)
        elif column.type == "number":
            numbers = self._numbers(name, self.rows.text(name))
            self._columns[name] = variables.as_numbers(numbers)
            self._keep_unread(name, numbers)
        elif column.type == "flag":
            self._columns[name] = variables.as_booleans(identifiers(self.rows.text(name)))
            self._keep_unread(name, trimmed(self.rows.text(name), NO_VALUE))
        else:
            self._columns[name] = self.rows.text(name)

    def _keep_unread(self, name: str, cells: pa.Array) -> None:
        """A cost of `on warranty` is no reason to lose the order, nor to lose those words."""
        unread = pc.if_else(self._columns[name].is_null(), cells, None)
        if unread.null_count < len(unread):
            self._store(f"{name} as written", "plain", unread)

    def _train(self, ids: pa.Array) -> None:
        fleet = self.rules.fleet
        trains = self._columns["train"] = (
            ids if self._kind.name == "trains" else renamed(ids, self.rules.aliases)
        )
        if trains is not ids:
            self._columns["train_as_read"] = pc.if_else(pc.equal(trains, ids), None, ids)
        if fleet.unknown_trains:
            self._reject(flags(pc.is_in(trains, pa.array(fleet.unknown_trains))), UNKNOWN_TRAIN)
        if pattern := fleet.train_pattern:
            fits = per_distinct(
                trains, lambda distinct: pc.match_substring_regex(distinct, f"^(?:{pattern})$")
            )
            self._reject(flags(pc.invert(fits)), OUTSIDE_PATTERN)

    def _time(self, column: Column) -> Times:
        name, is_end = column.name, column.type == "end"
        moments = read_moments(joined(self.rows.targets[name]), self.rules.date_format, self._result.orders)
        self._reject(~moments.readable & ~moments.blank, f"{name} is not a readable date or time")
        second_pass = None
        if self._kind.name == "telemetry":
            series = [self._columns[key] for key in ("train", "variable") if key in self._columns]
            second_pass = self._placer.stepping_back(moments, [self._files, *series], self.repeated_hours)
            if (skipped := self._placer.skipped(moments)).any():
                self._columns["skipped"] = pa.array(skipped.astype(np.int32))
        times = self._placer.place(moments, is_end=is_end, second_pass=second_pass)
        for start in (
            self._times[first] for first, last in self._kind.periods if last == name and first in self._times
        ):
            both = start.present & times.present
            if (early := both & (times.instants < start.instants)).any():
                times = self._placer.place(moments, is_end=is_end, second_pass=early)
                self._reject(both & (times.instants < start.instants), f"{name} before its start")
        if self._kind.time:
            # Workshop visits are planned ahead. Everything else has happened.
            planned = self._kind.name == "workshop-orders" or name.startswith("workshop")
            latest = day_number(self._zone.today() + timedelta(days=3653 if planned else 7))
            self._reject(times.present & (times.days > latest), f"{name} lies in the far future")
            self._reject(
                times.present & (times.days < _RESET_CLOCKS_END),
                f"{name} lies before 1981, as from a reset clock",
            )
        self._times[name] = times
        return times

    def _numbers(self, column: str, cells: pa.Array) -> pa.Array:
        mark = self.rules.options.decimal or self.rules.marks.get((self.batch.delimiter, column))
        return read_numbers(column, cells, mark, self._result.marks, typed=self.batch.typed)

    def _other(self, column: str, cells: pa.Array) -> None:
        if self._kind.others == "columns":
            self._store(column, "plain", trimmed(cells))
            return
        name, slot = variables.name_and_slot(column) if self._kind.name == "logs" else (column, "plain")
        name = variables.canonical(name, self.rules.odometer)
        is_number = self.rules.kinds.get(variable_key(name), "numeric") == "numeric"
        values = (
            self._numbers(column, cells)
            if is_number
            else per_distinct(cells, lambda one: trimmed(one, NO_VALUE))
        )
        self._store(name, slot, values, column)

    def _store(self, name: str, slot: Slot, values: pa.Array, column: str = "") -> None:
        if f"{variable_key(name)}_{slot}" in self._columns:
            name = f"{column or name} (2)"
        self._result.names[variable_key(name)] = name
        self._columns[f"{variable_key(name)}_{slot}"] = values

    def _long_form(self) -> None:
        encoded = self.rows.text("variable").dictionary_encode()
        names = [variables.canonical(name, self.rules.odometer) for name in encoded.dictionary.to_pylist()]
        keys = [variable_key(name) for name in names]
        self._result.names |= dict(zip(keys, names, strict=True))
        self._columns["variable"] = pa.array(keys, pa.string()).take(encoded.indices)
        for target, slot in _VALUE_SLOTS.items():
            if target in self.rows.targets:
                values = self._columns[f"value_{slot}"] = self._numbers(target, self.rows.targets[target][0])
                self._reject(
                    flags(pc.and_(values.is_valid(), encoded.is_null())), "a value without a variable"
                )
