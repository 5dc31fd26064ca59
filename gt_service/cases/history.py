"""The ground truth as tables for learning: cases for labels, and each train's dated marks for features."""

import pyarrow as pa

from gt_service.cases.case import Case
from gt_service.cases.truth import Truth
from gt_service.failure_types.gathering import number
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot
from infra.messages.truth import ANY_REPORT, FAILURE, FAILURE_OF, LAYOVER, NEVER, REPORT, VISIT, WORK_ON
from infra.spelling import squeezed

_DAY = pa.int32()
_CASES = pa.schema(
    {
        "train": pa.string(),
        "day": _DAY,
        "kind": pa.string(),
        "pending": pa.bool_(),
        "last_day": _DAY,
        "repaired": pa.bool_(),
        "repeated": pa.bool_(),
        "time": pa.int64(),
        "components": pa.list_(pa.string()),
    }
)
_CALLS = pa.schema(
    {
        "case": pa.string(),
        "train": pa.string(),
        "day": _DAY,
        "time": pa.int64(),
        "text": pa.string(),
        "no_fault": pa.bool_(),
        "known_from": _DAY,
        "finding": pa.string(),
    }
)
_MARKS = pa.schema(
    {"train": pa.string(), "mark": pa.string(), "day": _DAY, "known_from": _DAY, "known_until": _DAY}
)


def _table(rows: list[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    return (
        pa.table([list(column) for column in zip(*rows, strict=True)], schema=schema)
        if rows
        else schema.empty_table()
    )


def _time(case: Case) -> int | None:
    return min((one.time for one in case.records if one.day == case.day and one.time), default=None)


def call_table(truth: Truth) -> pa.Table:
    """The settled failures and layovers, each with its first report's text."""
    rows: list[tuple[object, ...]] = []
    for case in truth.cases:
        if case.pending or case.kind not in ("failure", "unnecessary_layover"):
            continue
        # A report typed on a later day may already tell what the workshop found.
        reports = [one for one in case.records if one.source == "report" and one.day == case.day]
        if not reports and any(one.source == "report" for one in case.records):
            continue
        first = min(reports, key=lambda one: (one.time or 0, one.key), default=None)
        no_fault = case.kind == "unnecessary_layover"
        # Until its time for a repair has run out, a layover may still turn out a failure.
        wait = truth.outline.definition.repeat_days if no_fault and case.visits else 0
        known_from = max(case.beliefs[-1].known_from, case.last_workshop_day + wait)
        findings = dict.fromkeys(one.text for one in case.records if one.source == "order" and one.text)
        rows.append(
            (
                case.id,
                case.train,
                case.day,
                _time(case),
                first and first.text,
                no_fault,
                known_from,
                "; ".join(findings) or None,
            )
        )
    return _table(rows, _CALLS)


def case_table(truth: Truth) -> pa.Table:
    """`last_day` is the last in the workshop; `repeated` means a missed or a double repair.

    `time` is the earliest that a record of the case's day gives.
    """
    rows: list[tuple[object, ...]] = [
        (
            case.train,
            case.day,
            case.kind,
            case.pending,
            max(case.day, case.last_workshop_day),
            case.repaired,
            len(case.stays()) > 1,
            _time(case),
            sorted(case.components),
        )
        for case in truth.cases
    ]
    return _table(rows, _CASES)


def mark_table(fleet: FleetSnapshot, truth: Truth) -> pa.Table:
    """What happened on `day`, as it was believed from `known_from` until the day before `known_until`."""
    marks: set[tuple[str, str, int, int, int]] = set()
    for case in truth.ever:
        for belief in case.beliefs:
            names = {
                "failure": [FAILURE, *(FAILURE_OF + one for one in belief.components)],
                "unnecessary_layover": [LAYOVER],
            }
            marks.update(
                (case.train, name, belief.day, belief.known_from, belief.known_until)
                for name in names.get(belief.kind, [])
            )
    marks.update(
        (one.train, REPORT, one.day, one.day, NEVER)
        for one in truth.matched
        if one.source == "report" and not one.doubtful
    )
    data = FleetData(fleet)
    if data.has("reports"):
        marks.update(
            (train, ANY_REPORT, day, day, NEVER)
            for train, day in data.rows(f"SELECT train, {number('time_day')} FROM {data.records('reports')}")
        )
    if data.has("workshop-orders"):
        orders = (
            f"SELECT DISTINCT train, {number('coalesce(end_day, start_day)')}, component, type FROM "
            f"{data.records('workshop-orders')}"
        )
        for train, day, component, word in data.rows(orders):
            marks.add((train, VISIT, day, day, NEVER))
            if component and fleet.order_type(word) != "no_fault_found":
                marks.add((train, WORK_ON + squeezed(component), day, day, NEVER))
    return _table(sorted(marks), _MARKS)
