"""A variable's readings, thinned for a plot without losing a peak or an outlier."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import pyarrow as pa

from infra.clock import day_number, zone
from infra.messages.fleet import FleetSnapshot
from infra.web.lists import Period
from model_service.monitors.loading import Loader
from model_service.monitors.outlier_files import read_outliers
from model_service.monitors.readings import OUTLIER
from model_service.monitors.series import series_of
from model_service.monitors.tables import MonitorRow


def stretches(
    fleet: FleetSnapshot,
    train: str,
    variable: str,
    period: Period,
    points: int,
    files: Sequence[tuple[MonitorRow, str | None]],
) -> pa.Table:
    """`files` are the train's outliers, each with its monitor."""
    first, last = map(day_number, period.bounds)
    loader = Loader(fleet, [train], first)
    rows = (
        loader.joined([variable], [], timedelta(0))
        or "(SELECT 0::BIGINT AS time, 0 AS day, 0.0::DOUBLE AS v0 WHERE false)"
    )
    series, found = series_of(fleet, variable), [np.empty(0, OUTLIER)]
    for monitor, file in files:
        if own := [
            at for at, name in enumerate(monitor.definition.variables) if series_of(fleet, name) == series
        ]:
            outliers = read_outliers(file)
            found.append(outliers[np.isin(outliers["variable"], own)])
    loader.data.cursor.register(
        "outliers",
        pa.table(
            {
                "time": np.unique(np.concatenate(found)["time"]),
            }
        ),
    )
    table = loader.data.table(f"""WITH readings AS MATERIALIZED (SELECT time, v0 AS value FROM {rows}
        WHERE day <= {last}),
            span AS (SELECT min(time) AS begin, CASE WHEN count(*) > {points} THEN (max(time) - begin)
                // {points} + 1 ELSE 1 END AS width,
                avg(value) AS usual FROM readings)
        SELECT min(time) AS time, count(*) AS readings, round(avg(value), 9) AS mean, min(value) AS
            min, max(value) AS max,
            count(odd) AS outliers, arg_max(value, abs(value - usual)) FILTER (odd) AS outlier_value
        FROM readings CROSS JOIN span LEFT JOIN (SELECT time, true AS odd FROM outliers) USING (time)
        GROUP BY (time - begin) // width ORDER BY 1""")
    times = table["time"].combine_chunks()
    return table.set_column(0, "time", zone(fleet.settings.timezone).iso(times, pa.repeat(False, len(times))))
