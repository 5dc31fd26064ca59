"""Regular readings of the air supply, sent while a train is switched on."""

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from railcast.simulation import air_tank
from railcast.simulation.clock import MINUTE, Clock
from railcast.simulation.draws import Flags, Floats, Ints, spread
from railcast.simulation.operation import Operation
from railcast.simulation.scenario import Scenario

TELEMETRY_COLUMNS = ("train", "time", "tank_pressure", "compressor_on", "speed_kmh", "compressor_temperature")

PREPARATION_MINUTES = 25
STRETCH_MINUTES = 20
MOVING_SHARE = 0.55


def telemetry_table(
    rng: Generator, *, train: str, minutes: int, scenario: Scenario, clock: Clock, operation: Operation
) -> pa.Table:
    """Pressure in bar and temperature in °C.

    Low pressure is normal in the morning and in the workshop. A monitor has to tell that from a leak by
    the operating state.
    """
    time = np.arange(clock.start, clock.end, minutes * MINUTE)
    day = np.maximum(np.searchsorted(operation.switched_on, time, side="right") - 1, 0)
    on = operation.powered[day] & (time >= operation.switched_on[day]) & (time < operation.switched_off[day])
    time, day = time[on], day[on]
    awake = (time - operation.switched_on[day]) / MINUTE

    speed = _speed(rng, operation, day, (time - clock.start) // (STRETCH_MINUTES * MINUTE))
    speed[awake < PREPARATION_MINUTES] = 0
    # Braking and sanding use air that a standing train does not.
    air_use = operation.air_use[day] * np.where(speed > 0, 1.25, 0.7) * spread(rng, 0.05, len(day))
    leak = operation.leak[day]
    bar, running, duty = _cycle(rng, air_use, leak, minutes)

    filling = air_tank.morning_bar(rng, operation.leak)[day] + air_tank.net_delivery(air_use, leak) * awake
    still_filling = filling < air_tank.CUT_OUT_BAR
    bar, running = np.where(still_filling, filling, bar), running | still_filling
    vented = operation.in_workshop[day] & (speed == 0) & (rng.random(len(day)) < 0.4)
    bar, running = np.where(vented, rng.uniform(0, air_tank.CUT_IN_BAR, len(day)), bar), running & ~vented

    warmed_up = 1 - np.exp(-awake / 30)
    heat = warmed_up * (38 + 55 * duty + 4 * running) + rng.normal(0, 1.5, len(day))
    columns = [
        pa.repeat(train, len(time)),
        clock.texts(time),
        pa.array(air_tank.measured(rng, bar)),
        pa.array(running.astype(np.int8)),
        pa.array(speed),
        pa.array(np.round(_machine_room_temperature(rng, scenario)[day] + heat, 1)),
    ]
    return pa.table(columns, names=TELEMETRY_COLUMNS)


def _speed(rng: Generator, operation: Operation, day: Ints, stretch: Ints) -> Ints:
    """Runs and stops that last for a stretch each, and add up to about the day's distance."""
    stretches = int(stretch.max(initial=0)) + 1
    moving = (rng.random(stretches) < MOVING_SHARE)[stretch] & (operation.in_service | operation.shunting)[
        day
    ]
    hours = (operation.switched_off - operation.switched_on) / MINUTE / 60
    cruising = (operation.km / hours)[day] / MOVING_SHARE * spread(rng, 0.25, stretches)[stretch]
    speed = np.clip(cruising * spread(rng, 0.05, len(day)), 1, 140)
    return np.where(moving, np.round(speed), 0).astype(np.int64)


def _cycle(rng: Generator, air_use: Floats, leak: Floats, minutes: int) -> tuple[Floats, Flags, Floats]:
    """The sawtooth of refills: the pressure, whether the compressor runs, and its share of the time."""
    lowest = air_tank.lowest_bar(leak)
    span = air_tank.CUT_OUT_BAR - lowest
    rising = span / air_tank.net_delivery(air_use, leak)
    period = rising + span / air_tank.loss(air_use, leak)
    duty = rising / period
    phase = (rng.random() + np.cumsum(minutes / period)) % 1
    running = phase < duty
    level = np.where(running, phase / duty, (1 - phase) / (1 - duty))
    return lowest + span * level, running, duty


def _machine_room_temperature(rng: Generator, scenario: Scenario) -> Floats:
    day_of_year = np.arange(scenario.days) + scenario.first_day.timetuple().tm_yday
    seasonal: Floats = 18 - 6 * np.cos(2 * np.pi * (day_of_year - 20) / 365.25)
    return seasonal + rng.normal(0, 2, scenario.days)
