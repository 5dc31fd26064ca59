"""The depot's files, each in the dialect of the system that it would come from."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from railcast.simulation.catalogue import Catalogue
from railcast.simulation.failure_types import FAILURE_TYPES
from railcast.simulation.paperwork import Order, Report
from railcast.simulation.scenario import Scenario
from railcast.simulation.trains import Train


def write_rows(
    path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], *, delimiter: str = ","
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def append_table(path: Path, table: pa.Table) -> None:
    """Add bulk rows to a file, which starts with the header if it is new."""
    with path.open("ab") as file:
        if file.tell() == 0:
            file.write(",".join(table.column_names).encode() + b"\n")
        pyarrow.csv.write_csv(
            table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        )


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def number_reports(reports: Iterable[Report]) -> dict[Report, str]:
    """Ids run through the fleet in order of time, so that they reveal nothing else."""
    ordered = sorted(reports, key=lambda report: (report.true_day, report.train, report.text))
    return {report: f"M{number:06}" for number, report in enumerate(ordered, start=1)}


def number_orders(orders: Iterable[Order]) -> dict[Order, str]:
    ordered = sorted(orders, key=lambda order: (order.visit.start, order.train))
    return {order: f"A{number:06}" for number, order in enumerate(ordered, start=1)}


def write_reports(path: Path, scenario: Scenario, ids: Mapping[Report, str]) -> None:
    def german(day: int) -> str:
        return scenario.date_of(day).strftime("%d.%m.%Y")

    rows = (
        (
            report_id,
            report.train,
            german(report.day),
            report.text,
            german(report.visit.start) if report.visit else "",
            german(report.visit.end) if report.visit else "",
            int(report.delayed),
        )
        for report, report_id in ids.items()
    )
    header = ("id", "BAUNR", "DATE", "TEXT", "workshop_start", "workshop_end", "delayed")
    write_rows(path, header, rows, delimiter=";")


def write_orders(path: Path, scenario: Scenario, ids: Mapping[Order, str]) -> None:
    rows = (
        (
            order_id,
            number,
            order.train,
            scenario.date_of(order.visit.start),
            scenario.date_of(order.visit.end),
            line.component,
            line.activity,
            line.text,
            f"{line.cost:.2f}",
            order.type,
        )
        for order, order_id in ids.items()
        for number, line in enumerate(order.lines, start=1)
    )
    header = ("id", "line", "train", "start", "end", "component", "activity", "text", "cost", "type")
    write_rows(path, header, rows)


def write_trains(path: Path, trains: Iterable[Train]) -> None:
    write_rows(path, ("train", "model", "year_built"), ((t.name, t.model, t.year_built) for t in trains))


def write_codes(path: Path, catalogue: Catalogue) -> None:
    rows = ((code.number, code.system, code.subsystem, code.description) for code in catalogue.codes)
    write_rows(path, ("code", "system", "subsystem", "description"), rows)


def write_failure_types(path: Path) -> None:
    write_json(path, {t.name: {"keywords": t.keywords, "components": [t.component]} for t in FAILURE_TYPES})
