"""A fleet's stored records as the rules' records, narrowed by a type's codes and `where`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from gt_service.cases.records import Record
from infra import duck
from infra.api.fleets import Kind
from infra.api.truth import FailureTypeDefinition
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot, variable_key
from infra.spelling import squeezed

_NAMED: dict[Kind, tuple[str, ...]] = {
    "logs": ("train", "code"),
    "reports": ("train", "id", "text", "component", "delayed"),
    "workshop-orders": ("train", "id", "line", "text", "component", "activity", "type"),
    "failures": ("train", "id", "component"),
}


def number(day: str) -> str:
    """SQL for a date column as days since 1970."""
    return f"({day} - DATE '1970-01-01')::INT"


def _instant(time: str) -> str:
    return f"CASE WHEN NOT {time}_is_date THEN epoch_us({time}) END"


def _like(cell: str, patterns: Sequence[str]) -> str:
    """`*` stands for any text; letter case does not count."""
    either = "|".join(".*".join(map(re.escape, pattern.split("*"))) for pattern in patterns)
    return (
        f"coalesce(regexp_full_match({cell}::VARCHAR, {duck.literal(either)}, 'is'), false)"
        if patterns
        else "false"
    )


def unknown_columns(fleet: FleetSnapshot, definition: FailureTypeDefinition) -> list[str]:
    keys = {key for held in fleet.holdings.values() for key in held.variables}
    named = {name for names in _NAMED.values() for name in names}
    return [
        name for name in definition.where if squeezed(name) not in named and variable_key(name) not in keys
    ]


class Gatherer:
    def __init__(self, fleet: FleetSnapshot, definition: FailureTypeDefinition, as_of: int) -> None:
        self._data, self._fleet, self._definition, self._as_of = FleetData(fleet), fleet, definition, as_of

    def _where(self, kind: Kind) -> str:
        # A column that no record has takes none, or a misspelt one would silently take them all.
        conditions = ["false" if unknown_columns(self._fleet, self._definition) else "true"]
        for column, wanted in self._definition.where.items():
            patterns, key = [wanted] if isinstance(wanted, str) else wanted, variable_key(column)
            fits = _like("coalesce(value_plain, value_from, value_to)", patterns)
            if squeezed(column) in _NAMED[kind]:
                conditions.append(_like(f'"{squeezed(column)}"', patterns))
            elif self._has(kind, key) and kind == "logs":
                event = "train, code, start, n"
                conditions.append(
                    f"({event}) IN (SELECT ({event}) FROM {self._data.values(kind, key)} WHERE {fits})"
                )
            elif self._has(kind, key):
                conditions.append(_like(f"{key}_plain", patterns))
            elif self._has("trains", key):
                conditions.append(
                    f"train IN (SELECT train FROM {self._data.values('trains', key)} WHERE {fits})"
                )
        return " AND ".join(conditions)

    def _has(self, kind: Kind, key: str) -> bool:
        variable = self._fleet.holdings[kind].variables.get(key)
        return bool(variable and variable.slots)

    def _rows(self, kind: Kind, day: str, cells: str, condition: str = "true") -> Iterator[tuple[Any, ...]]:
        if self._data.has(kind):
            yield from self._data.rows(f"""SELECT train, {number(day)}, {cells} FROM
                {self._data.records(kind)}
                WHERE {number(day)} <= {self._as_of} AND {condition} AND {self._where(kind)}""")

    def reports(self) -> Iterator[Record]:
        first, last = (
            "coalesce(workshop_start_day, workshop_end_day)",
            "coalesce(workshop_end_day, workshop_start_day)",
        )
        for train, day, name, text, component, start, end, time in self._rows(
            "reports", "time_day", f"id, text, component, {number(first)}, {number(last)}, {_instant('time')}"
        ):
            yield Record(
                "report",
                train,
                day,
                name,
                text,
                component,
                workshop=None if start is None else (start, end),
                time=time,
            )

    def orders(self) -> Iterator[Record]:
        cells = (
            "id, nullif(concat_ws(': ', activity, text), ''), component, type, "
            f"{number('coalesce(end_day, start_day)')}, cost"
        )
        types = {}
        for train, day, name, text, component, word, end, cost in self._rows(
            "workshop-orders", "start_day", cells
        ):
            if word not in types:
                types[word] = self._fleet.order_type(word)
            yield Record("order", train, day, name, text, component, types[word], (day, end), cost)

    def failures(self) -> Iterator[Record]:
        for train, day, name, component, time in self._rows(
            "failures", "time_day", f"id, component, {_instant('time')}"
        ):
            yield Record("failure", train, day, name, component=component, time=time)

    def events(self) -> Iterator[Record]:
        definition = self._definition
        if not definition.codes and not definition.no_fault_codes:
            return
        no_fault = _like("code", definition.no_fault_codes)
        wanted = (
            f"({no_fault} OR ({_like('code', definition.codes)} AND NOT "
            f"{_like('code', definition.exclude_codes)}))"
        )
        rows = self._rows("logs", "start_day", f"code, {no_fault}, {_instant('start')}", wanted)
        firsts = {row[:-1]: row[-1] for row in sorted(rows, key=lambda row: row[-1] or 0, reverse=True)}
        for (train, day, code, cleared), time in firsts.items():
            yield Record(
                "code",
                train,
                day,
                text=code,
                type="no_fault_found" if cleared else None,
                matched_by=f"code {code}",
                time=time,
            )
