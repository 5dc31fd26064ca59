"""A fleet's records as columns of the hourly state (the paper's table 2)."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from infra.api.fleets import Kind
from infra.clock import HOUR, Integers
from infra.errors import Problem, quoted
from infra.fleet_data import FleetData, as_number
from infra.messages.fleet import ODOMETER, variable_key
from infra.messages.truth import FAILURE, FAILURE_OF
from infra.spelling import squeezed
from model_service.studies.logistic.grid import Grid
from model_service.studies.logistic.state import Columns, Flags
from model_service.upstream import Upstream

MOST_CODES = 300
MOST_COMPONENTS = 50
MOST_VARIABLES = 24
MOST_ATTRIBUTES = 20
MOST_CATEGORIES = 100
_LONGEST_NAME = 80


def _flags(names: Sequence[str], row: Integers, column: Integers, rows: int) -> Columns:
    matrix = sparse.csr_array((np.ones(len(row), np.bool_), (row, column)), shape=(rows, len(names)))
    return Columns(list(names), matrix.astype(np.float64), np.empty((rows, 0)))


def _numbers(names: Sequence[str], row: Integers, values: Sequence[pa.ChunkedArray], rows: int) -> Columns:
    numbers = np.full((rows, len(names)), np.nan)
    for at, column in enumerate(values):
        numbers[row, at] = column.to_numpy()
    return Columns(list(names), sparse.csr_array((rows, 0)), numbers)


class Source:
    """Records by hour: an SQL table with `key`, and what fills the named columns."""

    def __init__(self, data: FleetData, table: str, names: list[str]) -> None:
        self._data, self._table, self.names = data, table, names

    def mark(self, grid: Flags) -> None:
        """Sets the hours that have a record."""
        grid.flat[self._data.table(f"SELECT DISTINCT key FROM {self._table}")["key"].to_numpy()] = True

    def _at(self, keys: Integers, cells: str) -> pa.Table:
        self._data.cursor.register("listed", pa.table({"key": keys, "row": np.arange(len(keys))}))
        return self._data.table(
            f"SELECT row, {cells} FROM {self._table} JOIN listed USING (key) GROUP BY ALL"
        )


class Events(Source):
    """Its `item` is a place among the names."""

    def columns(self, keys: Integers) -> Columns:
        found = self._at(keys, "item")
        return _flags(self.names, found["row"].to_numpy(), found["item"].to_numpy(), len(keys))


class Readings(Source):
    """Its `value_0`, `value_1` and so on belong to the names."""

    def columns(self, keys: Integers) -> Columns:
        # Single precision hides the order in which threads happen to add.
        means = ", ".join(f"avg(value_{at})::FLOAT" for at in range(len(self.names)))
        found = self._at(keys, means)
        return _numbers(self.names, found["row"].to_numpy(), found.columns[1:], len(keys))


class Loader:
    """A group that the fleet lacks comes as None."""

    def __init__(self, upstream: Upstream, grid: Grid) -> None:
        self._upstream, self._grid, self._data = upstream, grid, FleetData(upstream.fleet)
        self.notes: list[str] = []
        self._register("numbered", "train", grid.trains)
        days = pa.array(np.array(grid.days, np.int32), pa.date32())
        self._data.cursor.register("calendar", pa.table({"day": days, "last_hour": grid.day_starts[1:] - 1}))

    def _register(self, table: str, column: str, values: Sequence[str]) -> None:
        """Each value's place is in the column that has the table's name."""
        self._data.cursor.register(
            table, pa.table({column: pa.array(values, pa.string()), table: np.arange(len(values))})
        )

    def _hourly(self, records: str, time: str, cells: str) -> str:
        """A record with only a date counts in its day's last hour, by when it has surely happened."""
        return f"""(SELECT numbered * {self._grid.length} + CASE WHEN {time}_is_date THEN last_hour
                ELSE least((epoch_us({time}) - {self._grid.origin}) // {HOUR}, last_hour) END AS key, {cells}
            FROM {records} JOIN numbered USING (train) JOIN calendar ON {time}_day = calendar.day)"""

    def _commonest(self, counts: Counter[str], most: int, what: str) -> list[str]:
        if len(counts) > most:
            self.notes.append(f"Only the {most} commonest of {len(counts):,} {what} are used.")
        return sorted(counts, key=lambda name: (-counts[name], name))[:most]

    def _counts(self, name: str, table: str) -> Counter[str]:
        return Counter(dict(self._data.rows(f"SELECT {name}, sum(count) FROM {table} GROUP BY ALL")))

    def _note_dates(self, kind: Kind, records: str, time: str) -> None:
        if count := self._data.rows(f"SELECT count(*) FROM {records} WHERE {time}_is_date")[0][0]:
            self.notes.append(f"{count:,} records of {kind} have only a date, and count in its last hour.")

    def errors(self) -> Events | None:
        counts = self._counts("value", self._data.rollup("logs", "codes"))
        if not (codes := self._commonest(counts, MOST_CODES, "log codes")):
            return None
        self._register("item", "code", codes)
        self._note_dates("logs", logs := self._data.records("logs"), "start")
        table = self._hourly(
            f"(SELECT train, start, start_day, start_is_date, item.item FROM {logs} JOIN item USING (code))",
            "start",
            "item",
        )
        return Events(self._data, table, [f"code {code}" for code in codes])

    def maintenance(self, cases: pa.Table) -> Events | None:
        """Work counts when it ends, since only then is it known what was done."""
        if not self._data.has("workshop-orders"):
            return None
        orders = f"""(SELECT train, component, type, coalesce("end", start) AS done,
                coalesce(end_day, start_day) AS done_day,
                CASE WHEN "end" IS NULL THEN start_is_date ELSE end_is_date END AS done_is_date
            FROM {self._data.records("workshop-orders")})"""
        self._note_dates("workshop-orders", orders, "done")
        table = self._hourly(orders, "done", "train, done_day - DATE '1970-01-01', component, type")
        work = {
            (key, train, day, squeezed(component or ""))
            for key, train, day, component, word in self._data.rows(f"FROM {table}")
            if self._upstream.fleet.order_type(word) != "no_fault_found"
        }
        if not (
            components := self._commonest(Counter(one[3] for one in work), MOST_COMPONENTS, "components")
        ):
            return None
        failures, place = _KnownFailures(self._grid, cases, self._upstream.marks()), _places(components)
        entries, previous = [], dict[tuple[str, str], int]()
        for key, train, day, component in sorted(one for one in work if one[3] in place):
            entries.append((key, 2 * place[component]))
            hour = key % self._grid.length
            if failures.since(previous.get((train, component), -1), train, component, day, hour):
                entries.append((key, 2 * place[component] + 1))
            previous[train, component] = hour
        self._data.cursor.register("worked", pa.table(list(np.array(entries).T), names=["key", "item"]))
        names = [
            f"work on {component or '(no component)'}{cause}"
            for component in components
            for cause in ("", " after a failure")
        ]
        return Events(self._data, "worked", names)

    def telemetry(self) -> Readings | None:
        counts = self._counts("variable", self._data.rollup("telemetry", "numbers"))
        # An odometer's level only tells the date and the train.
        del counts[variable_key(ODOMETER)]
        if not (keys := self._commonest(counts, MOST_VARIABLES, "telemetry variables")):
            return None
        self._note_dates("telemetry", readings := self._data.readings(keys), "time")
        cells = ", ".join(f"{as_number(key)} AS value_{at}" for at, key in enumerate(keys))
        variables = self._upstream.fleet.holdings["telemetry"].variables
        names = [f"mean {variables[key].name}" for key in keys]
        return Readings(self._data, self._hourly(readings, "time", cells), names)

    def attributes(self, wanted: Sequence[str] | None) -> Columns | None:
        variables, trains = self._upstream.fleet.holdings["trains"].variables, len(self._grid.trains)
        for name in wanted or ():
            if variable_key(name) not in variables:
                known = ", ".join(quoted(one.name) for one in list(variables.values())[:20]) or "none"
                raise Problem(f"The trains have no attribute {quoted(name)}. They have: {known}.")
        if not self._data.has("trains"):
            return None
        values = {
            key: f"{self._data.values('trains', key)} JOIN numbered USING (train)"
            for key in (variables if wanted is None else map(variable_key, wanted))
        }
        counts = Counter(
            {key: self._data.rows(f"SELECT count(*) FROM {one}")[0][0] for key, one in values.items()}
        )
        parts, categories = [], list[tuple[int, str]]()
        for key in self._commonest(+counts, MOST_ATTRIBUTES, "attributes"):
            name = variables[key].name
            if variables[key].kind == "numeric":
                found = self._data.table(f"SELECT numbered, {as_number('value_plain')} FROM {values[key]}")
                parts.append(_numbers([f"train's {name}"], found[0].to_numpy(), [found[1]], trains))
            else:
                # A value of one train alone says nothing of unseen trains.
                shared = f"""SELECT numbered, value_plain FROM {values[key]} WHERE value_plain IS NOT NULL
                    QUALIFY count(*) OVER (PARTITION BY value_plain) > 1"""
                categories += [
                    (at, f"{name} = {text[:_LONGEST_NAME]}") for at, text in self._data.rows(shared)
                ]
        names = self._commonest(Counter(name for _, name in categories), MOST_CATEGORIES, "attribute values")
        place = _places(names)
        entries = np.array([(at, place[name]) for at, name in categories if name in place], np.int64)
        train, column = entries.reshape(-1, 2).T
        columns = Columns.joined(_flags(names, train, column, trains), *parts)
        return columns if columns.names else None


