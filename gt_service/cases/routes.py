from typing import Annotated

from fastapi import APIRouter, Query, Response

from gt_service.cases.evidence import public_case
from gt_service.cases.history import call_table, case_table, mark_table
from gt_service.cases.summary import summary
from gt_service.cases.truth import ground_truth
from gt_service.tables import DecisionRow, decisions_of, failure_type_or_raise
from infra.api.base import Day, Id, Name, Word
from infra.api.truth import Case, CaseKind, CasePage, Decision, DecisionRequest, TruthSummary
from infra.clock import day_number, day_of, zone
from infra.database import reading, writing
from infra.errors import Problem, quoted
from infra.fleet_data import snapshot
from infra.jobs.queue import announce
from infra.messages.jobs import RESCORE
from infra.messages.truth import TruthOutline, TruthQuestion
from infra.web.arrow import arrow_response
from infra.web.caller import CallerOfRequest
from infra.web.lists import InPeriod, Paged, page_of

router = APIRouter(prefix="/fleets/{fleet}/failure-types/{type}", tags=["Ground truth"])
internal = APIRouter(prefix="/fleets/{fleet}/failure-types/{type}")


@router.get("/ground-truth", **page_of(Case, CasePage))
def list_cases(
    fleet: Name,
    type: Name,
    page: Paged,
    period: InPeriod,
    train: Word | None = None,
    kind: CaseKind | None = None,
    as_of: Annotated[
        Day | None, Query(description="As the records up to the end of this day showed it.")
    ] = None,
) -> Response:
    """The cases by train and day, each with its evidence."""
    truth = ground_truth(fleet, type, TruthQuestion(as_of=as_of))
    first, last = map(day_number, period.bounds)
    cases = [
        case
        for case in truth.cases
        if train in (None, case.train) and kind in (None, case.kind) and first <= case.day <= last
    ]
    about = truth.outline.model_dump(include={"basis", "notes"})
    return page.of_slices(
        len(cases), lambda start, stop: list(map(public_case, cases[start:stop])), Case, **about
    )


@router.get("/summary")
def get_summary(fleet: Name, type: Name) -> TruthSummary:
    return summary(snapshot(fleet), ground_truth(fleet, type, TruthQuestion()))


@router.post("/decisions", status_code=201)
def decide(fleet: Name, type: Name, request: DecisionRequest, caller: CallerOfRequest) -> Decision:
    """Confirm, re-date, dismiss or add a case. The decision holds through later uploads."""
    held, cases = snapshot(fleet), ground_truth(fleet, type, TruthQuestion()).cases
    case = next((one for one in cases if one.id == request.case), None)
    if request.case and case is None:
        raise Problem(
            f"The ground truth has no case {quoted(request.case)}. List it again: an upload may have "
            "moved it.",
            404,
        )
    if request.train and not any(request.train in kind.trains for kind in held.holdings.values()):
        raise Problem(f"The fleet has no records of a train {quoted(request.train)}.")
    if request.day and request.day > zone(held.settings.timezone).today():
        raise Problem(f"day: {request.day} lies in the future.")
    if case and request.day and abs(day_number(request.day) - case.day) > 365:
        raise Problem(
            f"day: {request.day} is more than a year from the case's day. Dismiss it, and add another."
        )
    keeps_kind = case and (request.action != "confirm" or case.kind == "unnecessary_layover")
    train, day = (case.train, day_of(case.day)) if case else (request.train, request.day)
    assert train and day
    row = DecisionRow(
        fleet=fleet,
        failure_type=type,
        action=request.action,
        train=train,
        case_day=day,
        record_keys=sorted({record.key for record in case.records}) if case else [],
        day=request.day or day,
        kind=request.kind or (case.kind if case and keeps_kind else "failure"),
        note=request.note,
        decided_by=caller.name,
    )
    with writing() as session:
        failure_type_or_raise(session, fleet, type)
        session.add(row)
        announce(session, RESCORE, fleet)
    return row.public()


@router.get("/decisions", **page_of(Decision))
def list_decisions(fleet: Name, type: Name, page: Paged) -> Response:
    with reading() as session:
        failure_type_or_raise(session, fleet, type)
        return page.of_items([one.decision for one in decisions_of(session, fleet, type)], Decision)


@router.delete("/decisions/{decision}", status_code=204)
def undo_decision(fleet: Name, type: Name, decision: Id) -> None:
    with writing() as session:
        row = session.get(DecisionRow, decision)
        if row is None or (row.fleet, row.failure_type) != (fleet, type):
            raise Problem(f"The failure type has no decision {decision}.", 404)
        session.delete(row)
        announce(session, RESCORE, fleet)


@internal.post("/outline")
def outline(fleet: str, type: str, question: TruthQuestion) -> TruthOutline:
    return ground_truth(fleet, type, question).outline


@internal.post("/cases")
def cases_as_arrow(fleet: str, type: str, question: TruthQuestion) -> Response:
    return arrow_response(case_table(ground_truth(fleet, type, question)))


@internal.post("/calls")
def calls_as_arrow(fleet: str, type: str, question: TruthQuestion) -> Response:
    return arrow_response(call_table(ground_truth(fleet, type, question)))


@internal.post("/marks")
def marks_as_arrow(fleet: str, type: str, question: TruthQuestion) -> Response:
    return arrow_response(mark_table(snapshot(fleet), ground_truth(fleet, type, question)))
