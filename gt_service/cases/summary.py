"""A failure type in figures."""

from collections import Counter
from statistics import mean, median

import pyarrow.compute as pc

from gt_service.cases.truth import Truth
from gt_service.days.validity import train_days
from infra.api.truth import TrainTally, TruthSummary
from infra.clock import day_number
from infra.messages.fleet import FleetSnapshot
from infra.messages.truth import DaysQuestion


def summary(fleet: FleetSnapshot, truth: Truth) -> TruthSummary:
    kinds = Counter(case.kind for case in truth.cases)
    failures = [case for case in truth.cases if case.kind == "failure"]
    layovers = [case for case in truth.cases if case.kind == "unnecessary_layover" and not case.pending]
    waits = [
        max(next(stay.start for stay in case.stays() if stay.repaired) - case.reported, 0)
        for case in failures
        if case.repaired and case.reported is not None
    ]
    failed, laid_over = Counter(case.train for case in failures), Counter(case.train for case in layovers)
    worst = sorted(failed | laid_over, key=lambda train: (-failed[train], -laid_over[train], train))
    first, last = truth.outline.covered or (None, None)
    days_between, km_between = _between_failures(fleet, truth)
    return TruthSummary(
        basis=truth.outline.basis,
        notes=truth.outline.notes,
        covered_from=first,
        covered_to=last,
        failures=len(failures),
        unnecessary_layovers=kinds["unnecessary_layover"],
        unreported_repairs=kinds["unreported_repair"],
        unconfirmed_reports=kinds["unconfirmed_report"],
        pending=sum(case.pending for case in truth.cases),
        layover_share=len(layovers) / (len(layovers) + len(failures)) if layovers or failures else None,
        layover_cost=round(sum(record.cost or 0 for case in layovers for record in case.records), 2),
        missed_repairs=sum(case.missed_repair for case in failures),
        double_repairs=sum(case.double_repair for case in failures),
        mean_days_to_repair=mean(waits) if waits else None,
        median_days_to_repair=median(waits) if waits else None,
        mean_days_between_failures=days_between,
        mean_km_between_failures=km_between,
        worst_trains=[
            TrainTally(train=train, failures=failed[train], unnecessary_layovers=laid_over[train])
            for train in worst[:10]
        ],
    )


def _between_failures(fleet: FleetSnapshot, truth: Truth) -> tuple[float | None, float | None]:
    """Exposure over failures. The mean gap between failures would leave out the trains that never failed."""
    if truth.outline.covered is None:
        return None, None
    first, last = truth.outline.covered
    failures = [
        case
        for case in truth.cases
        if case.kind == "failure" and day_number(first) <= case.day <= day_number(last)
    ]
    days = train_days(fleet, DaysQuestion(first=first, last=last))
    if len(days) == 0:
        trains = set[str]().union(*(held.trains for held in fleet.holdings.values()))
        return round(len(trains) * ((last - first).days + 1) / len(failures), 1) if failures else None, None
    days = days.filter(pc.not_equal(days["status"], "not_in_service"))
    spans = days.group_by("train").aggregate([("day", "min"), ("day", "max")]).to_pylist()
    watched = {
        span["train"]: range(day_number(span["day_min"]), day_number(span["day_max"]) + 1) for span in spans
    }
    if not (count := sum(case.day in watched.get(case.train, ()) for case in failures)):
        return None, None
    distance = pc.sum(days["distance_km"]).as_py()
    return round(len(days) / count, 1), distance and round(distance / count)
