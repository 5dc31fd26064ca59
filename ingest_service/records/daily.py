"""The daily roll-ups as the API answers them."""

from infra.api.fleets import CodeDay, DailyRollup, Kind, NumberDay
from infra.clock import SECOND
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot
from infra.web.lists import Period

_SOURCES: tuple[Kind, ...] = ("logs", "telemetry")


class DailyList:
    def __init__(self, fleet: FleetSnapshot, train: str | None, period: Period) -> None:
        self._fleet = fleet
        data = FleetData(fleet, None if train is None else [train])
        # A day that an event merely spans has no record, but it has that event's duration.
        self._days = data.table(
            f"""SELECT train, day, coalesce(events, 0) AS events, coalesce(readings, 0) AS readings,
                uptime_hours, distance_km
            FROM {data.days()} FULL JOIN (SELECT DISTINCT train, day FROM
                {data.rollup("logs", "codes")} WHERE count = 0)
            USING (train, day) WHERE day BETWEEN ? AND ? ORDER BY train, day""",
            *period.bounds,
        )

    def __len__(self) -> int:
        return int(self._days.num_rows)

    def build(self, start: int, stop: int) -> list[DailyRollup]:
        page = self._days.slice(start, stop - start)
        items = {
            (day["train"], day["day"]): DailyRollup(**day, codes={}, states={}, variables={})
            for day in page.to_pylist()
        }
        data = FleetData(self._fleet, {train for train, _ in items})
        data.cursor.register("page", page.select(["train", "day"]))
        totals = f"sum(count), sum(micros) / {SECOND}"
        rest = "SEMI JOIN page USING (train, day) GROUP BY ALL ORDER BY ALL"
        for train, day, code, count, seconds in data.rows(
            f"SELECT train, day, value, {totals} FROM {data.rollup('logs', 'codes')} {rest}"
        ):
            items[train, day].codes[code] = CodeDay(count=count, seconds=seconds)
        for source in _SOURCES:
            names = self._names(source)
            states = (
                f"SELECT train, day, variable, value, {totals} FROM {data.rollup(source, 'states')} {rest}"
            )
            for train, day, key, state, count, seconds in data.rows(states):
                items[train, day].states.setdefault(names[key], {})[state] = CodeDay(
                    count=count, seconds=seconds
                )
            numbers = (
                "SELECT train, day, variable, count, mean, min, max, variance FROM "
                f"{data.numbers(source)} {rest}"
            )
            for train, day, key, *figures in data.rows(numbers):
                items[train, day].variables[names[key]] = NumberDay(
                    **dict(zip(NumberDay.model_fields, figures, strict=True))
                )
        return list(items.values())

    def _names(self, source: Kind) -> dict[str, str]:
        in_logs = self._fleet.holdings["logs"].variables if source == "telemetry" else {}
        variables = self._fleet.holdings[source].variables
        return {
            key: f"{one.name} (telemetry)" if key in in_logs else one.name for key, one in variables.items()
        }
