"""The fleet's diagnostic codes: what each means, how often it fires and what it records."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from railcast.simulation.clock import HOUR
from railcast.simulation.draws import Flags, Floats, Ints, chance, pick
from railcast.simulation.failure_types import FAILURE_TYPES
from railcast.simulation.scenario import Scenario

BATTERY_ON = 8703
CAB_ACTIVATED = 8710
CAB_SHUT_DOWN = 8711
TANK_REFILL = 4101

# A system's place here is the first digit of its codes.
SYSTEMS = {
    "Traction": ("Converter", "Motor", "Gearbox", "Slip control"),
    "Train protection": ("Antenna", "Odometry", "Computer", "Vigilance device"),
    "Brakes": ("Brake pipe", "Parking brake", "Electric brake", "Slide protection"),
    "Air supply": ("Compressor", "Air dryer", "Main tank", "Auxiliary air"),
    "High voltage": ("Pantograph", "Main switch", "Transformer", "Line filter"),
    "Cab": ("Display", "Doors", "Air conditioning", "Wipers"),
    "Cooling": ("Oil pump", "Water pump", "Fan", "Heat exchanger"),
    "Control": ("Battery", "Vehicle bus", "Control unit", "Lighting"),
    "Communication": ("Train radio", "Positioning", "Remote control", "Recorder"),
}
CONDITIONS = (
    "switched on",
    "switched off",
    "operated by driver",
    "self-test run",
    "temperature high",
    "signal implausible",
    "response delayed",
    "limit reached",
    "reset",
    "voltage low",
    "feedback missing",
    "mode changed",
)


@dataclass(frozen=True)
class Code:
    number: int
    system: str
    subsystem: str
    description: str
    rate: float = 0.0
    """Chance events on an ordinary day of service; 0 for a code that follows from the train's operation."""
    seconds: float = 0.0
    """The median duration; 0 for a code without one."""
    has_odometer: bool = False
    has_pressure: bool = False
    has_status: bool = False


class Catalogue:
    """The codes in numerical order, with each property as an array over their positions."""

    def __init__(self, codes: list[Code]) -> None:
        self.codes = sorted(codes, key=lambda code: code.number)
        self.numbers: Ints = np.array([code.number for code in self.codes])
        self.rates: Floats = np.array([code.rate for code in self.codes])
        self.seconds: Floats = np.array([code.seconds for code in self.codes])
        self.has_odometer: Flags = np.array([code.has_odometer for code in self.codes])
        self.has_pressure: Flags = np.array([code.has_pressure for code in self.codes])
        self.has_status: Flags = np.array([code.has_status for code in self.codes])

    def position(self, number: int) -> int:
        return int(np.searchsorted(self.numbers, number))

    @cached_property
    def workshop_shares(self) -> Floats:
        """Test runs set off codes that are rare in service, warnings and malfunctions among them."""
        weights: Floats = self.rates**0.3
        return weights / float(weights.sum())


def draw_catalogue(rng: Generator, scenario: Scenario) -> Catalogue:
    codes = _operating_codes() + _failure_codes(rng)
    free = np.setdiff1d(np.arange(1_000, 10_000), [code.number for code in codes])
    numbers = rng.choice(free, scenario.codes - len(codes), replace=False)
    # Zipf's law: a few codes make up most of a log.
    weights = (np.arange(len(numbers)) + 3.0) ** -1.25
    rates = weights / weights.sum() * _chatter_per_day(scenario)
    return Catalogue(
        codes + [_other_code(rng, int(n), float(r)) for n, r in zip(numbers, rates, strict=True)]
    )


def refills_per_day(scenario: Scenario) -> float:
    """The logger's memory is small, so it keeps only some of the day's refills."""
    return 0.1 * scenario.events_per_day


def _chatter_per_day(scenario: Scenario) -> float:
    """What is left of `events_per_day` after refills, shifts and warnings, allowing for idle days."""
    return 0.95 * scenario.events_per_day - 4.5


def _operating_codes() -> list[Code]:
    return [
        Code(BATTERY_ON, "Control", "Battery", "Battery voltage on", has_pressure=True),
        Code(CAB_ACTIVATED, "Control", "Control unit", "Cab activated", has_odometer=True, has_status=True),
        Code(CAB_SHUT_DOWN, "Control", "Control unit", "Cab shut down", has_odometer=True, has_status=True),
        Code(TANK_REFILL, "Air supply", "Compressor", "Main compressor refills the tank", has_pressure=True),
    ]


def _failure_codes(rng: Generator) -> list[Code]:
    codes = []
    for failure_type in FAILURE_TYPES:
        groups = ((failure_type.warning_codes, 0.02, 0.2), (failure_type.malfunction_codes, 0.004, 0.01))
        codes += [
            Code(
                number,
                failure_type.system,
                subsystem,
                description,
                rate=rng.uniform(least, most),
                seconds=pick(rng, (0, 20, 90)),
                has_odometer=True,
                has_pressure=failure_type.leak_share > 0,
                has_status=True,
            )
            for group, least, most in groups
            for number, subsystem, description in group
        ]
    return codes


def _other_code(rng: Generator, number: int, rate: float) -> Code:
    system = list(SYSTEMS)[number // 1_000 - 1]
    subsystem = pick(rng, SYSTEMS[system])
    # A code that fires many times a day cannot last for hours.
    lasts_long = rate < 0.2 and chance(rng, 0.06)
    seconds = 4 * HOUR if lasts_long else rng.lognormal(3.5, 1.2) if chance(rng, 0.3) else 0
    return Code(
        number,
        system,
        subsystem,
        f"{subsystem} {number % 4 + 1}: {pick(rng, CONDITIONS)}",
        rate=rate,
        seconds=seconds,
        has_odometer=not lasts_long and chance(rng, 0.4),
        has_pressure=system in ("Air supply", "Brakes") and chance(rng, 0.4),
        has_status=chance(rng, 0.15),
    )
