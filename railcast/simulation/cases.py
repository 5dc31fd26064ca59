"""What really happens to a train's protection system and compressor: the hidden truth."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.random import Generator

from railcast.simulation.draws import between, chance, spread
from railcast.simulation.failure_types import FAILURE_TYPES, FailureType
from railcast.simulation.scenario import Scenario
from railcast.simulation.trains import Train

# Techlok's rules for reading a depot's records. Cases closer than these allow could not be told apart.
PAIRING_DAYS = 21
LATE_REPORT_DAYS = 2
SAME_CASE_DAYS = 14

SOUND_AFTER_VISIT_DAYS = 21
MISSED_REPAIR_SHARE = 0.08
DOUBLE_REPAIR_SHARE = 0.07
REPEATED_REPORT_SHARE = 0.15


class Kind(StrEnum):
    FAILURE = "failure"
    UNNECESSARY_LAYOVER = "unnecessary_layover"
    UNREPORTED_REPAIR = "unreported_repair"
    UNCONFIRMED_REPORT = "unconfirmed_report"


KIND_SHARES = {
    Kind.FAILURE: 0.61,
    Kind.UNNECESSARY_LAYOVER: 0.27,
    Kind.UNREPORTED_REPAIR: 0.07,
    Kind.UNCONFIRMED_REPORT: 0.05,
}


@dataclass(frozen=True)
class Visit:
    """Days in the workshop, both ends included. They may lie after the scenario's last day."""

    start: int
    end: int
    repaired: bool = False


@dataclass(frozen=True)
class Call:
    """A driver's call to the hotline, and the visit that it led to."""

    day: int
    visit: Visit | None


@dataclass(frozen=True)
class Precursor:
    """Wear that grows from `onset` to its full strength on the case's day, and stays so through `until`."""

    onset: int
    until: int
    codes: tuple[int, ...]
    extra_per_day: tuple[float, ...]
    leak: float
    """At 1 the train uses nearly twice its usual air; 0 for no leak."""


@dataclass(frozen=True)
class Case:
    failure_type: FailureType
    kind: Kind
    day: int
    calls: tuple[Call, ...]
    visits: tuple[Visit, ...]
    looks_real: bool
    precursor: Precursor | None

    @property
    def missed_repair(self) -> bool:
        return len(self.visits) > 1 and not self.visits[0].repaired

    @property
    def double_repair(self) -> bool:
        return len(self.visits) > 1 and self.visits[0].repaired

    @property
    def last_day(self) -> int:
        return self.visits[-1].end if self.visits else self.day


def draw_cases(rng: Generator, scenario: Scenario, train: Train) -> list[Case]:
    """In order of their days.

    These days are drawn before anything else, and the train's duties are fitted round them. The other way
    round, the roster would tell when a train can fail, even in a fleet without precursors.
    """
    candidates = [
        (int(day), failure_type)
        for failure_type in FAILURE_TYPES
        for day in np.flatnonzero(rng.random(scenario.days) < _daily_hazard(scenario, train, failure_type))
    ]
    cases: list[Case] = []
    latest: dict[str, Case] = {}
    workshop_days: set[int] = set()
    for day, failure_type in sorted(candidates, key=lambda candidate: candidate[0]):
        previous = latest.get(failure_type.name)
        if day in workshop_days or (previous and day < _earliest_next_day(scenario, previous)):
            continue
        case = _draw_case(rng, scenario, failure_type, day, previous)
        latest[failure_type.name] = case
        workshop_days.update(d for visit in case.visits for d in range(visit.start, visit.end + 1))
        if case.day < scenario.days:
            cases.append(case)
    return sorted(cases, key=lambda case: case.day)


def draw_visit(rng: Generator, start: int, *, repaired: bool) -> Visit:
    return Visit(start, start + between(rng, 0, 2 if repaired else 1), repaired)


def _daily_hazard(scenario: Scenario, train: Train, failure_type: FailureType) -> float:
    failures = failure_type.failures_per_year * scenario.failure_rate * train.proneness
    return failures / KIND_SHARES[Kind.FAILURE] / 365


def _earliest_next_day(scenario: Scenario, previous: Case) -> int:
    if not previous.visits:
        return previous.day + PAIRING_DAYS + 1
    # A pause after each visit can itself be predicted, so without precursors it is the shortest possible:
    # the next failure may come soon, and only its visit waits.
    return previous.last_day + (SOUND_AFTER_VISIT_DAYS if scenario.precursors else LATE_REPORT_DAYS + 1)


def _earliest_next_visit(previous: Case | None) -> int:
    if previous is None:
        return 0
    return max(
        [previous.last_day + SAME_CASE_DAYS, *(call.day + PAIRING_DAYS + 1 for call in previous.calls)]
    )


def _draw_case(
    rng: Generator, scenario: Scenario, failure_type: FailureType, day: int, previous: Case | None
) -> Case:
    kind = list(KIND_SHARES)[rng.choice(len(KIND_SHARES), p=list(KIND_SHARES.values()))]
    calls: list[Call] = []
    visits: list[Visit] = []
    if kind is Kind.UNCONFIRMED_REPORT:
        calls = [Call(day, None)]
    elif kind is Kind.UNREPORTED_REPAIR:
        # The workshop finds the worn part before it has stopped the train.
        day = max(day, _earliest_next_visit(previous))
        visits = [draw_visit(rng, day, repaired=True)]
    else:
        # Not every workshop can do every repair, so a few trains wait for long.
        wait = between(rng, 7, 18) if chance(rng, 0.06) else int(rng.poisson(1.8))
        start = max(day + wait, _earliest_next_visit(previous))
        calls, visits = _calls_and_visits(rng, day, start, faulty=kind is Kind.FAILURE)

    looks_real = kind in (Kind.FAILURE, Kind.UNREPORTED_REPAIR) or not scenario.false_reports_differ
    precursor = None
    if scenario.precursors and looks_real and chance(rng, failure_type.precursor_share):
        onset = max(day - between(rng, *failure_type.lead_days), previous.last_day + 1 if previous else 0)
        precursor = _draw_precursor(rng, failure_type, onset, until=visits[-1].start if visits else day)
    return Case(failure_type, kind, day, tuple(calls), tuple(visits), looks_real, precursor)


def _calls_and_visits(
    rng: Generator, day: int, start: int, *, faulty: bool
) -> tuple[list[Call], list[Visit]]:
    luck = rng.random()
    missed = faulty and luck < MISSED_REPAIR_SHARE
    comes_back = faulty and luck < MISSED_REPAIR_SHARE + DOUBLE_REPAIR_SHARE
    first = draw_visit(rng, start, repaired=faulty and not missed)
    calls, visits = [Call(day, first)], [first]
    if start - day >= 2 and chance(rng, REPEATED_REPORT_SHARE):
        calls.append(Call(between(rng, day + 1, start - 1), first))
    if comes_back:
        again = first.end + between(rng, 1, 7)
        second = draw_visit(rng, again + between(rng, 0, 3), repaired=True)
        calls.append(Call(again, second))
        visits.append(second)
    return calls, visits


def _draw_precursor(rng: Generator, failure_type: FailureType, onset: int, *, until: int) -> Precursor:
    leak = min(rng.lognormal(-0.2, 0.5), 2.5) if chance(rng, failure_type.leak_share) else 0.0
    warnings = [number for number, _, _ in failure_type.warning_codes]
    codes = rng.choice(warnings, between(rng, 1, 3), replace=False)
    extra = rng.lognormal(-0.1, 0.6) * spread(rng, 0.4, len(codes))
    return Precursor(onset, until, tuple(codes.tolist()), tuple(extra.tolist()), leak)
