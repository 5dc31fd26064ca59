"""Running variants of a monitor over the stored history, and counting as the paper does."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from infra.api.monitors import Backtest, BacktestRow
from infra.clock import HOUR, Integers, Zone, day_number, zone
from infra.fleet_data import snapshot
from infra.jobs.run import Run, handles
from infra.messages.fleet import FleetSnapshot
from model_service.monitors.episodes import episodes_of
from model_service.monitors.jobs import BACKTEST, Backtesting
from model_service.monitors.methods import Auto
from model_service.monitors.streams import streams_of, trains_read, watch
from model_service.upstream import Upstream


@dataclass
class History:
    """What a monitor said of one train."""

    judged_days: list[int] = field(default_factory=list)
    reports: list[int] = field(default_factory=list)
    """The time of each."""


@dataclass
class Tally:
    failures: int = 0
    lead_hours: list[float] = field(default_factory=list)
    false_positive_days: int = 0

    def add(
        self,
        history: History,
        cases: list[dict[str, Any]],
        known: tuple[int, int],
        lead_days: int,
        clock: Zone,
    ) -> None:
        reports = np.sort(np.array(history.reports, np.int64))
        days, judged = clock.days(reports), np.array(history.judged_days)
        unexplained: Integers = np.unique(days[(days >= known[0]) & (days <= known[1] - lead_days)])
        repaired = -np.inf
        for case in sorted(cases, key=lambda one: one["day"]):
            if case["kind"] == "unnecessary_layover":
                continue
            # Where the truth is unclear, a report is neither right nor wrong.
            first = case["day"] - lead_days
            unexplained = unexplained[(unexplained < first) | (unexplained > case["last_day"])]
            first, repaired = max(first, repaired + 1), max(repaired, case["last_day"])
            if case["kind"] == "failure" and ((judged >= first) & (judged < case["day"])).any():
                self.failures += 1
                if len(warnings := reports[(days >= first) & (days < case["day"])]):
                    self.lead_hours.append((clock.midnights(np.array(case["day"])) - warnings[0]) / HOUR)
        self.false_positive_days += len(unexplained)


@handles(BACKTEST)
def backtest(run: Run, asked: Backtesting) -> None:
    fleet, request = snapshot(run.fleet), asked.request
    cases, covered = defaultdict(list), None
    if request.failure_type:
        truth = Upstream.as_it_is(fleet, request.failure_type)
        covered = truth.outline().covered
        for case in truth.cases().to_pylist():
            cases[case["train"]].append(case)
    rows, clock = [], zone(fleet.settings.timezone)
    for done in range(len(asked.cells)):
        row, histories = _run_cell(run, fleet, asked, done)
        if covered:
            tally, known = Tally(), (day_number(covered[0]), day_number(covered[1]))
            for train, history in histories.items():
                tally.add(history, cases[train], known, request.lead_days, clock)
            row.failures, row.failures_caught = tally.failures, len(tally.lead_hours)
            row.false_positive_days = tally.false_positive_days
            if tally.lead_hours:
                row.median_lead_hours = round(float(np.median(tally.lead_hours)), 1)
                row.median_lead_shifts = round(row.median_lead_hours / request.shift_hours, 1)
        rows.append(row)
    with run.finish(Backtest(rows=rows, failures_known=covered)):
        pass


def _run_cell(
    run: Run, fleet: FleetSnapshot, asked: Backtesting, at: int
) -> tuple[BacktestRow, dict[str, History]]:
    definition, clock = asked.definition.but(asked.cells[at]), zone(fleet.settings.timezone)
    trains = dict.fromkeys(asked.request.trains or trains_read(fleet, definition))
    streams = [stream for train in trains for stream in streams_of(train, asked.resets.get(train, []))]
    row = BacktestRow(changes=asked.cells[at], trains=0, outliers=0, alerts=0, days_with_alerts=0)
    histories = defaultdict[str, History](History)
    for done, (stream, course, outliers) in enumerate(watch(fleet, definition, streams)):
        run.progress((at + done / len(streams)) / len(asked.cells), f"cell {at + 1} of {len(asked.cells)}")
        if course.learned and course.any_judged:
            episodes = episodes_of(
                outliers, definition.quiet, count=sum(course.counts), last_time=course.last_time
            )
            row.outliers, row.alerts = row.outliers + len(outliers), row.alerts + len(episodes)
            method, history = course.learned.method, histories[stream.train]
            first, last = map(clock.day, method.reference) if isinstance(method, Auto) else (0, 0)
            history.judged_days += [day for day in course.days if not first <= day < last]
            # A day's first report is all that the counting needs.
            reports = np.sort(episodes.outliers["reported"])
            history.reports += reports[np.unique(clock.days(reports), return_index=True)[1]].tolist()
    row.trains = len(histories)
    row.days_with_alerts = sum(len(set(map(clock.day, one.reports))) for one in histories.values())
    return row, histories
