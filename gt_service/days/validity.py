"""Each train's days: on which it can be judged, and from which a model may learn (Techlok, 2.5)."""

from datetime import date

import pyarrow as pa

from gt_service.cases.coverage import covered
from infra.clock import day_number, day_of
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot
from infra.messages.truth import NEVER, DaysQuestion

_NO_STAYS = "SELECT '' AS train, NULL::DATE AS first, NULL::DATE AS last WHERE false"


def train_days(fleet: FleetSnapshot, question: DaysQuestion) -> pa.Table:
    """By train and day, from a train's first log or telemetry to the fleet's last."""
    data = FleetData(fleet, question.trains)
    as_of = day_number(question.as_of) if question.as_of else NEVER
    logs, telemetry = covered(fleet, "logs", as_of), covered(fleet, "telemetry", as_of)
    last = min(
        day_of(max((period[1] for period in (logs, telemetry) if period), default=0)),
        question.last or date.max,
    )
    firsts: dict[str, date] = {}
    for held in (fleet.holdings["logs"], fleet.holdings["telemetry"]):
        for train in held.trains if question.trains is None else held.trains.keys() & question.trains:
            if first := held.trains[train].first_day:
                firsts[train] = min(max(first, question.first or first), firsts.get(train, date.max))
    data.cursor.register(
        "firsts",
        pa.table({"train": pa.array(firsts, pa.string()), "first": pa.array(firsts.values(), pa.date32())}),
    )

    normal = fleet.silent_is_normal if question.silent_is_normal is None else question.silent_is_normal
    if logs is None:
        has_data = "true" if normal else "readings > 0"
    else:
        # Telemetry does not stand in for logs that have yet to be downloaded.
        has_data = (
            f"day BETWEEN DATE '{day_of(logs[0])}' AND DATE '{day_of(logs[1])}'" if normal else "events > 0"
        )
    service = (
        "SELECT '' AS train, NULL::DATE AS in_service_from_day, NULL::DATE AS in_service_to_day WHERE false"
    )
    if data.has("trains"):
        service = f"SELECT train, in_service_from_day, in_service_to_day FROM {data.records('trains')}"
    return data.table(
        f"""WITH calendar AS (SELECT train, first + unnest(range($1 - first + 1))::INT AS day FROM firsts),
            workshop AS (SELECT DISTINCT train, first + unnest(range(least(last, $1) - first + 1))::INT
                AS day, true AS there
                FROM ({_stays(data)}))
        SELECT train, day,
            CASE WHEN day < in_service_from_day OR day > in_service_to_day THEN 'not_in_service'
                 WHEN there THEN 'in_workshop' WHEN {has_data} THEN 'ok' ELSE 'no_data' END AS status,
            status = 'ok' AND coalesce(distance_km > $2, true) AS valid,
            coalesce(events, 0) AS events, coalesce(readings, 0) AS readings, round(distance_km, 3) AS
                distance_km,
            coalesce(active_hours, 0) AS active_hours, available_at, coalesce(there, false) AS in_workshop
        FROM calendar LEFT JOIN {data.days()} USING (train, day) LEFT JOIN workshop USING (train, day)
            LEFT JOIN ({service}) USING (train)
        ORDER BY train, day""",
        last,
        fleet.settings.min_distance_km,
    )


def _stays(data: FleetData) -> str:
    stays = [_NO_STAYS]
    if data.has("workshop-orders"):
        stays.append(
            f"SELECT train, start_day, coalesce(end_day, start_day) FROM {data.records('workshop-orders')}"
        )
    if data.has("reports"):
        # A report cannot have told of workshop days before its own day.
        stays.append(f"""SELECT train, greatest(time_day, coalesce(workshop_start_day, workshop_end_day)),
            coalesce(workshop_end_day, workshop_start_day) FROM {data.records("reports")}
            WHERE coalesce(workshop_start_day, workshop_end_day) IS NOT NULL""")
    return " UNION ALL ".join(stays)
