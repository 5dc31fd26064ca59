"""Which diagnostic codes fire on a train, and when."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from railcast.simulation import air_tank
from railcast.simulation.catalogue import (
    BATTERY_ON,
    CAB_ACTIVATED,
    CAB_SHUT_DOWN,
    TANK_REFILL,
    Catalogue,
    refills_per_day,
)
from railcast.simulation.clock import DAY, HOUR, MINUTE, Clock
from railcast.simulation.draws import Floats, Ints, between, chance, pick, spread
from railcast.simulation.history import History
from railcast.simulation.operation import Operation, wear
from railcast.simulation.scenario import Scenario

USUAL_SHIFT_HOURS = 13.4
WORKSHOP_NOISE = 2.0
FLARE_UPS_PER_CODE_AND_YEAR = 0.3
MALFUNCTION_SHOWN_IF_REAL = 0.8
MALFUNCTION_SHOWN_IF_FALSE = 0.3


@dataclass(frozen=True)
class Events:
    """In order of their starts."""

    code: Ints
    """Positions in the catalogue."""
    day: Ints
    """The day on which the event's shift began."""
    start: Ints
    end: Ints
    """Equal to `start` for an event without duration."""


def draw_events(
    rng: Generator,
    *,
    scenario: Scenario,
    clock: Clock,
    catalogue: Catalogue,
    history: History,
    operation: Operation,
) -> Events:
    day, code = np.nonzero(
        counts := rng.poisson(_expected_counts(rng, scenario, catalogue, history, operation))
    )
    day, code = np.repeat(day, counts[day, code]), np.repeat(code, counts[day, code])
    start = rng.integers(operation.switched_on[day] + MINUTE, operation.switched_off[day] - MINUTE)
    seconds = catalogue.seconds[code] * rng.lognormal(0, 1, len(code))
    refill = code == catalogue.position(TANK_REFILL)
    seconds[refill] = _refill_seconds(rng, operation, day[refill])
    by_chance = Events(code, day, start, start + np.ceil(np.minimum(seconds, 4 * DAY)).astype(np.int64))
    parts = [
        _shifts(catalogue, operation),
        _malfunctions(rng, clock, catalogue, history, operation),
        by_chance,
    ]
    return _merged(parts, clock, len(catalogue.codes), last_end=int(operation.switched_off[-1]))


def _expected_counts(
    rng: Generator, scenario: Scenario, catalogue: Catalogue, history: History, operation: Operation
) -> Floats:
    """By day and code."""
    days, codes = scenario.days, len(catalogue.codes)
    hours = (operation.switched_off - operation.switched_on) / HOUR
    activity = (operation.in_service | operation.shunting) * hours / USUAL_SHIFT_HOURS

    own_rates = catalogue.rates * spread(rng, 0.5, codes) * spread(rng, 0.15, 1)
    expected: Floats = np.outer(spread(rng, 0.3, days), own_rates)
    _add_flare_ups(rng, expected, catalogue)
    for case in history.cases:
        if precursor := case.precursor:
            for number, extra in zip(precursor.codes, precursor.extra_per_day, strict=True):
                expected[:, catalogue.position(number)] += extra * wear(case, precursor, days)
    air_loss = air_tank.loss(operation.air_use, operation.leak) / air_tank.USUAL_LOSS
    expected[:, catalogue.position(TANK_REFILL)] = refills_per_day(scenario) * air_loss
    expected *= activity[:, np.newaxis]

    testing = WORKSHOP_NOISE * scenario.events_per_day * spread(rng, 0.5, int(operation.in_workshop.sum()))
    expected[operation.in_workshop] += np.outer(testing, catalogue.workshop_shares)
    return expected


def _add_flare_ups(rng: Generator, expected: Floats, catalogue: Catalogue) -> None:
    """A loose contact or a bad stretch of line makes a code fire for days, and nothing comes of it.

    Without these, every rise of a warning code would be a sure sign of a failure.
    """
    days = len(expected)
    can_flare = np.flatnonzero(catalogue.rates > 0.015)
    for code in rng.choice(can_flare, rng.poisson(FLARE_UPS_PER_CODE_AND_YEAR * len(can_flare) * days / 365)):
        onset = between(rng, 0, days - 1)
        expected[onset : onset + between(rng, 2, 14), code] += rng.lognormal(-0.5, 0.6)


def _refill_seconds(rng: Generator, operation: Operation, day: Ints) -> Floats:
    leak = operation.leak[day]
    bar = air_tank.CUT_OUT_BAR - air_tank.lowest_bar(leak)
    return MINUTE * bar / air_tank.net_delivery(operation.air_use[day], leak) * spread(rng, 0.15, len(day))


def _shifts(catalogue: Catalogue, operation: Operation) -> Events:
    """The battery spans each shift, and the cab's two codes give the odometer at both of its ends."""
    day = np.flatnonzero(operation.powered)
    on, off = operation.switched_on[day], operation.switched_off[day]
    codes = [catalogue.position(number) for number in (BATTERY_ON, CAB_ACTIVATED, CAB_SHUT_DOWN)]
    return Events(
        code=np.repeat(codes, len(day)),
        day=np.tile(day, 3),
        start=np.concatenate([on, on + 20, off - 20]),
        end=np.concatenate([off, on + 20, off - 20]),
    )


def _malfunctions(
    rng: Generator, clock: Clock, catalogue: Catalogue, history: History, operation: Operation
) -> Events:
    """The codes behind the drivers' calls, each on the calendar day of its call."""
    rows = []
    for case in history.cases:
        shown = MALFUNCTION_SHOWN_IF_REAL if case.looks_real else MALFUNCTION_SHOWN_IF_FALSE
        for day in (call.day for call in case.calls if call.day < len(operation.km)):
            if not chance(rng, shown):
                continue
            code = catalogue.position(pick(rng, case.failure_type.malfunction_codes)[0])
            latest = int(min(operation.switched_off[day], clock.midnights[day + 1])) - MINUTE
            for _ in range(between(rng, 1, 3)):
                start = between(rng, int(operation.switched_on[day]) + MINUTE, latest)
                rows.append(
                    (code, day, start, start + int(np.ceil(catalogue.seconds[code] * rng.lognormal())))
                )
    return Events(*np.array(rows, dtype=np.int64).reshape(-1, 4).T)


def _merged(parts: list[Events], clock: Clock, codes: int, *, last_end: int) -> Events:
    code = np.concatenate([part.code for part in parts])
    day = np.concatenate([part.day for part in parts])
    start = np.concatenate([part.start for part in parts])
    # The last download has no next one, so nothing may still be running at it.
    end = np.minimum(np.concatenate([part.end for part in parts]), last_end)
    # Unique by the wall clock, since that is all a reader of the log can see.
    _, kept = np.unique(clock.wall_seconds(start) * codes + code, return_index=True)
    kept = kept[np.argsort(start[kept], kind="stable")]
    return Events(code[kept], day[kept], start[kept], end[kept])
