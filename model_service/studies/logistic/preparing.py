"""Checking that a fleet can be studied, and writing its hourly state once for all cells."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from infra.api.studies import LogisticStudy
from infra.clock import day_number, day_of
from infra.errors import Problem
from infra.jobs.run import Progress
from model_service.chronicles.loading import dated_by_day
from model_service.studies.logistic.folds import even_cuts
from model_service.studies.logistic.grid import Grid
from model_service.studies.logistic.judging import FAILURES, STATE
from model_service.studies.logistic.loading import Events, Loader
from model_service.studies.logistic.sampling import before, sample
from model_service.studies.logistic.state import WEEKDAYS, Columns, State
from model_service.studies.plan import Plan
from model_service.upstream import Upstream

MOST_CELLS = 400
MOST_HOURS = 150_000
"""Of the healthy hours with codes or work, and again of those with telemetry alone."""
FEWEST_FAILURES = 10


def prepare(upstream: Upstream, request: LogisticStudy, scratch: Path, progress: Progress) -> Plan:
    progress(0, "Reading the ground truth")
    cases = upstream.cases()
    if dated_by_day(cases):
        raise Problem(
            "Most failures have only a date, and this study needs their hour. The prediction study works "
            "by days."
        )
    grid = Grid(upstream, cases)
    cuts = _cuts(request, grid)
    if (count := len(grid.failures[None])) < FEWEST_FAILURES:
        raise Problem(
            f"The study needs {FEWEST_FAILURES} failures with a time, on days that the records cover, and "
            f"there are {count}."
        )
    components = [None, *sorted(filter(None, grid.failures) if request.by_component else ())]
    if (count := len(components) * len(request.horizon_hours)) > MOST_CELLS:
        raise Problem(
            f"These horizons and components make {count:,} cells, and a study may have {MOST_CELLS}. Ask for "
            "fewer horizons, or narrow the failure type."
        )

    state, notes = _state(upstream, request, grid, cases, progress)
    if request.by_component and len(components) == 1:
        notes.append("No failure names its component, so there are no results by component.")
    state.save(scratch / STATE)
    np.savez(scratch / FAILURES, *(grid.failures[component] for component in components))
    cells = [
        {"horizon": horizon, "component": component, "failures": f"arr_{at}", "cuts": cuts}
        for at, component in enumerate(components)
        for horizon in request.horizon_hours
    ]
    days = ", ".join(str(day_of(grid.days[at])) for at in np.searchsorted(grid.day_starts, cuts))
    notes = [f"The folds' test periods begin on {days}.", *grid.notes, *notes]
    return Plan({name: scratch / name for name in (STATE, FAILURES)}, cells, "roc_auc", notes)


def _cuts(request: LogisticStudy, grid: Grid) -> list[int]:
    """Each fold's first test hour."""
    if request.fold_days:
        days = sorted({day_number(day) - grid.days.start for day in request.fold_days})
        if days[0] < 1 or days[-1] >= len(grid.days):
            raise Problem(
                f"`fold_days` must lie after {day_of(grid.days[0])} and not after {day_of(grid.days[-1])}, "
                "the first and last days that the records and the ground truth cover."
            )
    else:
        days = even_cuts(len(grid.days), request.folds)
    for what, count in (("trains with logs or telemetry", len(grid.trains)), ("days", len(grid.days))):
        if count <= len(days):
            raise Problem(f"The folds need at least {len(days) + 1} {what}, and the fleet has {count}.")
    return [int(grid.day_starts[day]) for day in days]


def _state(
    upstream: Upstream, request: LogisticStudy, grid: Grid, cases: pa.Table, progress: Progress
) -> tuple[State, list[str]]:
    progress(0.1, "Choosing the features")
    loader, asked = Loader(upstream, grid), request.features
    attributes = loader.attributes(request.attributes) if "attributes" in asked else None
    weekdays = Columns(list(WEEKDAYS), sparse.eye_array(7, format="csr"), np.empty((7, 0)))
    hourly = {
        "errors": loader.errors() if "errors" in asked else None,
        "maintenance": loader.maintenance(cases) if "maintenance" in asked else None,
        "telemetry": loader.telemetry() if "telemetry" in asked else None,
    }
    found = {**hourly, "attributes": attributes, "weekday": weekdays}
    lacking = [group for group in asked if found[group] is None]
    if len(lacking) == len(asked):
        raise Problem(f"The fleet has no records for the features asked for: {', '.join(asked)}.")
    notes = [f"The fleet has no records for the features `{group}`." for group in lacking] + loader.notes

    sources = {group: source for group, source in hourly.items() if source}
    eventful, measured = np.zeros_like(grid.present), np.zeros_like(grid.present)
    for group, source in sources.items():
        progress(0.3, f"Finding the hours with {group}")
        source.mark(eventful if isinstance(source, Events) else measured)
    failing = before(grid.failures[None], request.horizon_hours, grid.length)
    chosen = sample(grid.present, failing, [eventful, measured], most=MOST_HOURS, seed=request.seed)
    notes += [
        f"A random {MOST_HOURS:,} of the {size:,} healthy hours with {what} stand for them all, so the "
        "figures are estimates. Every failing hour is used."
        for what, size in zip(("codes or work", "telemetry alone"), chosen.sizes, strict=True)
        if size > MOST_HOURS
    ]

    parts = [Columns.none(len(chosen.keys))]
    for group, source in sources.items():
        progress(0.6, f"Reading the {group}")
        parts.append(source.columns(chosen.keys))
    state = State(
        known=grid.known,
        quiet=chosen.quiet,
        weekday=grid.weekday,
        keys=chosen.keys,
        stands_for=chosen.stands_for,
        of_keys=Columns.joined(*parts),
        of_trains=attributes or Columns.none(len(grid.trains)),
        of_weekdays=weekdays if "weekday" in asked else Columns.none(7),
    )
    return state, notes
