"""Each train's repairs, in time order."""

from collections import defaultdict
from collections.abc import Collection

import pyarrow as pa

from infra.clock import DAY, SECOND, Zone, day_of, zone
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot
from model_service.alerts.episodes import Repair

Repairs = defaultdict[str, list[Repair]]
_REPORTED_WITHIN = 21 * DAY


def day_end(clock: Zone, day: int) -> int:
    return clock.instant(day_of(day + 1)) - SECOND


def of_cases(fleet: FleetSnapshot, cases: pa.Table, trains: Collection[str]) -> Repairs:
    """By one failure type's ground truth."""
    clock, repairs = zone(fleet.settings.timezone), Repairs(list)
    for case in cases.to_pylist():
        if case["train"] in trains and case["kind"] in ("failure", "unreported_repair"):
            repairs[case["train"]].append(
                Repair(
                    begin=clock.instant(day_of(case["day"])),
                    end=day_end(clock, case["last_day"])
                    if case["repaired"] or not case["time"]
                    else case["time"],
                    kind="repair" if case["repaired"] else "failure",
                    in_time=case["kind"] == "unreported_repair",
                )
            )
    return repairs


def of_orders(fleet: FleetSnapshot, trains: Collection[str]) -> Repairs:
    """Every corrective order. One that follows a report or a confirmed failure has not prevented it."""
    clock, data, repairs = zone(fleet.settings.timezone), FleetData(fleet, trains), Repairs(list)
    if not data.has("workshop-orders"):
        return repairs
    failed = defaultdict(list)
    for kind in ("reports", "failures"):
        if data.has(kind):
            for train, time in data.rows(f"SELECT train, epoch_us(time) FROM {data.records(kind)}"):
                failed[train].append(time)
    for train, word, begin, last_day, end in data.rows(f"""SELECT DISTINCT train, type, epoch_us(start),
            coalesce(end_day, start_day) - DATE '1970-01-01', CASE WHEN NOT end_is_date THEN
                epoch_us("end") END
            FROM {data.records("workshop-orders")} ORDER BY ALL"""):
        if fleet.order_type(word) == "corrective":
            end = end or day_end(clock, last_day)
            in_time = not any(begin - _REPORTED_WITHIN <= time <= end for time in failed[train])
            repairs[train].append(Repair(begin, end, "repair", in_time, certain=False))
    return Repairs(list, {train: sorted(own) for train, own in repairs.items()})
