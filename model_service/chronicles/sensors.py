"""Sensor values as events: a variable's daily mean enters a low or a high bin."""

import re
from collections.abc import Sequence

import pyarrow as pa

from infra.fleet_data import FleetData
from infra.messages.fleet import ODOMETER, variable_key

MOST_VARIABLES = 200
_EDGES = {0.02: "<", 0.1: "<", 0.9: ">", 0.98: ">"}
_BIN = re.compile(r"daily (.+?) ?([<>]) ?(-?[0-9]*\.?[0-9]+(?:e[+-]?[0-9]+)?)")


def _means(data: FleetData) -> str:
    """Of the whole days in the registered `valid_days`. A sensor hides its namesake in the logs."""
    sensors = list(data.fleet.holdings["telemetry"].variables) or [""]
    return f"""(SELECT train, day, variable, round(mean, 9) AS mean
        FROM (FROM {data.numbers("telemetry")}
              UNION ALL BY NAME FROM {data.numbers("logs")} WHERE variable NOT IN {sensors})
        JOIN valid_days USING (train, day) WHERE day < last_recorded)"""


def bins(data: FleetData, before: int) -> list[str]:
    """Candidates from the days before that one. Screening keeps those that are informative."""
    held = data.fleet.holdings
    names = {key: one.name for kind in ("logs", "telemetry") for key, one in held[kind].variables.items()}
    found = data.rows(
        f"""SELECT variable, quantile_disc(mean, {list(_EDGES)}) FROM {_means(data)}
        WHERE day < DATE '1970-01-01' + ?::INT AND variable <> ?
        GROUP BY ALL ORDER BY count(*) DESC, variable LIMIT {MOST_VARIABLES}""",
        before,
        variable_key(ODOMETER),
    )
    named = (
        f"daily {names[key]} {side} {edge:.5g}"
        for key, edges in found
        for side, edge in zip(_EDGES.values(), edges, strict=True)
    )
    return list(dict.fromkeys(named))


def known_bin(data: FleetData, name: str) -> bool:
    held, parts = data.fleet.holdings, _BIN.fullmatch(name)
    return bool(parts and variable_key(parts[1]) in held["logs"].variables | held["telemetry"].variables)


def entries(data: FleetData, items: Sequence[str]) -> str | None:
    """Train, day and item of each entry into one of the bins among these items."""
    wanted = [
        {"item": at, "variable": variable_key(parts[1]), "low": parts[2] == "<", "edge": float(parts[3])}
        for at, name in enumerate(items)
        if (parts := _BIN.fullmatch(name))
    ]
    if not wanted:
        return None
    data.cursor.register("bins", pa.Table.from_pylist(wanted))
    return f"""(SELECT train, day, item
        FROM (SELECT *, lag(mean) OVER (PARTITION BY train, variable ORDER BY day) AS before
              FROM {_means(data)} WHERE variable IN (SELECT variable FROM bins)) JOIN bins USING (variable)
        WHERE CASE WHEN low THEN mean < edge AND before >= edge ELSE mean > edge AND before <= edge END)"""
