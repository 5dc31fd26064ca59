"""How one train's reports, orders and confirmed failures become cases (Techlok, section 4).

Records are taken in the order in which they became known: a report on its day, a workshop visit on its
last. So one pass gives the cases as they stand and as they stood on every earlier day.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from gt_service.cases.case import Case, Visit
from gt_service.cases.records import Record
from infra.api.truth import Basis, CaseKind, FailureTypeDefinition
from infra.messages.truth import NEVER

_GIVEN, _REPORT, _ORDER, _REPORTS_OWN_DATES = range(4)
_ORDER_FIRST = {"corrective": 0, "unknown": 1}


def reconcile(
    records: list[Record], rules: FailureTypeDefinition, basis: Basis, *, as_of: int = NEVER
) -> list[Case]:
    """Every case that the records ever made; those that still stand are the ground truth."""
    history = _History(records[0].train, rules, basis)
    steps = {
        _GIVEN: history.given,
        _REPORT: history.report,
        _ORDER: history.order,
        _REPORTS_OWN_DATES: history.own_dates,
    }
    for history.today, step, record in sorted(_moments(records, rules, basis), key=_in_fixed_order):
        if history.today <= as_of:
            steps[step](record)
    return history.closed()


def _moments(
    records: Iterable[Record], rules: FailureTypeDefinition, basis: Basis
) -> Iterator[tuple[int, int, Record]]:
    for record in records:
        if record.source == "order":
            if record.workshop and record.type != "scheduled":
                yield record.workshop[1], _ORDER, record
        elif record.source != "report" or (
            basis == "reports_only" and not record.negated and not record.doubtful
        ):
            yield record.day, _GIVEN, record
        else:
            yield record.day, _REPORT, record
            if (
                record.workshop
                and -rules.late_report_days <= record.workshop[0] - record.day <= rules.pairing_days
            ):
                yield max(record.day, record.workshop[1]), _REPORTS_OWN_DATES, record


def _in_fixed_order(moment: tuple[int, int, Record]) -> tuple[object, ...]:
    known, step, record = moment
    return (
        known,
        step,
        record.day,
        _ORDER_FIRST.get(record.type or "", 2),
        record.doubtful,
        record.component or "",
        record.key,
    )


def _day(record: Record) -> int:
    return record.day


class _History:
    def __init__(self, train: str, rules: FailureTypeDefinition, basis: Basis) -> None:
        self._train, self._rules, self._basis = train, rules, basis
        self.today = 0
        self._cases: list[Case] = []
        self._visited: dict[Case, None] = {}
        """Cases with a workshop visit, the latest last."""
        self._waiting: list[Record] = []
        """Reports that have had no visit, by day."""
        self._echoes: dict[Record, Case] = {}
        """Waiting reports that came just after a visit. They belong to it unless another visit follows."""
        self._unrepaired: list[Record] = []
        self._given: list[Record] = []
        self._case_of: dict[Record, Case] = {}

    def _new(self) -> Case:
        self._cases.append(case := Case(self._train))
        return case

    def _verdict(self, case: Case) -> tuple[CaseKind, int] | None:
        if case.given is not None:
            return "failure", case.given
        if case.reported is not None:
            # A report typed late does not move the failure behind the workshop's first day.
            return "failure" if case.repaired else "unnecessary_layover", min(
                case.reported, case.first_workshop_day
            )
        if case.repaired:
            return "failure" if self._basis == "orders_only" else "unreported_repair", case.first_workshop_day
        return None

    def _recent(self, record: Record, ended_from: int) -> Iterator[Case]:
        for case in reversed(self._visited):
            if case.last_workshop_day < ended_from:
                return
            if case.fits(record):
                yield case

    def given(self, record: Record) -> None:
        """Confirmed failures and failure codes count as given, and take in a visit that just ended."""
        if record.type == "no_fault_found":
            (case := self._new()).add(record)
            case.believe(self.today, ("unnecessary_layover", record.day))
            return
        if self._given and record.day - self._given[-1].day <= self._rules.merge_days:
            case = self._case_of[self._given[-1]]
        else:
            just_ended = (
                one
                for one in self._recent(record, record.day - self._rules.late_report_days)
                if one.given is None
            )
            case = next(just_ended, None) or self._new()
            case.given = record.day
        case.add(record)
        self._case_of[record] = case
        self._given.append(record)
        if not case.repaired:
            self._unrepaired.append(record)
        case.believe(self.today, self._verdict(case))

    def report(self, report: Record) -> None:
        earliest = report.day - self._rules.late_report_days
        late_for = next(
            (case for case in self._recent(report, earliest) if case.visits[-1].start >= earliest), None
        )
        if late_for and late_for.reported is None:
            late_for.add_report(report)
            late_for.believe(self.today, self._verdict(late_for))
            self._case_of[report] = late_for
            return
        self._waiting.append(report)
        if late_for:
            self._echoes[report] = late_for

    def order(self, order: Record) -> None:
        assert order.workshop
        start, end = order.workshop
        repaired = order.type == "corrective"
        if order.type == "unknown":
            if not self._follows_a_report(order):
                return
            repaired = not order.negated
        self._visit(order, Visit(start, end, repaired))

    def own_dates(self, report: Record) -> None:
        """Workshop dates on a report that no order has taken up are a visit without repair."""
        assert report.workshop
        if report not in self._case_of and not report.doubtful:
            self._visit(report, Visit(*report.workshop, repaired=False))

    def _follows_a_report(self, order: Record) -> bool:
        probe = Case(self._train)
        probe.add(order)
        earliest = order.day - self._rules.pairing_days
        reports = self._waiting[
            bisect_left(self._waiting, earliest, key=_day) : bisect_right(self._waiting, order.day, key=_day)
        ]
        return any(
            probe.fits(report) and not report.doubtful and report not in self._echoes for report in reports
        ) or any(
            case.reported is not None
            and earliest <= case.reported <= order.day
            and (not case.repaired or case.last_workshop_day >= order.day)
            for case in self._recent(order, earliest)
        )

    def _visit(self, record: Record, visit: Visit) -> None:
        """A visit takes the reports that led to it, and joins the case that it belongs to."""
        found = Case(self._train)
        if record.source == "order":
            found.add(record)
        reports = self._take_reports(found, record, visit)
        found.add_visit(visit)
        earlier = self._earlier_case(found, record, visit)
        case = self._given_case(found, record, visit)
        if case and earlier and earlier.given is None:
            case.absorb(earlier)
            earlier.believe(self.today, None)
            del self._visited[earlier]
        case = case or earlier or self._new()
        case.absorb(found)
        case.believe(self.today, self._verdict(case))
        self._case_of |= dict.fromkeys(reports, case)
        self._visited.pop(case, None)
        self._visited[case] = None

    def _take_reports(self, found: Case, record: Record, visit: Visit) -> list[Record]:
        first = bisect_left(self._waiting, visit.start - self._rules.pairing_days, key=_day)
        last = bisect_right(
            self._waiting, max(visit.start + self._rules.late_report_days, visit.end), key=_day
        )
        window = self._waiting[first:last]
        taken: list[Record] = []
        # The report whose own dates these are comes first. A doubtful one counts only for want of any other.
        for report in sorted(window, key=lambda one: (one is not record, one.doubtful, one.negated)):
            in_time = report.day <= visit.start + self._rules.late_report_days or taken
            if in_time and found.fits(report) and not (report.doubtful and taken):
                found.add_report(report)
                taken.append(report)
        gone = set(taken)
        self._waiting[first:last] = [report for report in window if report not in gone]
        return taken

    def _earlier_case(self, found: Case, record: Record, visit: Visit) -> Case | None:
        rules = self._rules
        for case in self._recent(record, visit.start - max(rules.repeat_days, rules.pairing_days)):
            apart = visit.start - case.last_workshop_day
            repeat = apart <= 0 or (apart < rules.repeat_days and case.stands)
            # A repair that no later report explains still answers the report of a layover.
            overdue = (
                visit.repaired
                and found.reported is None
                and not case.repaired
                and case.reported is not None
                and visit.start - case.reported <= rules.pairing_days
            )
            if (repeat or overdue) and all(map(case.fits, found.records)):
                return case
        return None

    def _given_case(self, found: Case, record: Record, visit: Visit) -> Case | None:
        began = visit.start if found.reported is None else min(found.reported, visit.start)
        earliest = (
            visit.start - self._rules.pairing_days if visit.repaired else began - self._rules.late_report_days
        )
        for at in range(bisect_left(self._unrepaired, earliest, key=_day), len(self._unrepaired)):
            case = self._case_of[self._unrepaired[at]]
            if case.fits(record) and not case.repaired:
                if visit.repaired:
                    del self._unrepaired[at]
                return case
        return None

    def closed(self) -> list[Case]:
        """A waiting report belongs to a visit or a confirmed failure beside it, or stands alone."""
        for report in self._waiting:
            at = bisect_left(self._given, report.day - self._rules.late_report_days, key=_day)
            until = bisect_right(self._given, report.day + self._rules.pairing_days, key=_day)
            confirmed = (self._case_of[self._given[one]] for one in range(at, until))
            if report.doubtful:
                continue
            if case := self._echoes.get(report) or next((one for one in confirmed if one.fits(report)), None):
                case.add(report)
            else:
                (case := self._new()).add_report(report)
                case.believe(report.day, ("unconfirmed_report", report.day))
        return self._cases
