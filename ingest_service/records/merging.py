"""Which rows are the same record, and the record that they make together.

A part's file holds both: the rows `as_read` from every upload, and the `current` records. A row that is
alone in its key, as nearly all are, is both at once, and so is the last of several equal ones. Rows in long
form keep their `variable` and its `value_*` cells; a variable that comes as a column has the cells
`KEY_from`, `KEY_to` and `KEY_plain`.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from infra.api.fleets import VariableKind
from infra.duck import Cursor
from infra.messages.fleet import SLOTS
from infra.tables.cells import Flags, flags
from ingest_service.kinds import RecordKind
from ingest_service.records.echoes import echoes

_LONG = [f"value_{slot}" for slot in SLOTS]
_BOOKKEEPING = {
    "upload": pa.int32(),
    "file": pa.int32(),
    "row_line": pa.int64(),
    "n": pa.int32(),
    "train_as_read": pa.string(),
    # 1 for a reading from the hour that the clocks skipped, which lands on a time that another may have.
    "skipped": pa.int32(),
    "available_at": pa.timestamp("us"),
    "variable": pa.string(),
    **dict.fromkeys(_LONG, pa.string()),
}
_RANK = "(upload::HUGEINT << 64) + (file::HUGEINT << 40) + row_line"


@dataclass
class Counts:
    """What the rows of a new upload did. Those that it does not count here are duplicates."""

    stored: int = 0
    updated: int = 0
    overridden: int = 0
    """Rows that a later line of the same file contradicts."""

    def add(self, other: "Counts") -> None:
        self.stored += other.stored
        self.updated += other.updated
        self.overridden += other.overridden


def variable_columns(names: list[str]) -> list[str]:
    return sorted(name for name in names if re.fullmatch(r"v[0-9a-f]{12}_[a-z]+", name))


def united(kind: RecordKind, pieces: list[pa.Table]) -> pa.Table:
    """Rows of several uploads as one table, with every column that a part has."""
    template = pa.schema(kind.stored | _BOOKKEEPING).empty_table()
    return pa.concat_tables([template, *pieces], promote_options="default").combine_chunks()


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


class Merger:
    def __init__(
        self, cursor: Cursor, kind: RecordKind, kinds: dict[str, VariableKind], *, keep_repeats: bool
    ) -> None:
        self._cursor, self._kind, self._kinds, self._keep_repeats = cursor, kind, kinds, keep_repeats
        self._has_ids = "id" in kind.stored

    def merged(self, rows: pa.Table) -> tuple[pa.Table, Counts]:
        """A part's content from its rows as read. Those of a new upload have no `n` yet."""
        self._cells = [*self._kind.stored, *variable_columns(rows.column_names)]
        settled, contested, stored = self._split(rows)
        pieces, counts = [settled], Counts(stored)
        if contested and not self._keep_repeats and (repeats := self._repeats(contested)).any():
            # Most rivals are a row and its plain repeat, which leave nothing to merge.
            settled, contested, stored = self._split(contested.filter(~repeats))
            pieces.append(settled)
            counts.stored += stored
        if contested:
            self._cursor.register("contested", contested)
            self._number()
            counts.add(self._count())
            as_read = self._table("SELECT * EXCLUDE (key, is_new, nth) REPLACE (nth AS n) FROM numbered")
            pieces += [_marked(as_read, True, False), _marked(self._table(self._current()), False, True)]
        return pa.concat_tables(pieces, promote_options="default"), counts

    def _table(self, sql: str) -> pa.Table:
        return self._cursor.sql(sql).to_arrow_table()

    def _key(self) -> str:
        named = f"row({_quoted(list(self._kind.key))})"
        if not self._has_ids:
            return named
        line = '"line"' if "line" in self._kind.stored else "NULL"
        return f"CASE WHEN id IS NULL THEN to_json({named}) ELSE to_json(['id', id, {line}]) END::VARCHAR"

    def _hashes(self, rows: pa.Table, of: str) -> tuple[NDArray[np.uint64], Flags]:
        """Each row's hash, and whether another has it too. A chance collision only costs time."""
        self._cursor.register("hashed", rows)
        hashes = self._table(f"SELECT hash({of}) AS hash FROM hashed")["hash"].to_numpy()
        ordered = np.sort(hashes)
        return hashes, flags(pc.is_in(pa.array(hashes), pa.array(ordered[1:][ordered[1:] == ordered[:-1]])))

    def _split(self, rows: pa.Table) -> tuple[pa.Table, pa.Table, int]:
        """The rows that need no merging, the rest, and how many new records the former make."""
        hashes, shared = self._hashes(rows.select(list(self._kind.stored)), self._key())
        plain, current = flags(rows["variable"].is_null()).copy(), np.ones(len(rows), np.bool_)
        new = flags(rows["n"].is_null()).copy()
        if (shared & plain).any():
            compared = [*self._cells, "available_at", "train_as_read"]
            plain[shared], current[shared] = echoes(rows.filter(shared), hashes[shared], compared)
            new[shared] &= ~flags(pc.is_in(pa.array(hashes[shared]), pa.array(hashes[shared & ~new])))
        numbers = pc.coalesce(rows["n"], rows["skipped"]).fill_null(0)
        settled = _marked(rows.set_column(rows.column_names.index("n"), "n", numbers), True, current)
        stored = int(np.count_nonzero(plain & current & new))
        return settled if plain.all() else settled.filter(plain), rows.filter(~plain), stored

    def _repeats(self, rows: pa.Table) -> Flags:
        """Of a new file's rows that are equal in every column, all but the first."""
        equal = ["upload", "file", *self._cells, "variable", *_LONG, "train_as_read", "skipped"]
        repeats = self._hashes(rows.select(equal), _quoted(equal))[1] & flags(rows["n"].is_null())
        suspects = rows.append_column("at", [np.arange(len(rows))]).filter(repeats).sort_by("row_line")
        firsts = suspects.group_by(equal, use_threads=False).aggregate([("at", "first")])
        repeats[firsts["at_first"].to_numpy()] = False
        return repeats

    def _number(self) -> None:
        """Number a new file's rows that share a key: the n-th here is the n-th of another file."""
        each_counts = (
            "true"
            if self._kind.name == "logs" or self._keep_repeats
            else "id IS NOT NULL"
            if self._has_ids
            else "false"
        )
        nth = "row_number() OVER (PARTITION BY upload, file, key, variable, train_as_read ORDER BY row_line)"
        self._cursor.execute(f"""CREATE OR REPLACE TEMP TABLE numbered AS SELECT * REPLACE (nth AS n) FROM (
            SELECT *, n IS NULL AS is_new, coalesce(n, if({each_counts}, {nth} - 1, skipped), 0)::INT AS nth
            FROM (SELECT *, {self._key()} AS key FROM contested))""")
        if self._kind.name == "logs" and self._cursor.execute("FROM numbered WHERE n > 0 LIMIT 1").fetchall():
            self._align()

    def _align(self) -> None:
        """A download may begin between two events of one key, or list them in another order.

        So an event that equals one of the fullest file's takes that one's number, and its neighbours follow.
        """
        self._cursor.execute(f"""UPDATE numbered SET n = numbered.nth + moves.shift FROM (
            WITH events AS (SELECT rowid AS "at", key, upload, file, nth, row({_quoted(self._cells)})
                AS cells,
                    (count(*) OVER (PARTITION BY key, upload, file), upload, file) AS fullness
                    FROM numbered WHERE variable IS NULL),
                fullest AS (FROM events QUALIFY fullness = max(fullness) OVER (PARTITION BY key)),
                equal AS (SELECT one."at", arg_min(other.nth - one.nth, abs(other.nth - one.nth)) AS own
                    FROM events one JOIN fullest other ON one.key = other.key
                        AND one.cells IS NOT DISTINCT FROM other.cells GROUP BY ALL)
            SELECT "at", coalesce(own, if(min(own) OVER file_ = max(own) OVER file_, min(own) OVER
                file_, 0)) AS shift
            FROM events LEFT JOIN equal USING ("at") WINDOW file_ AS (PARTITION BY key, upload, file)
            ) AS moves WHERE numbered.rowid = moves."at" AND moves.shift <> 0""")

    def _standing(self, which: str) -> str:
        """The rows that count. A value in long form fills its variable's column where the part has one."""
        moved = variable_columns(self._cells)
        filled = [
            f"coalesce({name}, CASE WHEN variable = '{name[:13]}' THEN value{name[13:]} END) AS {name}"
            for name in moved
        ]
        emptied = [
            f"CASE WHEN NOT list_contains({moved}::VARCHAR[], variable || '_{slot}') THEN "
            f"value_{slot} END AS value_{slot}"
            for slot in SLOTS
        ]
        replaced = f"REPLACE ({', '.join(filled + emptied)})" if self._kind.long_form else ""
        # Of rows with an id, the latest file's replace the earlier ones. Other rows add to each other.
        latest = "QUALIFY id IS NULL OR rank() OVER (PARTITION BY key ORDER BY upload DESC, file DESC) = 1"
        return (
            f"(SELECT * {replaced}, {_RANK} AS rank FROM numbered WHERE {which} "
            f"{latest if self._has_ids else ''})"
        )

    def _folded(self, which: str, cells: list[str], *, by_variable: bool) -> str:
        """Each cell from the latest row that has it, so that a record gains and never loses."""
        latest = ", ".join(f'arg_max("{name}", rank) AS "{name}"' for name in cells)
        arrived = "CASE WHEN count(available_at) = count(*) THEN min(available_at) END AS available_at"
        return f"""(SELECT key, n, {"variable," if by_variable else ""} {latest}, {arrived},
            max(upload) AS upload,
            count(*) AS rows FROM {self._standing(which)} GROUP BY ALL)"""

    def _current(self) -> str:
        records = self._folded("true", self._cells, by_variable=False)
        if not self._kind.long_form:
            return f"SELECT * EXCLUDE (key, rows) FROM {records}"
        named = ", ".join(f'records."{name}"' for name in self._kind.stored)
        return f"""WITH records AS MATERIALIZED {records}
            SELECT * EXCLUDE (key, rows) FROM records UNION ALL BY NAME
            SELECT {named}, n, variable, {_quoted(_LONG)}
            FROM {self._folded("variable IS NOT NULL", _LONG, by_variable=True)} JOIN records USING (key, n)
            WHERE coalesce({_quoted(_LONG)}) IS NOT NULL"""

    def _differs(self, name: str, old: str) -> str:
        differs = f'new."{name}" IS DISTINCT FROM {old}."{name}"'
        if name in _LONG or self._kinds.get(name[:13]) == "numeric":
            # 8.5 and 8.50 are one number, but 0010 and 10 are two states.
            numeric = [key for key, kind in self._kinds.items() if kind == "numeric"]
            is_number = f"new.variable IN (SELECT unnest({numeric}::VARCHAR[]))" if name in _LONG else "true"
            same = f'{is_number} AND try_cast(new."{name}" AS DOUBLE) = try_cast({old}."{name}" AS DOUBLE)'
            differs = f"{differs} AND NOT coalesce({same}, false)"
        replaces = " OR new.id IS NOT NULL" if self._has_ids else ""
        return f'({differs} AND (new."{name}" IS NOT NULL{replaces}))'

    def _count(self) -> Counts:
        [(overridden, old)] = self._cursor.execute("""SELECT count(*) FILTER (is_new)
            - count(DISTINCT (file, key, n, variable)) FILTER (is_new), count(*) FILTER (NOT is_new)
            FROM numbered""").fetchall()
        new = self._folded("is_new", self._cells + _LONG, by_variable=True)
        changed = [self._differs(name, "old") for name in self._cells] + [
            self._differs(name, "old_value") for name in _LONG
        ]
        compared = f"""
            SELECT count(*) FILTER (old.n IS NULL OR changed), count(*) FILTER (old.n IS NOT NULL AND changed)
            FROM (SELECT old, {" OR ".join(changed)} AS changed FROM {new} AS new
                LEFT JOIN {self._folded("NOT is_new", self._cells, by_variable=False)} AS old USING (key, n)
                LEFT JOIN {self._folded("NOT is_new", _LONG, by_variable=True)} AS old_value
                    ON (old_value.key, old_value.n, old_value.variable) = (new.key, new.n, new.variable))"""
        [(stored, updated)] = self._cursor.execute(
            compared if old else f"SELECT count(*), 0 FROM {new}"
        ).fetchall()
        return Counts(stored, updated, overridden)


def _marked(rows: pa.Table, as_read: bool, current: bool | Flags) -> pa.Table:
    rows = rows.append_column("as_read", pa.repeat(as_read, rows.num_rows))
    return rows.append_column("current", pa.array(np.broadcast_to(current, rows.num_rows)))
