"""Reading the files that the ingest service hands out.

The layout of those files is known here and there only.
"""

from collections.abc import Collection
from datetime import date
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from infra import duck, store
from infra.api.fleets import Kind
from infra.messages.fleet import SLOTS, FleetSnapshot, Rollup
from infra.web.peers import ask

MOST_KM_A_DAY = 5000
"""More than this between two readings is a jump of the odometer, not a journey."""

_EMPTY: dict[Rollup, str] = {
    "days": "0 AS records, NULL::TIMESTAMP AS first_moment, NULL::TIMESTAMP AS last_moment, "
    "NULL::TIMESTAMP AS odometer_first_at, 0.0::DOUBLE AS odometer_first, NULL::TIMESTAMP AS "
    "odometer_last_at, 0.0::DOUBLE AS odometer_last, NULL::TIMESTAMP AS available_at",
    "codes": "'' AS value, 0 AS count, 0 AS micros, 0 AS ended, 0 AS ended_micros",
    "states": "'' AS variable, '' AS value, 0 AS count, 0 AS micros, 0 AS ended, 0 AS ended_micros",
    "numbers": "'' AS variable, 0 AS count, 0.0::DOUBLE AS mean, 0.0::DOUBLE AS variance, "
    "0.0::DOUBLE AS min, 0.0::DOUBLE AS max",
}
_latest: dict[str, FleetSnapshot] = {}


def snapshot(fleet: str) -> FleetSnapshot:
    """The fleet as it is now. Its list of files crosses the wire only when it has changed."""
    known = _latest.get(fleet)
    answer = ask("ingest", f"/fleets/{quote(fleet)}", unless=known and known.version)
    if known is None or answer.status_code != 204:
        known = _latest[fleet] = FleetSnapshot.model_validate_json(answer.content)
    return known


def as_number(text: str) -> str:
    """SQL for a variable's text as a number; null for a stray, and for what is too large to be measured."""
    return f"CASE WHEN abs(try_cast({text} AS DOUBLE)) < 1e30 THEN try_cast({text} AS DOUBLE) END"


