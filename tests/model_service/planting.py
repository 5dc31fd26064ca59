"""A simulated fleet without precursors, into whose log a chronicle can be planted."""

import csv
from datetime import UTC, date, datetime, timedelta

import numpy as np

from railcast.simulation import Scenario, simulate

CODES = ("PA", "PB", "PC")
HOURS = ((2, 6), (10, 30), (48, 96))
"""From each event to the next, and from the last to the failure."""


def load_planted(fleet, folder, *, seed, share=0.5, timed=True, **sizes):
    """The planted codes also occur by themselves, about twice a month on each train."""
    scenario = Scenario(seed=seed, precursors=False, single_log=True, telemetry=None, **sizes)
    files, rng = simulate(scenario, folder), np.random.default_rng(seed)
    with files.truth_cases.open() as lines:
        cases = list(csv.DictReader(lines))
    failures, events = [], []
    start = datetime.combine(scenario.first_day, datetime.min.time(), UTC)
    for case in (one for one in cases if one["kind"] == "failure"):
        # On its own day a simulated failure shows malfunction codes, which would be a chronicle too.
        day = (date.fromisoformat(case["day"]) - scenario.first_day).days
        time = start + timedelta(days=(day + 60) % scenario.days, seconds=int(rng.integers(7200, 75600)))
        failures.append({"train": case["train"], "time": time if timed else time.date()})
        if rng.random() < share:
            for code, hours in zip(CODES[::-1], HOURS[::-1], strict=True):
                time -= timedelta(seconds=int(rng.uniform(*hours) * 3600))
                events.append({"train": case["train"], "code": code, "start": time})
    events += [
        {"train": train, "code": code, "start": start + timedelta(seconds=int(second))}
        for train in sorted({case["train"] for case in cases})
        for code in CODES
        for second in rng.integers(0, (scenario.days - 1) * 86400, scenario.days // 15)
    ]
    fleet.put(timezone=files.timezone)
    fleet.upload("logs", files.logs)
    fleet.upload("logs", events)
    fleet.upload("failures", failures, covers_from=scenario.first_day, covers_to=scenario.last_day)
    fleet.put_failure_type("any")


def rank_of_planted(chronicles):
    """Its place from 0, if it is listed with intervals that hold the planted ones."""
    for rank, one in enumerate(chronicles):
        steps = [gap for gap in one.constraints if gap.second == gap.first + 1]
        if one.events == [[code] for code in CODES] and all(
            gap.min_hours <= least and most <= gap.max_hours
            for gap, (least, most) in zip(steps, HOURS, strict=True)
        ):
            return rank
    return None
