"""The files that no depot has: what really happened, to measure a reconciliation or a model against."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from railcast.simulation.exports import write_json, write_rows
from railcast.simulation.failure_types import FAILURE_TYPES
from railcast.simulation.paperwork import CaseFile, Order, Report
from railcast.simulation.scenario import Scenario

CASE_COLUMNS = (
    "train",
    "failure_type",
    "day",
    "kind",
    "typo",
    "wrong_date",
    "missed_repair",
    "double_repair",
    "visit_after_last_day",
    "workshop_start",
    "workshop_end",
    "precursor",
    "precursor_start",
    "precursor_codes",
    "leak",
    "report_ids",
    "order_ids",
)


def write_cases(
    path: Path,
    scenario: Scenario,
    files: Iterable[CaseFile],
    *,
    report_ids: Mapping[Report, str],
    order_ids: Mapping[Order, str],
) -> None:
    """Flags are 0 or 1, and lists are separated by spaces.

    `typo` and `wrong_date` hold if any of the case's reports has one. The workshop's dates run from the
    first visit to the last. `visit_after_last_day` marks a case whose last visit had not ended when the
    records stop, so that they cannot show all of it.
    """

    def row(file: CaseFile) -> tuple[object, ...]:
        case, precursor = file.case, file.case.precursor
        return (
            file.train,
            case.failure_type.name,
            scenario.date_of(case.day),
            case.kind,
            int(any(report.typo for report in file.reports)),
            int(any(report.day != report.true_day for report in file.reports)),
            int(case.missed_repair),
            int(case.double_repair),
            int(case.last_day >= scenario.days),
            scenario.date_of(case.visits[0].start) if case.visits else "",
            scenario.date_of(case.visits[-1].end) if case.visits else "",
            int(precursor is not None),
            scenario.date_of(precursor.onset) if precursor else "",
            " ".join(map(str, precursor.codes)) if precursor else "",
            int(precursor is not None and precursor.leak > 0),
            " ".join(report_ids[report] for report in file.reports),
            " ".join(order_ids[order] for order in file.orders),
        )

    write_rows(path, CASE_COLUMNS, map(row, files))


def write_malfunction_codes(path: Path) -> None:
    write_json(path, {t.name: [str(number) for number, _, _ in t.malfunction_codes] for t in FAILURE_TYPES})
