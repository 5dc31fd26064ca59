"""Which days a fleet's records speak for, as that was known on a day."""

from collections import Counter
from collections.abc import Iterable

from gt_service.cases.case import Case
from gt_service.failure_types.gathering import number
from infra.api.fleets import Kind
from infra.api.truth import Basis
from infra.clock import day_number
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot

Days = tuple[int, int]
_DAY_COLUMN: dict[Kind, str] = {"reports": "time_day", "failures": "time_day", "workshop-orders": "start_day"}


def covered(fleet: FleetSnapshot, kind: Kind, as_of: int) -> Days | None:
    """A record after `as_of` must not show that the days before it were covered."""
    held = fleet.holdings[kind]
    if held.covered is None or day_number(held.covered[0]) > as_of:
        return None
    first, last = map(day_number, held.covered)
    if last > as_of:
        data, last = FleetData(fleet), day_number(held.declared[1]) if held.declared else first
        if data.has(kind):
            days = (
                f"SELECT {_DAY_COLUMN[kind]} AS day FROM {data.records(kind)}"
                if kind in _DAY_COLUMN
                else f"FROM {data.rollup(kind, 'days')} WHERE records > 0"
            )
            last = max(
                last,
                data.rows(f"SELECT max({number('day')}) FROM ({days}) WHERE {number('day')} <= ?", as_of)[0][
                    0
                ]
                or last,
            )
    return first, min(last, as_of)


def basis_of(periods: dict[Kind, Days | None], *, has_codes: bool) -> Basis:
    there = {kind for kind in ("reports", "workshop-orders", "failures") if periods[kind]}
    if has_codes or len(there) != 1 or "failures" in there:
        return "all_records"
    return "reports_only" if "reports" in there else "orders_only"


def sources_of(cases: Iterable[Case], basis: Basis) -> set[Kind]:
    """The kinds of record that a fifth or more of the failures come from.

    A few from elsewhere narrow nothing.
    """
    by_rules: tuple[Kind, ...] = ("reports", "workshop-orders")
    by_rules = {"orders_only": by_rules[1:], "reports_only": by_rules[:1]}.get(basis, by_rules)
    origins: Counter[tuple[Kind, ...]] = Counter()
    for case in cases:
        if case.kind == "failure" and case.records:
            kinds = {record.source for record in case.records}
            origins[("logs",) if "code" in kinds else ("failures",) if "failure" in kinds else by_rules] += 1
    return {
        kind for kinds, count in origins.items() if 5 * count >= origins.total() for kind in kinds
    } or set(by_rules)


def overlap(periods: Iterable[Days | None]) -> Days | None:
    known = [period for period in periods if period]
    if not known:
        return None
    first, last = max(period[0] for period in known), min(period[1] for period in known)
    return (first, last) if first <= last else None
