"""A seeded, simulated fleet: the files that a depot would have, and apart from them what really happened.

    fleet = simulate(Scenario(seed=7), Path("fleet"))

No real fleet's full records are public. This one follows the description in sections 2 to 4 of Kauschke,
Janssen and Schweizer, "Advances in Predictive Maintenance for a Railway Scenario" (2015). Its rates and
precursors are assumptions, so a figure measured on it says nothing certain about a real fleet.
"""

from railcast.simulation.fleet import SimulatedFleet, simulate
from railcast.simulation.scenario import Scenario

__all__ = ["Scenario", "SimulatedFleet", "simulate"]
