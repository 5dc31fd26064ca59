"""A train's events as the rows of its diagnostic log, with the variables that each code records."""

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from railcast.simulation import air_tank
from railcast.simulation.catalogue import BATTERY_ON, TANK_REFILL, Catalogue
from railcast.simulation.clock import Clock
from railcast.simulation.draws import Floats
from railcast.simulation.events import Events
from railcast.simulation.operation import Operation

LOG_COLUMNS = (
    "BAUNR",
    "CODE",
    "FROM",
    "TO",
    "odometer_km",
    "tank_pressure_from",
    "tank_pressure_to",
    "status_word",
)
# A variable with a single value is read when its event ends.
KNOWN_AT_END = ("TO", "odometer_km", "tank_pressure_to", "status_word")

# Some of these look like decimal numbers, as real hex words do.
STATUS_WORDS = ("0010", "0011", "001A", "0030", "00A4", "0210", "1E10", "8000")
SERVICE_STATUS_SHARES = (0.45, 0.22, 0.12, 0.08, 0.06, 0.04, 0.025, 0.005)


def log_table(
    rng: Generator, *, train: str, clock: Clock, catalogue: Catalogue, operation: Operation, events: Events
) -> pa.Table:
    """Every event in its closed form. One without duration has no TO and no value at its end."""
    code, count = events.code, len(events.code)
    momentary = events.end == events.start
    no_pressure = ~catalogue.has_pressure[code]
    bar_from, bar_to = _pressures(rng, catalogue, operation, events)
    status = np.where(
        operation.in_workshop[events.day],
        rng.integers(len(STATUS_WORDS), size=count),
        rng.choice(len(STATUS_WORDS), count, p=SERVICE_STATUS_SHARES),
    )
    columns = [
        pa.repeat(train, count),
        pa.array(catalogue.numbers[code]),
        clock.texts(events.start),
        clock.texts(events.end, missing=momentary),
        pa.array(np.round(operation.odometer_km(events.end), 1), mask=~catalogue.has_odometer[code]),
        pa.array(bar_from, mask=no_pressure),
        pa.array(bar_to, mask=no_pressure | momentary),
        pa.array(STATUS_WORDS).take(pa.array(status, mask=~catalogue.has_status[code])),
    ]
    return pa.table(columns, names=LOG_COLUMNS)


def _pressures(
    rng: Generator, catalogue: Catalogue, operation: Operation, events: Events
) -> tuple[Floats, Floats]:
    leak = operation.leak[events.day]
    lowest = air_tank.lowest_bar(leak)
    # Mechanics vent the tank for their tests.
    vented = operation.in_workshop[events.day] & (rng.random(len(leak)) < 0.4)
    floor = np.where(vented, 0.0, lowest)
    bar_from = rng.uniform(floor, air_tank.CUT_OUT_BAR)
    drift = rng.normal(0, np.minimum(0.005 * (events.end - events.start), 0.5))
    bar_to = np.clip(bar_from + drift, floor, air_tank.CUT_OUT_BAR)

    refill = events.code == catalogue.position(TANK_REFILL)
    bar_from[refill], bar_to[refill] = lowest[refill], air_tank.CUT_OUT_BAR
    battery = events.code == catalogue.position(BATTERY_ON)
    bar_from[battery] = air_tank.morning_bar(rng, leak[battery])
    return air_tank.measured(rng, bar_from), air_tank.measured(rng, bar_to)
