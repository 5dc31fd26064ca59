"""A monitor's readings from a fleet's records: joined by time, gated, and handed over in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa

from infra import duck
from infra.api.monitors import Condition, MonitorDefinition
from infra.clock import DAY, SECOND, day_of, micros
from infra.fleet_data import FleetData, as_number
from infra.messages.fleet import FleetSnapshot
from infra.spelling import NO, YES
from model_service.monitors.readings import FOREVER, Readings
from model_service.monitors.series import Series, series_of

STATE_LASTS = DAY
"""How long an operating state is taken to last without a new value."""
ALWAYS = -100_000
"""A day before any record."""
_BATCH = 100_000
_OVER = "OVER (PARTITION BY train ORDER BY time ROWS UNBOUNDED PRECEDING)"


@dataclass(frozen=True)
class Wanted:
    train: str
    since: int = -FOREVER
    until: int = FOREVER
    first_day: int = ALWAYS


def number(series: Series, text: str) -> str:
    if series.kind == "boolean":
        return f"CASE WHEN lower({text}) IN {YES} THEN 1.0 WHEN lower({text}) IN {NO} THEN 0.0 END::DOUBLE"
    return as_number(text)


def _holds(condition: Condition, series: Series, text: str) -> str:
    if series.kind == "state":
        return f"lower({text}) = lower({duck.literal(condition.word)})"
    low, high = (condition.min, condition.max) if condition.equals is None else (condition.number,) * 2
    low, high = -np.inf if low is None else low, np.inf if high is None else high
    return f"{number(series, text)} BETWEEN '{low!r}'::DOUBLE AND '{high!r}'::DOUBLE"


class Loader:
    def __init__(self, fleet: FleetSnapshot, trains: Sequence[str], first_day: int = ALWAYS) -> None:
        self.data, self._fleet, self._first_day = FleetData(fleet, set(trains)), fleet, first_day
        last_days = {train: own.last_day for train, own in fleet.holdings["logs"].trains.items()}
        self.data.cursor.register(
            "last_days",
            pa.table(
                {
                    "train": pa.array(last_days, pa.string()),
                    "last_day": pa.array(last_days.values(), pa.date32()),
                }
            ),
        )

    def texts(self, series: Sequence[Series]) -> str | None:
        """Rows of train, time, day and dated, with the n-th series' text in `cn`, if it has any."""
        selects = []
        sensors = {at: one.key for at, one in enumerate(series) if one.source == "telemetry"}
        if sensors and self.data.has("telemetry"):
            rows = self.data.readings(set(sensors.values()), day_of(self._first_day))
            cells = ", ".join(f"{key} AS c{at}" for at, key in sensors.items())
            selects.append(f"SELECT {self._when('time')}, {cells} FROM {rows}")
        for at, one in enumerate(series):
            if one.source != "telemetry" and self.data.has("logs"):
                selects += (self._logged if one.source == "log" else self._counted)(one, f"c{at}")
        if not selects:
            return None
        columns = ", ".join(f"NULL::VARCHAR AS c{at}" for at in range(len(series)))
        union = " UNION ALL BY NAME ".join([*selects, f"SELECT {columns} WHERE false"])
        return f"(FROM ({union}) WHERE day >= {self._first_day})"

    def _when(self, time: str) -> str:
        zone = duck.literal(self._fleet.settings.timezone)
        day_end = f"epoch_us(timezone({zone}, ({time}_day + 1)::TIMESTAMP)) - {SECOND}"
        return (
            f"train, CASE WHEN {time}_is_date THEN {day_end} ELSE epoch_us({time}) END AS time, "
            f"{time}_day - DATE '1970-01-01' AS day, {time}_is_date AS dated"
        )

    def _logged(self, series: Series, column: str) -> list[str]:
        # A row in long form need not repeat its event's end. Without a duration, the end
        # follows the start by a microsecond, so that neither value hides the other.
        events = f"""(SELECT train, start, event.start_day, event.start_is_date,
                coalesce(event."end", start) + to_microseconds(
                    (coalesce(event."end", start) = start AND own.value_from IS NOT NULL AND
                        {not series.only})::INT
                ) AS finish, coalesce(event.end_day, event.start_day) AS
                    finish_day,
                CASE WHEN event."end" IS NULL THEN event.start_is_date ELSE event.end_is_date END AS
                    finish_is_date,
                own.value_from AS at_start, coalesce(own.value_to, own.value_plain) AS at_end
            FROM {self.data.values("logs", series.key)} AS own
            JOIN {self.data.records("logs")} AS event USING (train, code, start, n))"""
        slots = {"from": ("start", "at_start"), "to": ("finish", "at_end")}
        return [
            f"SELECT {self._when(time)}, {text} AS {column} FROM {events} WHERE {text} IS NOT NULL"
            for slot, (time, text) in slots.items()
            if series.only in (None, slot)
        ]

    def _counted(self, series: Series, column: str) -> list[str]:
        """A train's last day may be only partly downloaded, so it does not count yet."""
        counts = f"""(SELECT train, day AS counted_day, true AS counted_is_date, NULL::TIMESTAMP AS counted,
                coalesce(sum(count) FILTER (value = {duck.literal(series.key)}), 0) AS times
            FROM {self.data.rollup("logs", "codes")} JOIN last_days USING (train)
            WHERE day < last_day AND count > 0 GROUP BY ALL)"""
        return [f"SELECT {self._when('counted')}, times::VARCHAR AS {column} FROM {counts}"]

    def joined(
        self, variables: Sequence[str], conditions: Sequence[Condition], hold: timedelta
    ) -> str | None:
        """The readings with all their values `vn`, and as `heldn` how long each condition has held."""
        watched = [series_of(self._fleet, name) for name in variables]
        states = [series_of(self._fleet, one.variable) for one in conditions]
        if (texts := self.texts(watched + states)) is None:
            return None
        values = [f"v{at}" for at in range(len(watched))]
        cells = [f"max({number(one, f'c{at}')}) AS v{at}" for at, one in enumerate(watched)] + [
            f"bool_and({_holds(condition, one, f'c{len(watched) + at}')}) AS g{at}"
            for at, (condition, one) in enumerate(zip(conditions, states, strict=True))
        ]
        rows = f"""(SELECT *, coalesce({", ".join(values)}) IS NOT NULL AS read
            FROM (SELECT train, time, max(day) AS day, bool_and(dated) AS dated, {", ".join(cells)}
                  FROM {texts} GROUP BY train, time))"""
        gates = range(len(conditions))
        lasting = {f"g{at}": STATE_LASTS for at in gates} | {name: micros(hold) for name in values if hold}
        if lasting:
            carried = ", ".join(
                f"CASE WHEN time - max(time) FILTER ({name} IS NOT NULL) {_OVER} <= {lasts} "
                f"THEN last_value({name} IGNORE NULLS) {_OVER} END AS {name}"
                for name, lasts in lasting.items()
            )
            # A row that only another variable has must not bridge a gap.
            any_value = " OR ".join(f"{name} IS NOT NULL" for name in [*values, *lasting])
            rows = f"(SELECT * REPLACE ({carried}) FROM {rows} WHERE {any_value})"
        if conditions:
            unbroken = f"time - lag(time) {_OVER} <= {STATE_LASTS}"
            begins = ", ".join(
                f"(lag(g{at}) {_OVER} AND {unbroken}) IS NOT TRUE AS begins{at}" for at in gates
            )
            held = ", ".join(
                f"CASE WHEN g{at} THEN time - max(time) FILTER (begins{at}) {_OVER} ELSE -1 END AS held{at}"
                for at in gates
            )
            rows = f"(SELECT *, {held} FROM (SELECT *, {begins} FROM {rows}))"
        return f"(FROM {rows} WHERE read AND {' AND '.join(f'{name} IS NOT NULL' for name in values)})"


