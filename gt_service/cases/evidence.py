"""A case as the API answers it, with the rule that made it."""

from gt_service.cases.case import Case
from infra.api import truth
from infra.clock import day_of

_EXPLANATIONS = {
    "added": "An engineer entered this case.",
    "confirmed_failure": "A confirmed failure counts as given.",
    "failure_code": "A log event has one of the type's codes.",
    "no_fault_code": "A log event has one of the type's no-fault codes.",
    "reports_only": "The fleet has only reports, so each counts as a failure.",
    "orders_only": (
        "The fleet has only orders, so each repair counts as a failure, on its first workshop day."
    ),
    "missed_repair": "The workshop found nothing at first, and repaired it on a later visit.",
    "double_repair": "It was repaired again soon after, which is one failure.",
    "late_report": (
        "The report was typed after the workshop took the train, so the workshop's first day counts."
    ),
    "report_and_repair": "A report was followed by a repair.",
    "visit_without_repair": "A report was followed by a workshop visit without repair.",
    "repair_without_report": "No report led to this repair, so the day of the fault is unknown.",
    "report_without_visit": "No workshop visit followed this report.",
}


def _rule(case: Case) -> str:
    sources = {record.source for record in case.records}
    if not sources:
        return "added"
    if case.given is not None:
        return (
            "confirmed_failure"
            if "failure" in sources
            else "failure_code"
            if "code" in sources
            else "reports_only"
        )
    if not case.visits:
        return "no_fault_code" if "code" in sources else "report_without_visit"
    if not case.repaired:
        return "visit_without_repair"
    if case.reported is None:
        return "orders_only" if case.kind == "failure" and not case.decisions else "repair_without_report"
    if case.missed_repair or case.double_repair:
        return "missed_repair" if case.missed_repair else "double_repair"
    return "late_report" if case.reported > case.first_workshop_day else "report_and_repair"


def public_case(case: Case) -> truth.Case:
    rule = _rule(case)
    records = sorted(
        case.records, key=lambda record: (record.day, record.source == "order", record.key, record.text or "")
    )
    return truth.Case(
        id=case.id,
        train=case.train,
        day=day_of(case.day),
        kind=case.kind,
        pending=case.pending,
        components=sorted({record.component for record in records if record.component}),
        known_from=day_of(case.beliefs[-1].known_from),
        evidence=truth.Evidence(
            rule=rule,
            explanation=_EXPLANATIONS[rule],
            gap_days=case.first_workshop_day - case.reported
            if case.visits and case.reported is not None
            else None,
            workshop_start=day_of(case.first_workshop_day) if case.visits else None,
            workshop_end=day_of(case.last_workshop_day) if case.visits else None,
            records=[record.public() for record in records],
            decisions=case.decisions,
        ),
    )