def _places(names: Sequence[str]) -> dict[str, int]:
    return {name: at for at, name in enumerate(names)}


class _KnownFailures:
    """Failures as they were believed at the time, which later records may have overturned."""

    def __init__(self, grid: Grid, cases: pa.Table, marks: pa.Table) -> None:
        self._grid = grid
        self._times = {(one["train"], one["day"]): one["time"] for one in cases.to_pylist()}
        self._marks: dict[tuple[str, int], list[tuple[str, range]]] = {}
        for one in marks.to_pylist():
            if one["mark"] == FAILURE or one["mark"].startswith(FAILURE_OF):
                believed = range(one["known_from"], one["known_until"])
                self._marks.setdefault((one["train"], one["day"]), []).append((one["mark"], believed))

    def since(self, previous: int, train: str, component: str, today: int, hour: int) -> bool:
        """Whether the component had failed after the hour `previous` and by `hour`.

        Where the failure or the work names no component, any will do. Work too late to pair with the
        failure did not follow from it.
        """
        grid = self._grid
        earliest = max(today - grid.outline.definition.pairing_days, grid.days.start)
        for day in range(earliest, today + 1):
            marks = {mark for mark, believed in self._marks.get((train, day), ()) if today in believed}
            if marks and (not component or marks == {FAILURE} or FAILURE_OF + component in marks):
                time = self._times.get((train, day))
                failed = (time - grid.origin) // HOUR if time else grid.day_starts[day - grid.days.start]
                if previous < failed <= hour:
                    return True
        return False
