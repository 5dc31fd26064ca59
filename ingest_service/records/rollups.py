"""A part's daily roll-ups. A value counts on the day on which it became known."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.api.fleets import VariableKind
from infra.clock import Zone
from infra.duck import Cursor
from infra.messages.fleet import ODOMETER, SLOTS, Rollup, variable_key
from ingest_service.kinds import RecordKind
from ingest_service.records.merging import variable_columns
from ingest_service.uploads.variables import FALSE, TRUE

_AT_START = "start", "start_day"
_AT_END = 'coalesce("end", start)', "coalesce(end_day, start_day)"


def rollups(
    cursor: Cursor, kind: RecordKind, content: pa.Table, kinds: dict[str, VariableKind], zone: Zone
) -> Iterator[tuple[Rollup, pa.Table]]:
    if kind.name == "telemetry":
        content = content.rename_columns({"time": "start", "time_day": "start_day"})
        for name, cells in (("end", pa.timestamp("us")), ("end_day", pa.date32())):
            content = content.append_column(name, pa.nulls(content.num_rows, cells))
    cursor.register("content", content)
    cursor.register("midnights", _midnights(content, zone))
    values = _values(content, kinds)
    queries: dict[Rollup, str] = {"days": _days(None)}
    if kind.name == "logs":
        events = (
            'SELECT train, code AS value, start_day AS day, true AS lasts, start, "end", start_day, end_day'
        )
        queries["codes"] = _occurrences(f"{events} FROM content WHERE current AND variable IS NULL", "value")
    if values["state"]:
        queries["states"] = _occurrences(" UNION ALL ".join(values["state"]), "variable, value")
    if values["numeric"]:
        numbers = f"""SELECT train, variable, moment, day, try_cast(value AS DOUBLE) AS number
            FROM ({" UNION ALL ".join(values["numeric"])}) WHERE abs(number) < 1e30"""
        queries["numbers"] = f"""SELECT train, day, variable, count(*)::INT AS count, avg(number) AS mean,
            var_pop(number) AS variance, min(number) AS min, max(number) AS max FROM ({numbers}) GROUP
                BY ALL"""
        queries["days"] = _days(f"FROM ({numbers}) WHERE variable = '{variable_key(ODOMETER)}'")
    for name, sql in queries.items():
        if (table := cursor.sql(sql).to_arrow_table()).num_rows:
            yield name, table


def _midnights(content: pa.Table, zone: Zone) -> pa.Table:
    first = pc.min(content["start_day"].cast(pa.int32())).as_py()
    days = np.arange(first, (pc.max(content["end_day"].cast(pa.int32())).as_py() or first) + 1)
    begins, ends = (pa.array(zone.midnights(days + shift), pa.timestamp("us")) for shift in (0, 1))
    return pa.table({"day": pa.array(days.astype(np.int32), pa.date32()), "begins": begins, "ends": ends})


def _values(content: pa.Table, kinds: dict[str, VariableKind]) -> dict[str, list[str]]:
    """For numbers and for states, the queries that give each value with the moment at which it was known."""
    queries: dict[str, list[str]] = {"numeric": [], "state": []}
    columns = [
        name for name in variable_columns(content.column_names) if content[name].null_count < len(content)
    ]
    in_long_form = pc.unique(content["variable"].drop_null()).to_pylist()
    for kind in ("numeric", "boolean", "state"):
        sources = [
            (f"'{name[:13]}'", name[:13], name[14:], "true")
            for name in columns
            if kinds.get(name[:13]) == kind
        ]
        if keys := [key for key in in_long_form if kinds.get(key) == kind]:
            sources += [("variable", "value", slot, f"variable IN {keys}") for slot in SLOTS]
        for variable, prefix, slot, chosen in sources:
            value = f"{prefix}_{slot}"
            if kind == "boolean":
                value = f"""CASE WHEN lower({value}) IN {[*TRUE, "1"]} THEN 'true'
                    WHEN lower({value}) IN {[*FALSE, "0"]} THEN 'false' END"""
            # An event's duration goes to its state at the start, or else to the one that it has.
            earlier = [
                f"{prefix}_{one}" for one in {"from": [], "plain": ["from"], "to": ["from", "plain"]}[slot]
            ]
            lasts = (
                " AND ".join(f"{name} IS NULL" for name in earlier if name in content.column_names) or "true"
            )
            moment, day = _AT_START if slot == "from" else _AT_END
            queries["numeric" if kind == "numeric" else "state"].append(f"""
                SELECT train, {variable} AS variable, {value} AS value, {moment} AS moment, {day} AS day,
                    {lasts} AS lasts, start, "end", start_day, end_day
                FROM content WHERE current AND {chosen} AND {value} IS NOT NULL""")
    return queries


def _occurrences(marks: str, by: str) -> str:
    whole = 'epoch_us("end") - epoch_us(start)'
    return f"""SELECT train, day, {by}, sum(count)::INT AS count, sum(micros)::BIGINT AS micros,
            sum(ended)::INT AS ended, sum(ended_micros)::BIGINT AS ended_micros
        FROM (SELECT train, day, {by}, 1 AS count, if(lasts AND end_day = start_day, {whole}, 0) AS micros,
                if(lasts AND end_day = start_day, 1, 0) AS ended, micros AS ended_micros FROM ({marks})
            UNION ALL
            SELECT train, midnights.day, {by}, 0, epoch_us(least("end", ends)) -
                epoch_us(greatest(start, begins)),
                if(midnights.day = end_day, 1, 0), if(midnights.day = end_day, {whole}, 0)
            FROM (SELECT *, start_day + unnest(range(end_day - start_day + 1))::INT AS spanned
                  FROM ({marks}) WHERE lasts AND end_day > start_day) JOIN midnights ON midnights.day =
                      spanned)
        GROUP BY ALL"""


def _days(odometer: str | None) -> str:
    odometer = (
        odometer
        or "SELECT '' AS train, NULL::DATE AS day, NULL::TIMESTAMP AS moment, 0::DOUBLE AS number WHERE false"
    )
    records = "FROM content WHERE current AND variable IS NULL"
    return f"""SELECT * FROM (
            SELECT train, day, sum(records)::INT AS records, min(first) AS first_moment, max(last) AS
                last_moment,
                max(available_at) AS available_at
            FROM (SELECT train, start_day AS day, count(*) AS records, min(start) AS first,
                    max(if(end_day = start_day, "end", start)) AS last, max(available_at) AS available_at
                  {records} GROUP BY ALL
                  UNION ALL SELECT train, end_day, 0, "end", "end", NULL {records} AND end_day > start_day)
            GROUP BY ALL)
        LEFT JOIN (SELECT train, day, min(moment) AS odometer_first_at, min((moment, number))[2] AS
            odometer_first,
                max(moment) AS odometer_last_at, max((moment, number))[2] AS odometer_last
            FROM ({odometer}) GROUP BY ALL) USING (train, day)"""
