"""What people write down about a train's history: hotline reports and workshop orders, with their flaws."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from numpy.random import Generator

from railcast.simulation import wording
from railcast.simulation.cases import LATE_REPORT_DAYS, PAIRING_DAYS, Call, Case, Visit
from railcast.simulation.draws import chance, pick
from railcast.simulation.history import History
from railcast.simulation.scenario import Scenario

OrderType: TypeAlias = Literal["corrective", "scheduled", "no_fault_found"]

WRONG_DATE_SHARE = 0.05
# Mostly typed a little late or early; now and then the week, the tens digit or the month is off.
DATE_SLIPS = (1, 1, 1, 2, 2, 3, 4, -1, -1, -2, -3, 7, -7, 10, -10, 30, -30)
MISSING_WORKSHOP_DATES_SHARE = 0.2
UNBILLED_CHECK_SHARE = 0.25


@dataclass(frozen=True)
class Line:
    component: str
    activity: str
    text: str
    cost: float


# Two reports or orders that read alike are still two records, so they compare by identity.
@dataclass(frozen=True, eq=False)
class Order:
    train: str
    visit: Visit
    type: OrderType
    lines: tuple[Line, ...]


@dataclass(frozen=True, eq=False)
class Report:
    train: str
    true_day: int
    day: int
    text: str
    visit: Visit | None
    """None also where nobody added the workshop's dates."""
    delayed: bool
    typo: bool


@dataclass(frozen=True)
class CaseFile:
    train: str
    case: Case
    reports: list[Report]
    orders: list[Order]


@dataclass
class Paperwork:
    reports: list[Report] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    cases: list[CaseFile] = field(default_factory=list)


INSPECTION = Line("FAHRZEUG", "FRIST", "Fristarbeiten nach Plan", 1_400)
ROUTINE_WORK = (
    Line("BREMSE", "TAUSCH", "Bremsbeläge erneuert", 650),
    Line("RADSATZ", "PRUEFUNG", "Radsätze vermessen", 380),
    Line("LZB", "PRUEFUNG", "LZB Fristprüfung", 420),
    Line("HLP", "WARTUNG", "HLP Öl und Filter gewechselt", 290),
    Line("SANDUNG", "WARTUNG", "Sand aufgefüllt", 60),
)
NOTHING_FOUND = (
    "geprüft, keine Störung",
    "geprüft, ohne Befund",
    "Fehler nicht reproduzierbar",
    "Prüfung o.B.",
)


class Clerk:
    """Writes down one train's history as far as it is known at the end of the last day."""

    def __init__(self, rng: Generator, scenario: Scenario, train: str, paperwork: Paperwork) -> None:
        self._rng = rng
        self._days = scenario.days
        self._train = train
        self._paperwork = paperwork

    def record(self, history: History) -> None:
        for case in history.cases:
            self._record_case(case, _own_days(case, history, self._days))
        for call in history.defects:
            defect = pick(self._rng, wording.LESSER_DEFECTS)
            self._report(call, pick(self._rng, defect.complaints), range(self._days), delay_share=0.1)
            if call.visit and call.visit.end < self._days:
                line = Line(defect.component, "INSTANDSETZUNG", defect.repair, defect.cost)
                self._order(call.visit, "corrective", [line])
        for visit in history.inspections:
            self._order(
                visit, "scheduled", [INSPECTION, *(w for w in ROUTINE_WORK if chance(self._rng, 0.3))]
            )

    def _record_case(self, case: Case, own_days: range) -> None:
        rng, failure_type = self._rng, case.failure_type
        component = failure_type.component
        reports = [
            self._report(
                call,
                wording.complaint(rng, failure_type, looks_real=case.looks_real),
                own_days,
                delay_share=0.5 if case.looks_real else 0.25,
            )
            for call in case.calls
            if call.day < self._days
        ]
        orders = []
        for visit in (visit for visit in case.visits if visit.end < self._days):
            if visit.repaired:
                lines = [
                    Line(
                        component, "INSTANDSETZUNG", pick(rng, failure_type.repairs), failure_type.repair_cost
                    )
                ]
                if chance(rng, 0.4):
                    lines.append(
                        Line(component, "PRUEFUNG", f"{component} Funktionsprüfung nach Reparatur", 250)
                    )
                orders.append(self._order(visit, "corrective", lines))
            # A check that found nothing may leave no order, but some record of the visit always remains.
            elif not (reports[0].visit == visit and chance(rng, UNBILLED_CHECK_SHARE)):
                line = Line(component, "PRUEFUNG", f"{component} {pick(rng, NOTHING_FOUND)}", 550)
                orders.append(self._order(visit, "no_fault_found", [line]))
        self._paperwork.cases.append(CaseFile(self._train, case, reports, orders))

    def _report(self, call: Call, complaint: str, own_days: range, *, delay_share: float) -> Report:
        rng = self._rng
        text = wording.as_noted(rng, complaint)
        typo = chance(rng, wording.TYPO_SHARE)
        wrong_days = [call.day + slip for slip in DATE_SLIPS if call.day + slip in own_days]
        visited = call.visit is not None and call.visit.end < self._days
        report = Report(
            train=self._train,
            true_day=call.day,
            day=pick(rng, wrong_days) if wrong_days and chance(rng, WRONG_DATE_SHARE) else call.day,
            text=wording.mistyped(rng, text) if typo else text,
            visit=call.visit if visited and not chance(rng, MISSING_WORKSHOP_DATES_SHARE) else None,
            delayed=chance(rng, delay_share),
            typo=typo,
        )
        self._paperwork.reports.append(report)
        return report

    def _order(self, visit: Visit, type: OrderType, lines: list[Line]) -> Order:
        billed = (replace(line, cost=line.cost * self._rng.lognormal(0, 0.3)) for line in lines)
        order = Order(self._train, visit, type, tuple(billed))
        self._paperwork.orders.append(order)
        return order


def _own_days(case: Case, history: History, days: int) -> range:
    """Where a wrongly dated report may land without spoiling the clean records of a neighbouring case."""
    first, stop = 0, days
    for other in history.cases:
        if other.failure_type is not case.failure_type:
            continue
        if other.day < case.day:
            first = max(first, other.last_day + 1 + (LATE_REPORT_DAYS if other.visits else PAIRING_DAYS))
        elif other.day > case.day:
            stop = min(stop, other.day - PAIRING_DAYS)
    return range(first, stop)
