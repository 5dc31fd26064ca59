"""A train's days: when it is switched on, how far it runs, and how much air it loses."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from railcast.simulation.cases import Case, Precursor
from railcast.simulation.clock import HOUR, Clock
from railcast.simulation.draws import Flags, Floats, Ints, chance, pick, spread
from railcast.simulation.history import History
from railcast.simulation.scenario import Scenario

ODOMETER_RESETS_PER_YEAR = 0.05


@dataclass(frozen=True)
class Operation:
    """Arrays have one value a day. A day has one shift, which may end after midnight."""

    in_service: Flags
    shunting: Flags
    in_workshop: Flags
    """True together with `in_service` when a train reaches the workshop on the day it failed."""
    switched_on: Ints
    switched_off: Ints
    km: Floats
    air_use: Floats
    """A factor for load and weather, which a leak has to stand out from."""
    leak: Floats
    first_odometer_km: float
    odometer_reset: int | None

    @property
    def powered(self) -> Flags:
        return self.in_service | self.shunting | self.in_workshop

    def odometer_km(self, instants: Ints) -> Floats:
        total = self.first_odometer_km + np.cumsum(self.km)
        times = np.column_stack([self.switched_on, self.switched_off]).ravel()
        readings = np.column_stack([total - self.km, total]).ravel()
        km: Floats = np.interp(instants, times, readings)
        if self.odometer_reset is not None:
            km[instants >= self.odometer_reset] -= np.interp(self.odometer_reset, times, readings)
        return np.abs(km)


def draw_operation(rng: Generator, scenario: Scenario, clock: Clock, history: History) -> Operation:
    days = scenario.days
    in_service, shunting = _draw_roster(rng, scenario)
    # Decided from the roster alone, so that a night shift cannot give away tomorrow's failure.
    overnight = np.append(in_service[1:], False) & (rng.random(days) < 0.12)

    in_workshop = np.zeros(days, dtype=bool)
    for visit in history.visits:
        in_workshop[visit.start : visit.end + 1] = True
    in_service &= ~in_workshop
    in_service[[call.day for call in history.calls if call.day < days]] = True
    shunting &= ~in_service & ~in_workshop

    # With a clock change too, a night shift ends before the next begins, and any other before midnight.
    on = np.where(in_service, rng.uniform(4.6, 9, days), rng.uniform(6, 8, days))
    off = np.select(
        [in_service & overnight, in_service, shunting],
        [rng.uniform(24.2, 27.4, days), rng.uniform(16, 22.9, days), on + rng.uniform(1, 4, days)],
        default=rng.uniform(14, 17, days),
    )
    km = np.select(
        [in_service, shunting, in_workshop],
        [
            (off - on) * rng.uniform(28, 45) * spread(rng, 0.25, days),
            rng.uniform(0.5, 9, days),
            rng.random(days),
        ],
    )
    switched_on = clock.midnights[:-1] + (on * HOUR).astype(np.int64)
    return Operation(
        in_service=in_service,
        shunting=shunting,
        in_workshop=in_workshop,
        switched_on=switched_on,
        switched_off=clock.midnights[:-1] + (off * HOUR).astype(np.int64),
        km=km,
        air_use=spread(rng, 0.12, 1) * spread(rng, 0.18, days),
        leak=_leak(history, days),
        first_odometer_km=rng.uniform(200_000, 2_000_000),
        odometer_reset=_draw_odometer_reset(rng, switched_on[in_workshop].tolist(), days),
    )


def wear(case: Case, precursor: Precursor, days: int) -> Floats:
    """For each day, the share of its full strength that the precursor has reached."""
    day = np.arange(days)
    grown = np.clip((day - precursor.onset + 1) / (case.day - precursor.onset + 1), 0, 1)
    return np.where(day <= precursor.until, grown, 0.0)


def _draw_roster(rng: Generator, scenario: Scenario) -> tuple[Flags, Flags]:
    """The days planned for service, and for shunting. Freight is thinner at weekends."""
    weekend = (np.arange(scenario.days) + scenario.first_day.weekday()) % 7 >= 5
    idle = rng.random(scenario.days) < np.where(weekend, 0.2, 0.05) * rng.uniform(0.6, 1.4)
    for stabled in np.flatnonzero(rng.random(scenario.days) < 1 / 300):
        idle[stabled : stabled + rng.integers(3, 10)] = True
    shunting = ~idle & (rng.random(scenario.days) < 0.04)
    return ~idle & ~shunting, shunting


def _leak(history: History, days: int) -> Floats:
    leak = np.zeros(days)
    for case in history.cases:
        if case.precursor:
            leak += case.precursor.leak * wear(case, case.precursor, days)
    return leak


def _draw_odometer_reset(rng: Generator, workshop_mornings: list[int], days: int) -> int | None:
    """A new control unit counts from zero."""
    if workshop_mornings and chance(rng, ODOMETER_RESETS_PER_YEAR * days / 365):
        return pick(rng, workshop_mornings)
    return None
