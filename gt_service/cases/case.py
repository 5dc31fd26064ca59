"""A case: the records that belong together, and what they amount to."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from gt_service.cases.records import Record
from infra.api.truth import CaseKind, Decision
from infra.messages.truth import NEVER
from infra.spelling import squeezed

_part = cache(squeezed)


class Visit(NamedTuple):
    start: int
    end: int
    repaired: bool


@dataclass(slots=True)
class Belief:
    """What the records known from one day until another made of a case."""

    kind: CaseKind
    day: int
    components: frozenset[str]
    known_from: int
    known_until: int = NEVER


@dataclass(slots=True, eq=False)
class Case:
    train: str
    records: list[Record] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    components: frozenset[str] = frozenset()
    reported: int | None = None
    given: int | None = None
    """The day of a confirmed failure or a failure code."""
    first_workshop_day: int = NEVER
    last_workshop_day: int = -NEVER
    repaired: bool = False
    beliefs: list[Belief] = field(default_factory=list)
    """The last is what the case is now, unless it has an end."""
    pending: bool = False
    id: str = ""
    decisions: list[Decision] = field(default_factory=list)

    def fits(self, record: Record) -> bool:
        """Records that name different components never pair."""
        return not record.component or not self.components or _part(record.component) in self.components

    def add(self, record: Record) -> None:
        self.records.append(record)
        if record.component and _part(record.component) not in self.components:
            self.components |= {_part(record.component)}

    def add_report(self, report: Record) -> None:
        self.add(report)
        if self.reported is None or (report.day < self.reported and not report.negated):
            self.reported = report.day

    def add_visit(self, visit: Visit) -> None:
        self.visits.append(visit)
        self.first_workshop_day = min(self.first_workshop_day, visit.start)
        self.last_workshop_day = max(self.last_workshop_day, visit.end)
        self.repaired |= visit.repaired

    def absorb(self, other: "Case") -> None:
        self.records += other.records
        self.components |= other.components
        self.decisions += other.decisions
        self.reported = min((day for day in (self.reported, other.reported) if day is not None), default=None)
        for visit in other.visits:
            self.add_visit(visit)

    def believe(self, today: int, verdict: tuple[CaseKind, int] | None) -> None:
        if self.stands:
            last = self.beliefs[-1]
            if verdict == (last.kind, last.day) and last.components == self.components:
                return
            last.known_until = today
            if last.known_from >= today:
                self.beliefs.pop()
        if verdict:
            self.beliefs.append(Belief(*verdict, self.components, today))

    @property
    def stands(self) -> bool:
        return bool(self.beliefs) and self.beliefs[-1].known_until == NEVER

    @property
    def kind(self) -> CaseKind:
        return self.beliefs[-1].kind

    @property
    def day(self) -> int:
        return self.beliefs[-1].day

    def stays(self) -> list[Visit]:
        """The visits, with those that overlap joined, such as the lines of one order."""
        joined: list[Visit] = []
        for visit in sorted(self.visits):
            if joined and visit.start <= joined[-1].end:
                last = joined.pop()
                visit = Visit(last.start, max(last.end, visit.end), last.repaired or visit.repaired)
            joined.append(visit)
        return joined

    @property
    def missed_repair(self) -> bool:
        return self.repaired and not self.stays()[0].repaired

    @property
    def double_repair(self) -> bool:
        return sum(stay.repaired for stay in self.stays()) > 1
