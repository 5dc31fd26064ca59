"""From the rules' cases to the ground truth: what is pending, what engineers decided, and one case a day."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from gt_service.cases.case import Belief, Case
from infra.api.truth import CaseKind, Decision, FailureTypeDefinition
from infra.clock import day_number

_WEIGHT: dict[CaseKind, int] = {
    "failure": 0,
    "unreported_repair": 1,
    "unnecessary_layover": 2,
    "unconfirmed_report": 3,
}


@dataclass(frozen=True)
class Decided:
    decision: Decision
    record_keys: frozenset[str]


def mark_pending(
    cases: Iterable[Case], rules: FailureTypeDefinition, orders_cover: tuple[int, int] | None
) -> None:
    """Until the orders cover a report's window, its repair may only be missing from the export."""
    for case in cases:
        if (
            case.stands
            and case.reported is not None
            and case.kind in ("unnecessary_layover", "unconfirmed_report")
        ):
            closes = max(case.reported + rules.pairing_days, case.last_workshop_day + rules.repeat_days - 1)
            case.pending = orders_cover is None or not orders_cover[0] <= closes <= orders_cover[1]


def _identity(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def one_a_day(cases: Iterable[Case]) -> list[Case]:
    by_day: dict[int, Case] = {}
    for case in sorted(
        (one for one in cases if one.stands), key=lambda one: (one.day, _WEIGHT[one.kind], one.pending)
    ):
        case.id = case.id or _identity(case.train, case.day)
        if (first := by_day.setdefault(case.day, case)) is not case:
            first.absorb(case)
    return list(by_day.values())


def apply_decisions(
    train: str, standing: list[Case], ever: list[Case], decisions: Iterable[Decided]
) -> list[Case]:
    """A decision follows its case's records, wherever later uploads move the case.

    It also corrects `ever`.
    """
    for decided in decisions:
        decision, day = decided.decision, day_number(decided.decision.day)
        case = None if decision.action == "add" else _case_of(decided, standing)
        known = case.beliefs[-1].known_from if case else day
        if case is None:
            # What an engineer vouched for stays, even if its records are withdrawn.
            ever.append(case := Case(train, id=_identity(train, "decision", decision.id)))
            standing.append(case)
        kind = case.kind if decision.action == "redate" and case.stands else decision.kind
        same_day = [one for one in ever if case.stands and one.stands and one.day == case.day]
        for one in same_day:
            one.beliefs = []
        if decision.action != "dismiss":
            case.beliefs = [Belief(kind, day, case.components, max(known, day))]
            case.pending &= decision.action == "redate"
            case.decisions.append(decision)
        standing = one_a_day(standing)
    return standing


def _case_of(decided: Decided, cases: list[Case]) -> Case | None:
    by_records = (case for case in cases if any(record.key in decided.record_keys for record in case.records))
    by_day = (case for case in cases if case.day == day_number(decided.decision.case_day))
    return next(by_records, None) or next(by_day, None)
