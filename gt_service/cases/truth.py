"""A failure type's ground truth, worked out from the fleet's records when it is asked for.

Nothing of it is stored, so it is never behind them. The latest results are kept in memory.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from threading import Lock

from gt_service.cases import coverage
from gt_service.cases.case import Case
from gt_service.cases.records import Record
from gt_service.cases.rules import reconcile
from gt_service.cases.settling import Decided, apply_decisions, mark_pending, one_a_day
from gt_service.failure_types.classifier import labels_of
from gt_service.failure_types.gathering import Gatherer, unknown_columns
from gt_service.failure_types.matching import matching
from gt_service.tables import decisions_of, failure_type_or_raise
from infra.api.fleets import Kind
from infra.api.truth import Basis, FailureTypeDefinition
from infra.clock import day_number, day_of
from infra.database import reading
from infra.errors import quoted
from infra.fleet_data import snapshot
from infra.messages.fleet import FleetSnapshot
from infra.messages.truth import NEVER, TruthOutline, TruthQuestion

_REMEMBERED = 12
_WRITTEN: tuple[Kind, ...] = ("reports", "workshop-orders", "failures")
_BASIS_NOTES: dict[Basis, list[str]] = {
    "all_records": [],
    "orders_only": [
        "The fleet has only orders, so corrective ones count as failures, dated by the workshop and "
        "thus late."
    ],
    "reports_only": ["The fleet has only reports, so they count as failures, false alarms included."],
}


@dataclass(frozen=True)
class Truth:
    outline: TruthOutline
    cases: list[Case]
    """By train and day."""
    ever: list[Case]
    """With those that later records overturned."""
    matched: list[Record]


_results: dict[str, Truth] = {}
_working: defaultdict[str, Lock] = defaultdict(Lock)


def ground_truth(fleet_name: str, failure_type: str, question: TruthQuestion) -> Truth:
    fleet = snapshot(fleet_name)
    with reading() as session:
        definition = (
            question.definition or failure_type_or_raise(session, fleet_name, failure_type).definition
        )
        decisions = decisions_of(session, fleet_name, failure_type)
    kinds: list[Kind] = ["reports", "workshop-orders", "failures", "trains"]
    if definition.codes or definition.no_fault_codes or definition.where or decisions:
        kinds += ["logs", "telemetry"]
    inputs = (
        [fleet.holdings[kind].fingerprint for kind in kinds],
        fleet.order_types,
        [one.decision for one in decisions],
    )
    key = repr((fleet_name, definition, question.as_of, question.basis, inputs))
    with _working[fleet_name]:
        truth = _results.pop(key, None) or _work_out(
            fleet, definition, decisions, question.as_of, question.basis
        )
        _results[key] = truth
    for old in list(_results)[:-_REMEMBERED]:
        _results.pop(old, None)
    return truth


def _work_out(
    fleet: FleetSnapshot,
    definition: FailureTypeDefinition,
    decisions: list[Decided],
    known_on: date | None,
    basis: Basis | None,
) -> Truth:
    as_of = day_number(known_on) if known_on else NEVER
    gatherer = Gatherer(fleet, definition, as_of)
    written = [*gatherer.reports(), *gatherer.orders(), *gatherer.failures()]
    labels = labels_of(definition.classifier, (record.text for record in written))
    matched = [*matching(written, definition, labels), *gatherer.events()]
    kinds: tuple[Kind, ...] = ("reports", "workshop-orders", "failures", "logs")
    periods = {kind: coverage.covered(fleet, kind, as_of) for kind in kinds}
    basis = basis or coverage.basis_of(periods, has_codes=bool(definition.codes))

    records: defaultdict[str, list[Record]] = defaultdict(list)
    for record in matched:
        if not (record.doubtful and record.source == "order"):
            records[record.train].append(record)
    decided: defaultdict[str, list[Decided]] = defaultdict(list)
    for one in decisions:
        train = one.decision.train
        if day_number(min(one.decision.day, one.decision.case_day)) <= as_of and any(
            train in held.trains for held in fleet.holdings.values()
        ):
            decided[train].append(one)

    cases, ever = [], []
    for train in sorted(records.keys() | decided.keys()):
        own = reconcile(records[train], definition, basis, as_of=as_of) if records[train] else []
        mark_pending(
            own,
            definition,
            _settled(periods["workshop-orders"] or periods["failures"], records[train], as_of),
        )
        cases += [
            case for case in apply_decisions(train, one_a_day(own), own, decided[train]) if case.day <= as_of
        ]
        ever += own
    sources = coverage.sources_of(cases, basis)
    period = coverage.overlap(periods[kind] for kind in sources)
    outline = TruthOutline(
        definition=definition,
        basis=basis,
        notes=_BASIS_NOTES[basis] + _notes(fleet, definition, matched, cases),
        covered=period and (day_of(period[0]), day_of(period[1])),
        covered_per_train="logs" in sources,
    )
    return Truth(outline, cases, ever, matched)


def _settled(period: coverage.Days | None, records: list[Record], as_of: int) -> coverage.Days | None:
    """A visit that has begun has no outcome yet."""
    running = [
        one.day - 1 for one in records if one.source == "order" and one.workshop and one.workshop[1] > as_of
    ]
    return period and (period[0], min([period[1], *running]))


def _notes(
    fleet: FleetSnapshot, definition: FailureTypeDefinition, matched: list[Record], cases: list[Case]
) -> list[str]:
    notes = [
        f"No record has the column {quoted(name)}, which `where` names, so none matches."
        for name in unknown_columns(fleet, definition)
    ]
    untyped = sum(record.type == "unknown" for record in matched)
    if untyped and not any(case.kind == "failure" for case in cases):
        notes.append(
            f"{untyped:,} matching orders have no known type, and alone are no failures. Map their words in "
            "the fleet's `order_types`, or upload them with set=type:corrective."
        )
    if not matched:
        notes.append("No record matches this failure type.")
        if fleet.holdings["logs"].parts and not (
            definition.codes or any(fleet.holdings[kind].parts for kind in _WRITTEN)
        ):
            notes.append(
                "The fleet has only logs, which keywords do not search. Name the codes that are failures."
            )
    return notes
