"""The grid of trains by hours, and what the ground truth says of each place in it."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from infra.clock import HOUR, Integers, day_number, day_of, zone
from infra.errors import Problem
from infra.fleet_data import FleetData
from model_service.studies.logistic.folds import in_natural_order
from model_service.studies.logistic.state import Flags
from model_service.upstream import Upstream

MOST_TRAIN_HOURS = 50_000_000


def _days(upstream: Upstream) -> pa.Table:
    """Each train's days with their status.

    The ground truth's days begin with a train's first record. Where silence is normal, the covered days in
    service before that are healthy ones, and to drop them would inflate the rate of false positives.
    """
    days, logs = upstream.days().select(["train", "day", "status"]), upstream.fleet.holdings["logs"].covered
    if not (upstream.silent_is_normal and logs):
        return days
    data = FleetData(upstream.fleet)
    data.cursor.register("days", days)
    out_of_service = (
        f"""ANTI JOIN {data.records("trains")} AS listed ON listed.train = silent.train
            AND (day < in_service_from_day OR day > in_service_to_day)"""
        if data.has("trains")
        else ""
    )
    return data.table(
        f"""WITH firsts AS (SELECT train, least(min(day), $2 + 1) AS first FROM days GROUP BY train),
            silent AS (SELECT train, $1 + unnest(range(first - $1))::INT AS day FROM firsts)
        FROM days UNION ALL SELECT train, day, 'ok' FROM silent {out_of_service}""",
        *logs,
    )


class Grid:
    """Over the days that both the records and the ground truth cover. Hours count from its first midnight."""

    def __init__(self, upstream: Upstream, cases: pa.Table) -> None:
        self.outline = outline = upstream.outline()
        days = _days(upstream)
        status = days["status"]
        recorded = pc.is_in(status, pa.array(["ok", "in_workshop"])).to_numpy()
        if not recorded.any():
            raise Problem("The fleet has no logs or telemetry of trains in service. Upload some first.")
        day = days["day"].cast(pa.int32()).to_numpy().astype(np.int64)
        covered = [day_number(one) for one in outline.covered] if outline.covered else [0, -1]
        first, last = max(int(day[recorded].min()), covered[0]), min(int(day.max()), covered[1])
        recorded = recorded & (day >= first) & (day <= last)
        if not recorded.any():
            raise Problem("The ground truth covers none of the days that have logs or telemetry.")

        self.trains = in_natural_order(pc.unique(days["train"].filter(recorded)).to_pylist())
        self.notes: list[str] = []
        if (earliest := last + 1 - MOST_TRAIN_HOURS // (24 * len(self.trains))) > first:
            first = earliest
            self.notes.append(
                f"A study holds {MOST_TRAIN_HOURS:,} hours of trains, so this one begins on {day_of(first)}."
            )
        self.days = range(first, last + 1)
        midnights = zone(upstream.fleet.settings.timezone).midnights(np.arange(first, last + 2))
        self.origin = int(midnights[0])
        self.day_starts: Integers = (midnights - self.origin) // HOUR
        """Each day's first hour, and the end of the last day."""
        self.length = int(self.day_starts[-1])
        self._day_of_hour = np.repeat(np.arange(len(self.days)), np.diff(self.day_starts))
        self.weekday: Integers = (self._day_of_hour + day_of(first).weekday()) % 7

        self.present = self._hours_of(days.filter(recorded))
        needs_own_logs = outline.covered_per_train and not upstream.silent_is_normal
        watched = recorded if needs_own_logs else pc.not_equal(status, "not_in_service")
        failed = pc.equal(cases["kind"], "failure")
        in_doubt = pc.or_(cases["pending"], pc.and_(failed, cases["time"].is_null()))
        self.known = self._hours_of(days.filter(watched)) & ~self._hours_of(cases.filter(in_doubt))
        self.failures = self._failures(cases.filter(pc.and_not(failed, in_doubt)))
        """Keys by component, and all of them under None."""

    def _numbers(self, table: pa.Table) -> Integers:
        found = pc.index_in(table["train"], pa.array(self.trains, pa.string()))
        return np.asarray(found.fill_null(-1).to_numpy(), np.int64)

    def _hours_of(self, table: pa.Table) -> Flags:
        """All hours of the table's trains and days."""
        train, day = self._numbers(table), table["day"].cast(pa.int32()).to_numpy() - self.days.start
        inside = (train >= 0) & (day >= 0) & (day < len(self.days))
        marked = np.zeros((len(self.trains), len(self.days)), np.bool_)
        marked[train[inside], day[inside]] = True
        return marked.take(self._day_of_hour, axis=1)

    def _failures(self, cases: pa.Table) -> dict[str | None, Integers]:
        keys: defaultdict[str | None, list[int]] = defaultdict(list, {None: []})
        for train, time, components in zip(
            self._numbers(cases), cases["time"].to_pylist(), cases["components"].to_pylist(), strict=True
        ):
            if train >= 0 and 0 <= (hour := (time - self.origin) // HOUR) < self.length:
                for component in (None, *components):
                    keys[component].append(train * self.length + hour)
        return {component: np.array(own, np.int64) for component, own in keys.items()}
