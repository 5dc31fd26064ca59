"""Building a panel from the ingest service's roll-ups and the ground truth's days and marks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from infra.api.fleets import Kind
from infra.api.models import Recipe
from infra.clock import HOUR, zone
from infra.errors import Problem
from infra.fleet_data import FleetData
from infra.messages.fleet import ODOMETER, FleetSnapshot, variable_key
from infra.messages.truth import ANY_REPORT, FAILURE, FAILURE_OF, LAYOVER, NEVER, REPORT, VISIT, WORK_ON
from infra.spelling import squeezed
from model_service.features import panel as names
from model_service.features.panel import NO_MARK, STATUSES, Floats, Key, Measure, Panel, Rows, Series, Source

_LONGEST_STATE = 40
_FEWEST_STATE_DAYS = 8
_RECORDED: tuple[Kind, ...] = ("logs", "telemetry")
_MARK_TITLES = {
    FAILURE: "Failure of this type",
    LAYOVER: "Unnecessary layover",
    REPORT: "Report of this type",
    ANY_REPORT: "Report of any kind",
    VISIT: "Workshop visit",
}
_TITLES = {
    names.ALL_EVENTS.subject: "Log events",
    names.DISTINCT_CODES.subject: "Log events (a code counts once a day)",
    names.DISTANCE.subject: "Daily distance in km",
    names.ACTIVE_HOURS.subject: "Daily uptime in hours",
    names.WEEKDAY.subject: "Day of the week",
}


@dataclass(frozen=True)
class CodeBook:
    """From the fleet's code list, frozen with a model."""

    systems: dict[str, list[str]]
    """Each system's and subsystem's codes."""
    allowed: list[str] | None


def code_book(fleet: FleetSnapshot, recipe: Recipe) -> CodeBook:
    data = FleetData(fleet)
    listed = (
        data.rows(f"SELECT code, system, subsystem FROM {data.records('codes')} ORDER BY code")
        if data.has("codes")
        else []
    )
    systems: defaultdict[str, list[str]] = defaultdict(list)
    allowed: list[str] = []
    for level, wanted in ((1, recipe.systems), (2, recipe.subsystems)):
        for name in wanted:
            if not (own := [row[0] for row in listed if squeezed(row[level] or "") == squeezed(name)]):
                raise Problem(
                    f"The fleet's code list has no {'sub' * (level - 1)}system {name!r}. Upload it as "
                    "`codes`."
                )
            allowed += own
    for code, system, subsystem in listed:
        for name in {system, subsystem and f"{system or ''} {subsystem}".strip()} - {None}:
            if not allowed or code in allowed:
                systems[name].append(code)
    return CodeBook(dict(systems), sorted(set(allowed)) or None)


def _column(table: pa.Table, name: str) -> NDArray[Any]:
    return np.asarray(table[name].to_numpy())


def bare_panel(fleet: FleetSnapshot, days: pa.Table) -> Panel:
    """The rows alone, from the ground truth's days, which come by train and day."""
    runs = pc.run_end_encode(days["train"].combine_chunks())
    arrival = days["available_at"].cast(pa.int64()).fill_null(0).to_numpy()
    return Panel(
        trains=runs.values.to_pylist(),
        starts=np.concatenate([[0], runs.run_ends.to_numpy()]).astype(np.int32),
        day=days["day"].cast(pa.int32()).to_numpy().copy(),
        status=pc.index_in(days["status"], pa.array(STATUSES)).to_numpy().astype(np.int8),
        valid=days["valid"].to_numpy(),
        arrived=np.where(arrival > 0, zone(fleet.settings.timezone).days(arrival), -1).astype(np.int32),
        series={},
        attributes={},
        titles=dict(_TITLES),
    )


def load_panel(
    fleet: FleetSnapshot,
    days: pa.Table,
    marks: pa.Table,
    codes: CodeBook,
    only: Collection[Key] | None = None,
    *,
    until: date | None = None,
) -> Panel:
    """With `only`, at least those series; scoring needs few of a fleet's thousands."""
    panel = bare_panel(fleet, days)
    if panel.trains:
        loader = _Loader(fleet, panel, only)
        loader.usage(days)
        loader.codes(codes)
        for kind in _RECORDED:
            loader.states(kind, until or date.max)
            loader.numbers(kind)
        loader.attributes()
        loader.marks(marks)
    return panel


