"""Stored records as the API answers them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.fleets import VariableKind
from infra.clock import zone
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot, StoredVariable
from infra.web.lists import Period
from ingest_service.kinds import RecordKind
from ingest_service.records.merging import united
from ingest_service.uploads.variables import as_booleans, as_numbers


@dataclass(frozen=True)
class RecordList:
    fleet: FleetSnapshot
    kind: RecordKind
    train: str | None
    code: str | None
    period: Period

    def fetch(self, offset: int, most: int | None) -> Iterator[pa.Table]:
        """By train and time. It takes a few trains at once, so that a page sorts only what it needs."""
        variables = self.fleet.holdings[self.kind.name].variables
        yield public_records(self.fleet, self.kind, variables, united(self.kind, []), None)
        where, parameters = self._filter()
        # The key and `n` tell any two logs or readings apart, and each further column slows the sorting.
        ties = () if self.kind.block_days else self.kind.stored
        names = dict.fromkeys([*self.kind.key[:1], self.kind.time or "n", *self.kind.key, "n", *ties])
        order = [(name, "ascending") for name in names]
        shown = f"COLUMNS('^({'|'.join([*self.kind.stored, 'n'])}|v[0-9a-f]{{12}}_.*)$')"
        for trains in self._groups(100_000 if most else 1_000_000):
            data = FleetData(self.fleet, trains)
            chosen = f"FROM {data.records(self.kind.name)} WHERE {where}"
            if offset and offset >= (
                count := data.table(f"SELECT count(*) {chosen}", *parameters)[0][0].as_py()
            ):
                offset -= count
                continue
            # Arrow is three times as quick as DuckDB at sorting rows that are nearly in order already.
            rows = data.table(f"SELECT {shown} {chosen}", *parameters)
            rows = rows.take(pc.sort_indices(rows, order).slice(offset, most))
            for start in range(0, len(rows), step := max(1000, 2_000_000 // (10 + len(variables)))):
                some = rows.slice(start, step)
                yield public_records(self.fleet, self.kind, variables, some, self._long_form(data, some))
            offset = 0
            if most is not None and (most := most - len(rows)) == 0:
                return

    def _filter(self) -> tuple[str, list[object]]:
        conditions, parameters = ["true"], list[object]()
        if self.kind.time:
            conditions.append(f"{self.kind.time}_day BETWEEN ? AND ?")
            parameters += self.period.bounds
        if self.code is not None:
            conditions.append("code = ?")
            parameters.append(self.code)
        return " AND ".join(conditions), parameters

    def _groups(self, most_records: int) -> Iterator[list[str] | None]:
        held = self.fleet.holdings[self.kind.name]
        if not self.kind.has_trains:
            yield from [None] if held.parts else []
            return
        group, records = list[str](), 0
        for train in held.trains if self.train is None else held.trains.keys() & {self.train}:
            group.append(train)
            if (records := records + held.trains[train].records) >= most_records:
                yield group
                group, records = [], 0
        if group:
            yield group

    def _long_form(self, data: FleetData, rows: pa.Table) -> pa.Table | None:
        if not self.kind.long_form:
            return None
        key = [*self.kind.key, "n"]
        data.cursor.register("page", rows.select(key).append_column("row", pa.array(np.arange(len(rows)))))
        return data.table(f"""SELECT "row", variable, value_from, value_to, value_plain
            FROM {data.long_form(self.kind.name)} JOIN page USING ({", ".join(key)})""")


def _typed(texts: pa.Array, kind: VariableKind) -> pa.Array:
    return as_numbers(texts) if kind == "numeric" else as_booleans(texts) if kind == "boolean" else texts


def public_records(
    fleet: FleetSnapshot,
    kind: RecordKind,
    variables: dict[str, StoredVariable],
    rows: pa.Table,
    long_form: pa.Table | None,
) -> pa.Table:
    """`long_form` holds values that belong to these rows, each with its row's number in `row`."""
    cells = {name: rows[name].combine_chunks() for name in rows.column_names}
    columns = {}
    for column in kind.columns:
        name = column.name
        if column.type not in ("time", "end"):
            columns[name] = cells[name]
        elif kind.time:
            columns[name] = zone(fleet.settings.timezone).iso(cells[name], cells[f"{name}_is_date"])
        else:
            columns[name] = cells[f"{name}_day"]
    if "type" in columns:
        columns["type"] = pa.array(map(fleet.order_type, columns["type"].to_pylist()), pa.string())
    others = {}
    for key, variable in sorted(variables.items(), key=lambda item: item[1].name):
        own = long_form.filter(pc.equal(long_form["variable"], key)) if long_form else None
        for slot in variable.slots:
            texts = cells.get(f"{key}_{slot}", pa.nulls(len(rows), pa.string()))
            if own:
                found = pc.index_in(pa.array(np.arange(len(rows))), own["row"])
                texts = pc.coalesce(texts, own[f"value_{slot}"].combine_chunks().take(found))
            others[variable.name if slot == "plain" else f"{variable.name}_{slot}"] = _typed(
                texts, variable.kind
            )
    nothing = pa.repeat(pa.scalar({}, pa.struct([])), len(rows))
    return pa.table(
        columns
        | {
            kind.others: pa.StructArray.from_arrays(list(others.values()), list(others))
            if others
            else nothing
        }
    )
