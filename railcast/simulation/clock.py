"""Real instants, in epoch seconds, and how a German depot's clock shows them."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from railcast.simulation.draws import Flags, Ints
from railcast.simulation.scenario import Scenario

TIMEZONE = "Europe/Berlin"
MINUTE = 60
HOUR = 3_600
DAY = 86_400


class Clock:
    """Converts by table look-up, since formatting millions of times one by one would take minutes."""

    def __init__(self, scenario: Scenario) -> None:
        zone = ZoneInfo(TIMEZONE)
        dates = [scenario.date_of(day) for day in range(scenario.days + 1)]
        self.midnights: Ints = np.array([int(datetime.combine(d, time(), zone).timestamp()) for d in dates])
        self.start = int(self.midnights[0])
        self.end = int(self.midnights[-1])
        hours = (datetime.fromtimestamp(hour, zone) for hour in range(self.start, self.end + 1, HOUR))
        origin = datetime.combine(scenario.first_day, time(), zone)
        # Python subtracts two times of one zone by their wall clocks, which is what is wanted here.
        self._wall_hours: Ints = np.array([int((hour - origin).total_seconds()) for hour in hours])
        self._dates = pa.array([d.isoformat() for d in dates])
        self._times = pa.array([f"{s // HOUR:02}:{s // MINUTE % 60:02}:{s % 60:02}" for s in range(DAY)])

    def wall_seconds(self, instants: Ints) -> Ints:
        """Seconds on the wall clock since the first midnight. An hour repeats each autumn."""
        hours, seconds = np.divmod(instants - self.start, HOUR)
        wall: Ints = self._wall_hours[hours] + seconds
        return wall

    def texts(self, instants: Ints, *, missing: Flags | None = None) -> pa.Array:
        """ISO 8601 without an offset."""
        days, seconds = np.divmod(self.wall_seconds(instants), DAY)
        dates = self._dates.take(pa.array(days, mask=missing))
        return pc.binary_join_element_wise(dates, self._times.take(seconds), "T")
