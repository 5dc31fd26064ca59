"""What a fleet's data covers, and what in it deserves a second look."""

from collections import Counter, defaultdict
from datetime import timedelta

from infra.api.fleets import Kind, KindCoverage, NewCode, Quality, Span, TrainQuality
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot
from ingest_service.quality.ids import suspect_ids

_RECORDED: tuple[Kind, ...] = ("logs", "telemetry")
_WRITTEN: tuple[Kind, ...] = ("reports", "workshop-orders", "failures")


def quality(fleet: FleetSnapshot) -> Quality:
    data = FleetData(fleet)
    recorded = {train for kind in _RECORDED for train in fleet.holdings[kind].trains}
    records: Counter[str] = Counter()
    for kind in _RECORDED + _WRITTEN:
        records.update({train: held.records for train, held in fleet.holdings[kind].trains.items()})
    codes = data.rows(f"""SELECT value, min(day), sum(count) FROM {data.rollup("logs", "codes")} WHERE
        count > 0
        GROUP BY ALL ORDER BY 2 DESC, 1""")
    described = (
        {code for (code,) in data.rows(f"SELECT code FROM {data.records('codes')}")}
        if data.has("codes")
        else set()
    )
    first, last = (
        (codes[-1][1], max(part.last_day for part in fleet.holdings["logs"].parts if part.last_day))
        if codes
        else (None, None)
    )
    month = timedelta(days=30)
    return Quality(
        coverage=[_coverage(fleet, kind, len(described)) for kind in fleet.holdings],
        silent_days="normal" if fleet.silent_is_normal else "missing",
        share_of_days_with_records=fleet.share_of_days_with_records,
        trains=_trains(data),
        constant_variables=sorted({name for kind in _RECORDED for name in _constants(data, kind)}),
        new_codes=[
            NewCode(code=code, first_day=day, events=events)
            for code, day, events in codes
            if first and last and day > max(last - month, first + month / 4)
        ],
        codes_without_description=sorted({code for code, _, _ in codes} - described) if described else [],
        trains_without_logs=sorted(records.keys() - recorded),
        suspect_ids=suspect_ids(
            records, (recorded or set(records)) | (fleet.holdings["trains"].trains.keys() & records.keys())
        ),
    )


def _coverage(fleet: FleetSnapshot, kind: Kind, codes: int) -> KindCoverage:
    held = fleet.holdings[kind]
    first, last = held.covered or (None, None)
    records = codes if kind == "codes" else sum(train.records for train in held.trains.values())
    return KindCoverage(kind=kind, records=records, first_day=first, last_day=last)


def _trains(data: FleetData) -> list[TrainQuality]:
    # Telemetry that still flows must not hide that a train's logs are overdue.
    data.cursor.execute(f"""CREATE TEMP TABLE active AS
        SELECT train, day, day - lag(day) OVER (PARTITION BY train ORDER BY day) - 1 AS silence
        FROM (FROM {data.days()} QUALIFY if(sum(events) OVER (PARTITION BY train) > 0, events,
            readings) > 0)""")
    # A gap is a silence that the train's usual rhythm, taken without its longest silence, all but rules out.
    gaps: defaultdict[str, list[Span]] = defaultdict(list)
    for train, day, silence in data.rows("""SELECT train, day, silence FROM active JOIN
            (SELECT train, count(*) / (count(*) + sum(silence) - max(silence)) AS rate FROM active GROUP BY
            ALL)
            USING (train) WHERE silence >= 3 AND (1 - rate) ** silence < 1e-4 ORDER BY silence DESC, day"""):
        gaps[train].append(Span(first_day=day - timedelta(days=silence), last_day=day - timedelta(days=1)))
    return [
        TrainQuality(
            train=train,
            first_day=first,
            last_day=last,
            days_with_records=days,
            days_since_last_log=((data.fleet.last_day or last) - last).days,
            gap_days=sum((gap.last_day - gap.first_day).days + 1 for gap in gaps[train]),
            gaps=gaps[train][:10],
        )
        for train, first, last, days in data.rows(
            "SELECT train, min(day), max(day), count(*) FROM active GROUP BY ALL ORDER BY train"
        )
    ]


def _constants(data: FleetData, kind: Kind) -> list[str]:
    keys = data.rows(f"""SELECT variable FROM {data.rollup(kind, "numbers")} GROUP BY ALL HAVING
        min(min) = max(max)
        UNION ALL SELECT variable FROM {data.rollup(kind, "states")} GROUP BY ALL HAVING min(value) =
            max(value)""")
    return [data.fleet.holdings[kind].variables[key].name for (key,) in keys]
