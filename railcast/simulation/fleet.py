"""Runs a scenario train by train, so that memory follows one train's log and not the fleet's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from railcast.simulation import exports, truth
from railcast.simulation.catalogue import draw_catalogue
from railcast.simulation.clock import TIMEZONE, Clock
from railcast.simulation.downloads import draw_downloads
from railcast.simulation.draws import Stream
from railcast.simulation.events import draw_events
from railcast.simulation.fault_texts import draw_fault_texts
from railcast.simulation.history import draw_history
from railcast.simulation.log import log_table
from railcast.simulation.operation import draw_operation
from railcast.simulation.paperwork import Clerk, Paperwork
from railcast.simulation.scenario import Scenario
from railcast.simulation.telemetry import telemetry_table
from railcast.simulation.trains import Train, draw_train


@dataclass(frozen=True, kw_only=True)
class SimulatedFleet:
    """The files that were written, and how much they hold."""

    folder: Path
    timezone: str
    """The zone of all times in the files, which carry no offset."""

    logs: tuple[Path, ...]
    reports: Path
    workshop_orders: Path
    telemetry: Path | None
    trains: Path
    codes: Path
    failure_types: Path
    fault_texts: Path
    truth_cases: Path
    truth_malfunction_codes: Path

    event_count: int
    log_row_count: int
    """More than `event_count`, because downloads overlap."""
    download_count: int
    reading_count: int
    """Rows of telemetry."""
    report_count: int
    order_count: int
    """An order may have several lines, each a row."""
    case_count: int


def simulate(
    scenario: Scenario, folder: Path | str, progress: Callable[[float], object] | None = None
) -> SimulatedFleet:
    """Write the scenario's files into a new or empty folder, calling `progress` with the share done.

    Raises FileExistsError for any other folder: a depot's own files go by the same names, and downloads
    left from another run would pass for this fleet's.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty: choose a new or empty folder for the simulated fleet")
    depot = _Depot(scenario, folder)
    for index in range(scenario.trains):
        if progress:
            progress(index / scenario.trains)
        depot.run_train(index)
    fleet = depot.export()
    if progress:
        progress(1.0)
    return fleet


class _Depot:
    """Writes logs and telemetry as they come, and keeps the paperwork until it can be numbered."""

    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self._scenario = scenario
        self._folder = folder
        self._clock = Clock(scenario)
        self._catalogue = draw_catalogue(Stream.CATALOGUE.seeded(scenario.seed), scenario)
        self._trains: list[Train] = []
        self._paperwork = Paperwork()
        self._downloads: list[Path] = []
        self._telemetry = folder / "telemetry.csv"
        self._events = self._log_rows = self._readings = 0
        (folder / "truth").mkdir()
        if not scenario.single_log:
            (folder / "logs").mkdir()

    def run_train(self, index: int) -> None:
        scenario, clock, catalogue = self._scenario, self._clock, self._catalogue
        rng = {stream: stream.seeded(scenario.seed, index) for stream in Stream}
        train = draw_train(rng[Stream.TRAIN], scenario, index)
        self._trains.append(train)
        history = draw_history(rng[Stream.HISTORY], scenario, train)
        Clerk(rng[Stream.PAPERWORK], scenario, train.name, self._paperwork).record(history)

        operation = draw_operation(rng[Stream.OPERATION], scenario, clock, history)
        events = draw_events(
            rng[Stream.EVENTS],
            scenario=scenario,
            clock=clock,
            catalogue=catalogue,
            history=history,
            operation=operation,
        )
        log = log_table(
            rng[Stream.EVENTS],
            train=train.name,
            clock=clock,
            catalogue=catalogue,
            operation=operation,
            events=events,
        )
        self._events += len(log)
        for download in draw_downloads(
            rng[Stream.DOWNLOADS], clock=clock, history=history, operation=operation, events=events
        ):
            if scenario.single_log:
                path, table = self._folder / "logs.csv", download.closed(log)
            else:
                name = f"{train.name}_{scenario.date_of(download.day)}.csv"
                path, table = self._folder / "logs" / name, download.as_read(log)
            exports.append_table(path, table)
            self._downloads.append(path)
            self._log_rows += len(table)

        if scenario.telemetry is not None:
            readings = telemetry_table(
                rng[Stream.TELEMETRY],
                train=train.name,
                minutes=scenario.telemetry,
                scenario=scenario,
                clock=clock,
                operation=operation,
            )
            exports.append_table(self._telemetry, readings)
            self._readings += len(readings)

    def export(self) -> SimulatedFleet:
        scenario, folder, paperwork = self._scenario, self._folder, self._paperwork
        fleet = SimulatedFleet(
            folder=folder,
            timezone=TIMEZONE,
            logs=tuple(dict.fromkeys(self._downloads)),
            reports=folder / "reports.csv",
            workshop_orders=folder / "workshop-orders.csv",
            telemetry=None if scenario.telemetry is None else self._telemetry,
            trains=folder / "trains.csv",
            codes=folder / "codes.csv",
            failure_types=folder / "failure-types.json",
            fault_texts=folder / "fault-texts.csv",
            truth_cases=folder / "truth" / "cases.csv",
            truth_malfunction_codes=folder / "truth" / "malfunction-codes.json",
            event_count=self._events,
            log_row_count=self._log_rows,
            download_count=len(self._downloads),
            reading_count=self._readings,
            report_count=len(paperwork.reports),
            order_count=len(paperwork.orders),
            case_count=len(paperwork.cases),
        )
        report_ids = exports.number_reports(paperwork.reports)
        order_ids = exports.number_orders(paperwork.orders)
        exports.write_reports(fleet.reports, scenario, report_ids)
        exports.write_orders(fleet.workshop_orders, scenario, order_ids)
        exports.write_trains(fleet.trains, self._trains)
        exports.write_codes(fleet.codes, self._catalogue)
        exports.write_failure_types(fleet.failure_types)
        fault_texts = draw_fault_texts(Stream.FAULT_TEXTS.seeded(scenario.seed))
        exports.write_rows(fleet.fault_texts, ("text", "label"), fault_texts)
        truth.write_cases(
            fleet.truth_cases, scenario, paperwork.cases, report_ids=report_ids, order_ids=order_ids
        )
        truth.write_malfunction_codes(fleet.truth_malfunction_codes)
        return fleet