class FleetData:
    """SQL tables over a snapshot, for all its trains or for some."""

    def __init__(self, fleet: FleetSnapshot, trains: Collection[str] | None = None) -> None:
        self.fleet, self._trains = fleet, trains
        self.cursor = duck.cursor()
        self._chosen = "true"
        if trains is not None:
            self.cursor.register("chosen_trains", pa.table({"train": pa.array(list(trains), pa.string())}))
            self._chosen = "train IN (SELECT train FROM chosen_trains)"

    def table(self, sql: str, *parameters: object) -> pa.Table:
        return self.cursor.sql(sql, params=parameters or None).to_arrow_table().combine_chunks()

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self.cursor.execute(sql, parameters).fetchall()

    def has(self, kind: Kind) -> bool:
        return bool(self.fleet.holdings[kind].parts_with(None if kind == "codes" else self._trains))

    def _rows(self, kind: Kind, since: date | None = None) -> str:
        """`since` spares the files that end earlier."""
        trains, chosen = (None, "true") if kind == "codes" else (self._trains, self._chosen)
        parts = self.fleet.holdings[kind].parts_with(trains)
        late = [part for part in parts if not (since and part.last_day and part.last_day < since)]
        files = store.paths([part.records for part in late or parts[:1]])
        return f"{duck.parquet(files)} WHERE current AND {chosen}"

    def readings(self, variables: Collection[str], since: date | None = None) -> str:
        """Telemetry with each variable's text under its key. One time may take several rows."""
        rows = f"(SELECT * FROM {self._rows('telemetry', since)})"
        stored = set(self.cursor.sql(f"FROM {rows}").columns)
        cells = "".join(
            f", CASE WHEN variable = '{key}' THEN coalesce(value_plain, value_to, value_from) WHEN variable "
            f"IS NULL THEN {f'{key}_plain' if f'{key}_plain' in stored else 'NULL'} END AS {key}"
            for key in variables
        )
        return f"(SELECT train, time, time_day, time_is_date {cells} FROM {rows})"

    def records(self, kind: Kind) -> str:
        """The merged records, if `has(kind)`. A time comes as `NAME` (UTC), `NAME_day` and `NAME_is_date`."""
        return f"(SELECT * FROM {self._rows(kind)} AND variable IS NULL)"

    def long_form(self, kind: Kind) -> str:
        """The values that came in long form, each with its record's key and `n`."""
        return f"(SELECT * FROM {self._rows(kind)} AND variable IS NOT NULL)"

    def values(self, kind: Kind, variable: str) -> str:
        """The records with one variable's text as `value_from`, `value_to` and `value_plain`."""
        rows = f"(SELECT * FROM {self._rows(kind)})"
        stored = set(self.cursor.sql(f"FROM {rows}").columns)
        cells = [f"{variable}_{slot}" if f"{variable}_{slot}" in stored else "NULL" for slot in SLOTS]
        merged = ", ".join(
            f"coalesce(value_{slot}, {cell}) AS value_{slot}" for slot, cell in zip(SLOTS, cells, strict=True)
        )
        return f"""(SELECT * FROM (SELECT * REPLACE ({merged}) FROM {rows} WHERE variable IS NULL OR
            variable = '{variable}')
            WHERE coalesce(value_from, value_to, value_plain) IS NOT NULL)"""

    def rollup(self, kind: Kind, rollup: Rollup) -> str:
        """A daily roll-up. An event can reach into another part's days, so a day may have several rows.

        Of codes and states, `micros` is split at midnight and so betrays that an event will end later;
        `ended` and `ended_micros` count an event on the day of its end.
        """
        parts = self.fleet.holdings[kind].parts_with(self._trains)
        if files := store.paths([part.rollups[rollup] for part in parts if rollup in part.rollups]):
            return f"(SELECT * FROM {duck.parquet(files)} WHERE {self._chosen})"
        return f"(SELECT '' AS train, NULL::DATE AS day, {_EMPTY[rollup]} WHERE false)"

    def numbers(self, kind: Kind) -> str:
        """Per train, day and numeric variable: count, mean, min, max and variance."""
        return f"""(SELECT train, day, variable, sum(count)::BIGINT AS count, any_value(whole) AS mean,
            min(min) AS min,
                max(max) AS max, sum(count * (variance + (mean - whole) ** 2)) / sum(count) AS variance
            FROM (SELECT *, sum(count * mean) OVER one / sum(count) OVER one AS whole
                  FROM {self.rollup(kind, "numbers")} WINDOW one AS (PARTITION BY train, day, variable))
            GROUP BY ALL)"""

    def days(self) -> str:
        """Per train and day: events, readings, uptime_hours, distance_km (null if unknown) and available_at.

        `active_hours` runs from the day's first record to its last, and is the uptime unless a code gives
        that.
        """
        plausible = f"BETWEEN 0 AND {MOST_KM_A_DAY}"
        uptime, switched_on = "active_hours", ""
        if code := self.fleet.settings.uptime_code:
            uptime = "coalesce(hours_on, 0)"
            switched_on = f"""LEFT JOIN (SELECT train, day, sum(micros) / 3.6e9 AS hours_on FROM
                {self.rollup("logs", "codes")}
                WHERE value = {duck.literal(code)} GROUP BY ALL) USING (train, day)"""
        return f"""(SELECT train, day, events, readings, active_hours, {uptime} AS uptime_hours, available_at,
                CASE WHEN lag(day) OVER before = day - 1 AND odometer - lag(odometer) OVER before {plausible}
                     THEN odometer - lag(odometer) OVER before
                     WHEN odometer_read_twice AND odometer - odometer_first {plausible} THEN odometer -
                         odometer_first
                END AS distance_km
            FROM (SELECT train, day, sum(records * is_log::INT)::BIGINT AS events,
                    sum(records * (NOT is_log)::INT)::BIGINT AS readings,
                    epoch(max(last_moment) - min(first_moment)) / 3600 AS active_hours,
                    arg_min(odometer_first, odometer_first_at) AS odometer_first,
                    arg_max(odometer_last, odometer_last_at) AS odometer,
                    max(odometer_last_at) > min(odometer_first_at) AS odometer_read_twice,
                    max(available_at) AS available_at
                  FROM (SELECT *, true AS is_log FROM {self.rollup("logs", "days")}
                        UNION ALL BY NAME SELECT *, false AS is_log FROM {self.rollup("telemetry", "days")})
                  GROUP BY ALL) {switched_on}
            WINDOW before AS (PARTITION BY train ORDER BY day))"""
