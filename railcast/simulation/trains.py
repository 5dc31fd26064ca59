"""The locomotives."""

from dataclasses import dataclass

from numpy.random import Generator

from railcast.simulation.draws import between, spread
from railcast.simulation.scenario import Scenario


@dataclass(frozen=True)
class Train:
    name: str
    model: str
    year_built: int
    proneness: float
    """How much more often than the fleet's average it fails."""


def draw_train(rng: Generator, scenario: Scenario, index: int) -> Train:
    age = between(rng, 8, 24)
    proneness = float(spread(rng, 0.3, 1)[0]) * (1 + 0.02 * (age - 16))
    return Train(
        name=f"185-{index + 1:03}",
        model="BR 185.1" if age > 17 else "BR 185.2",
        year_built=scenario.first_day.year - age,
        proneness=proneness if scenario.precursors else 1.0,
    )