class _Loader:
    def __init__(self, fleet: FleetSnapshot, panel: Panel, only: Collection[Key] | None) -> None:
        self._fleet, self._panel, self._only = fleet, panel, only
        self._data = FleetData(fleet, panel.trains)
        first = panel.day[panel.starts[:-1]]
        spans = {
            "train": panel.trains,
            "shift": panel.starts[:-1] - first,
            "first": first,
            "last": panel.day[panel.starts[1:] - 1],
        }
        self._data.cursor.register("spans", pa.table(spans))

    def _wanted(self, source: Source, name: str) -> bool:
        return self._only is None or any(key.subject == (source, name) for key in self._only)

    def _add(self, key: Key, rows: NDArray[np.integer], values: NDArray[Any]) -> None:
        if len(rows):
            self._panel.series[key] = Series.known_at_once(
                rows.astype(np.int32, copy=False), values.astype(np.float32, copy=False)
            )

    def _entries(self, table: str, name: str, cells: str) -> tuple[list[str], Rows, Rows, pa.Table]:
        """A roll-up's rows as entries. A workshop's tests flood the logs, so only days with a risk count."""
        number = "(day - DATE '1970-01-01')::INT"
        found = self._data.table(f"""SELECT {name} AS name, ({number} + shift)::INT AS row, {cells}
            FROM {table} JOIN spans USING (train) WHERE {number} BETWEEN first AND last""")
        found = found.filter(self._panel.ok[found["row"].to_numpy()])
        encoded = found["name"].combine_chunks().dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy(), found["row"].to_numpy(), found

    def _matrix(self, size: int, index: Rows, rows: Rows, values: NDArray[Any]) -> sparse.csr_array:
        some = values != 0
        return sparse.csr_array((values[some], (index[some], rows[some])), shape=(size, len(self._panel.day)))

    def _occurrences(self, source: Source, table: str, name: str) -> tuple[list[str], sparse.csr_array]:
        found, index, rows, cells = self._entries(table, name, "count, ended, ended_micros")
        counts, ended, micros = (
            self._matrix(len(found), index, rows, _column(cells, one))
            for one in ("count", "ended", "ended_micros")
        )
        for at, one in enumerate(found):
            if self._wanted(source, one):
                self._add(Key(source, one, "count"), *_entries_of(counts, at))
                days, lasted = _entries_of(micros, at)
                ending_days, endings = _entries_of(ended, at)
                self._add(Key(source, one, "hours"), days, lasted / HOUR)
                self._add(
                    Key(source, one, "length"),
                    days,
                    lasted / HOUR / endings[np.searchsorted(ending_days, days)],
                )
        return found, counts

    def usage(self, days: pa.Table) -> None:
        distance, ok = days["distance_km"].to_numpy(), self._panel.ok
        for key, values, there in (
            (names.ALL_EVENTS, _column(days, "events"), ok & (days["events"].to_numpy() > 0)),
            (names.ACTIVE_HOURS, _column(days, "active_hours"), ok & (days["active_hours"].to_numpy() > 0)),
            (names.DISTANCE, distance, ~np.isnan(distance)),
        ):
            self._add(key, np.flatnonzero(there), values[there])

    def codes(self, book: CodeBook) -> None:
        data, table = self._data, self._data.rollup("logs", "codes")
        if book.allowed is not None:
            data.cursor.register("allowed", pa.table({"value": book.allowed}))
            table = f"(FROM {table} SEMI JOIN allowed USING (value))"
        found, counts = self._occurrences("code", table, "value")
        distinct = np.bincount(counts.indices, minlength=counts.shape[1])
        self._add(names.DISTINCT_CODES, np.flatnonzero(distinct), distinct[distinct > 0])
        position = {code: at for at, code in enumerate(found)}
        for system, members in book.systems.items():
            if self._wanted("system", system) and len(members) > 1:
                total = counts[[position[code] for code in members if code in position]].sum(axis=0)
                self._add(Key("system", system, "count"), np.flatnonzero(total), total[total > 0])
                self._panel.titles["system", system] = f"Codes of {system}"
        described = (
            dict(data.rows(f"SELECT code, description FROM {data.records('codes')}"))
            if data.has("codes")
            else {}
        )
        self._panel.titles |= {
            ("code", code): f"{code} {described[code][:80]}" if described.get(code) else f"Code {code}"
            for code in found
        }

    def states(self, kind: Kind, until: date) -> None:
        table = self._data.rollup(kind, "states")
        if self._only is None:
            # Free text and near-unique columns stay out.
            unique = f"""SELECT variable FROM {table} WHERE day <= DATE '{until}' GROUP BY ALL
                HAVING count(DISTINCT value) > greatest(50, sum(count) / 10)"""
            table = f"""(FROM {table} WHERE length(value) <= {_LONGEST_STATE} AND variable NOT IN ({unique})
                QUALIFY count(*) OVER (PARTITION BY variable, value) >= {_FEWEST_STATE_DAYS})"""
        elif not any(key.source == "state" for key in self._only):
            return
        for name in self._occurrences("state", table, f"'{kind} ' || variable || ' ' || value")[0]:
            _, variable, state = name.split(" ", 2)
            self._panel.titles["state", name] = (
                f"{self._fleet.holdings[kind].variables[variable].name} = {state}"
            )

    def numbers(self, kind: Kind) -> None:
        measures: tuple[Measure, ...] = ("mean", "min", "max", "variance")
        # An odometer's level only tells the date and the train; its distance is a series already.
        table = f"(FROM {self._data.numbers(kind)} WHERE variable <> '{variable_key(ODOMETER)}')"
        found, index, rows, cells = self._entries(
            table, f"'{kind} ' || variable", f"count, {', '.join(measures)}"
        )
        order = np.lexsort((rows, index))
        bounds = np.searchsorted(index[order], np.arange(len(found) + 1))
        for at, name in enumerate(found):
            own = order[bounds[at] : bounds[at + 1]]
            several = own[cells["count"].to_numpy()[own] > 1]
            for measure in measures:
                some = own if measure == "mean" else several
                self._add(
                    Key("variable", name, measure),
                    rows[some],
                    np.minimum(_column(cells, measure)[some], 1e30),
                )
            self._panel.titles["variable", name] = self._fleet.holdings[kind].variables[name.split()[1]].name

    def attributes(self) -> None:
        position = {train: at for at, train in enumerate(self._panel.trains)}
        for key, variable in (
            self._fleet.holdings["trains"].variables.items() if self._data.has("trains") else ()
        ):
            numeric = variable.kind == "numeric"
            cell = "try_cast(value_plain AS FLOAT)" if numeric else "value_plain"
            for train, value in self._data.rows(
                f"SELECT train, {cell} FROM {self._data.values('trains', key)}"
            ):
                if numeric or len(value) <= _LONGEST_STATE:
                    name = (
                        Key("attribute", key, "value")
                        if numeric
                        else Key("attribute", f"{key} {value}", "is")
                    )
                    column = self._panel.attributes.setdefault(
                        name, np.full(len(position), np.nan if numeric else 0, np.float32)
                    )
                    column[position[train]] = (
                        (value if value is not None and abs(value) < 1e30 else np.nan) if numeric else 1
                    )
                    self._panel.titles[name.subject] = (
                        variable.name if numeric else f"{variable.name} {value}"
                    )

    def marks(self, marks: pa.Table) -> None:
        panel = self._panel
        train = pc.index_in(marks["train"], pa.array(panel.trains))
        marks = (
            marks.append_column("at", train)
            .filter(train.is_valid())
            .sort_by([("mark", "ascending"), ("at", "ascending")])
        )
        rows = zip(
            *(marks[name].to_pylist() for name in ("mark", "at", "day", "known_from", "known_until")),
            strict=True,
        )
        starts, first = panel.starts.tolist(), panel.day[panel.starts[:-1]].tolist()
        for mark, of_mark in groupby(rows, key=lambda row: row[0]):
            entries: list[tuple[int, int, int, int]] = []
            for at, own in groupby(of_mark, key=lambda row: row[1]):
                shift = starts[at] - first[at]
                for known, change, day, latest in _changes([row[2:] for row in own]):
                    if known + shift < starts[at + 1]:
                        entries.append(
                            (
                                max(known + shift, starts[at]),
                                change,
                                day + shift,
                                NO_MARK if latest is None else latest + shift,
                            )
                        )
            known_rows, changes, happened, latests = np.array(entries, np.int32).reshape(-1, 4).T.copy()
            panel.series[Key("mark", mark, "count")] = Series(
                known_rows, changes.astype(np.float32), happened, latests
            )
            panel.titles["mark", mark] = _MARK_TITLES.get(mark) or mark.replace(
                FAILURE_OF, "Failure of ", 1
            ).replace(WORK_ON, "Work on ", 1)


def _entries_of(matrix: sparse.csr_array, at: int) -> tuple[Rows, Floats]:
    own = slice(matrix.indptr[at], matrix.indptr[at + 1])
    return matrix.indices[own], matrix.data[own]


def _changes(beliefs: list[tuple[int, ...]]) -> Iterator[tuple[int, int, int, int | None]]:
    """Each gain or loss of a mark: the day known, 1 or -1, the day marked, and the latest marked day."""
    steps: Counter[tuple[int, int]] = Counter()
    for day, known_from, known_until in beliefs:
        steps[max(known_from, day), day] += 1
        if known_until != NEVER:
            steps[max(known_until, day), day] -= 1
    standing: Counter[int] = Counter()
    latest = None
    for (known, day), step in sorted(steps.items()):
        before = standing[day] > 0
        standing[day] += step
        if (standing[day] > 0) != before:
            latest = (
                max((one for one, count in standing.items() if count > 0), default=None)
                if before
                else max(day, latest or day)
            )
            yield known, -1 if before else 1, day, latest
