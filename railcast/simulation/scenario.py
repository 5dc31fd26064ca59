"""What to simulate."""

from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """A fleet and its period. Equal scenarios give equal bytes under the same NumPy and pyarrow.

    The defaults are the demo's fleet. `trains=400, days=730, events_per_day=72, codes=700` is the size of
    Techlok's: about 21 million events.
    """

    seed: int = 0
    trains: int = 40
    days: int = 540
    first_day: date = date(2023, 1, 1)

    events_per_day: float = 30
    """Per train, averaged over all days, idle ones included."""

    codes: int = 300
    """How many diagnostic codes exist. The rarest may never fire in a small fleet."""

    failure_rate: float = 1.0
    """Scales how often both failure types occur, and their false reports with them."""

    precursors: bool = True
    """If false, failures come at one constant rate for all trains and nothing announces them."""

    false_reports_differ: bool = True
    """If false, a false report has the same logs, telemetry and wording as a real one."""

    single_log: bool = False
    """Write all downloads, overlaps included, into one logs.csv, with every event in its closed form."""

    telemetry: int | None = 30
    """Minutes between readings while a train is switched on, or None for no telemetry."""

    def __post_init__(self) -> None:
        _require_between("trains", self.trains, 1, 100_000)
        _require_between("days", self.days, 1, 7_300)
        _require_between("events_per_day", self.events_per_day, 10, 2_000)
        _require_between("codes", self.codes, 40, 5_000)
        _require_between("failure_rate", self.failure_rate, 0, 20)
        _require_between("the year of first_day", self.first_day.year, 1980, 2100)
        if self.telemetry is not None:
            _require_between("telemetry", self.telemetry, 1, 1_440)
        if self.seed < 0:
            raise ValueError(f"seed must not be negative, but is {self.seed}")

    @property
    def last_day(self) -> date:
        return self.date_of(self.days - 1)

    def date_of(self, day: int) -> date:
        """Within the simulation a day is a number, counted from 0 on `first_day`."""
        return self.first_day + timedelta(days=day)


def _require_between(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} must be between {least} and {most}, but is {value}")
