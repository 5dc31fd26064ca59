"""All that brings a train to the workshop: its cases, lesser defects and inspections."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from railcast.simulation.cases import Call, Case, Visit, draw_cases, draw_visit
from railcast.simulation.draws import between, chance
from railcast.simulation.scenario import Scenario
from railcast.simulation.trains import Train

DEFECTS_PER_YEAR = 2.5
INSPECTION_INTERVAL_DAYS = (50, 85)
PLANNED_AHEAD_DAYS = 14


@dataclass(frozen=True)
class History:
    cases: list[Case]
    defects: list[Call]
    """Calls about doors, wipers and the like, which belong to neither failure type."""
    inspections: list[Visit]

    @property
    def calls(self) -> list[Call]:
        return [call for case in self.cases for call in case.calls] + self.defects

    @property
    def visits(self) -> list[Visit]:
        for_cases = [visit for case in self.cases for visit in case.visits]
        return for_cases + [call.visit for call in self.defects if call.visit] + self.inspections


def draw_history(rng: Generator, scenario: Scenario, train: Train) -> History:
    cases = draw_cases(rng, scenario, train)
    on_the_line = {call.day for case in cases for call in case.calls}
    inspections = _draw_inspections(rng, scenario, on_the_line)
    booked = History(cases, [], inspections).visits
    defects = []
    for day in np.flatnonzero(rng.random(scenario.days) < DEFECTS_PER_YEAR / 365).tolist():
        if any(visit.start <= day <= visit.end for visit in booked):
            continue
        start = day + between(rng, 1, 10)
        visit = _postponed(Visit(start, start, repaired=True), on_the_line)
        defects.append(Call(day, visit if chance(rng, 0.6) else None))
    return History(cases, defects, inspections)


def _draw_inspections(rng: Generator, scenario: Scenario, on_the_line: set[int]) -> list[Visit]:
    inspections = []
    due = between(rng, 1, INSPECTION_INTERVAL_DAYS[1])
    while due < scenario.days + PLANNED_AHEAD_DAYS:
        inspections.append(_postponed(draw_visit(rng, due, repaired=False), on_the_line))
        due = inspections[-1].end + between(rng, *INSPECTION_INTERVAL_DAYS)
    return inspections


def _postponed(visit: Visit, on_the_line: set[int]) -> Visit:
    while not on_the_line.isdisjoint(range(visit.start, visit.end + 1)):
        visit = Visit(visit.start + 1, visit.end + 1, visit.repaired)
    return visit
