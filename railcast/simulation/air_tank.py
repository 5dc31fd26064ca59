"""The main air tank, as both the log and the telemetry see it. Rates are in bar a minute.

A leak empties the tank sooner and fills it more slowly, and the pressure sags further before the compressor
catches up.
"""

import numpy as np
from numpy.random import Generator

from railcast.simulation.draws import Floats

CUT_IN_BAR = 8.5
CUT_OUT_BAR = 10.0
SENSOR_NOISE_BAR = 0.03

USUAL_LOSS = 0.1
LEAK_LOSS = 0.08
DELIVERY = 0.6


def loss(air_use: Floats, leak: Floats) -> Floats:
    return USUAL_LOSS * air_use + LEAK_LOSS * leak


def net_delivery(air_use: Floats, leak: Floats) -> Floats:
    return np.maximum(DELIVERY - loss(air_use, leak), 0.1)


def lowest_bar(leak: Floats) -> Floats:
    return CUT_IN_BAR - 0.25 * leak


def morning_bar(rng: Generator, leak: Floats) -> Floats:
    """What is left after a night with the compressor off."""
    return rng.uniform(4.5, 7.5, len(leak)) * np.exp(-0.25 * leak)


def measured(rng: Generator, bar: Floats) -> Floats:
    noisy: Floats = np.abs(bar + rng.normal(0, SENSOR_NOISE_BAR, len(bar)))
    return noisy.round(2)