def batches(
    fleet: FleetSnapshot, definition: MonitorDefinition, wanted: Sequence[Wanted]
) -> Iterator[tuple[int, Readings]]:
    """The readings that count, by their stream's place in `wanted` and then by time."""
    if not wanted:
        return
    gate, width = definition.gate, len(definition.variables)
    context = max(micros(definition.hold), 2 * STATE_LASTS + micros(gate.settling) if gate else 0)
    first_day = min(one.first_day for one in wanted) - (context and context // DAY + 2)
    loader = Loader(fleet, [one.train for one in wanted], max(first_day, ALWAYS))
    rows = loader.joined(definition.variables, gate.when if gate else [], definition.hold)
    if rows is None:
        return
    cursor = loader.data.cursor
    cursor.register(
        "wanted", pa.Table.from_pylist([{"stream": at, **vars(one)} for at, one in enumerate(wanted)])
    )
    settled = (
        "".join(f" AND held{at} >= {micros(gate.settling)}" for at in range(len(gate.when))) if gate else ""
    )
    query = f"""SELECT stream, time, day::BIGINT, dated, {", ".join(f"v{at}" for at in range(width))}
        FROM {rows} JOIN wanted USING (train)
        WHERE time >= since AND time < until AND day >= first_day {settled} ORDER BY stream, time"""
    for batch in cursor.sql(query).to_arrow_reader(_BATCH):
        stream, time, day, dated, *values = (one.to_numpy(zero_copy_only=False) for one in batch.columns)
        readings = Readings(time, day, dated, np.column_stack(values))
        for start, stop in pairwise(np.flatnonzero(np.diff(stream, prepend=-1, append=-1))):
            yield int(stream[start]), readings[start:stop]
