"""Keeping the forecasts, and their alerts, in step with the records and with the chronicles that are on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from sqlmodel import Session

from infra import store
from infra.api.chronicles import Chronicle
from infra.clock import Integers, day_number, zone
from infra.database import reading
from infra.errors import Problem
from infra.fleet_data import snapshot
from infra.jobs.queue import NoArguments
from infra.jobs.run import Run, handles
from infra.messages.fleet import FleetSnapshot
from infra.messages.jobs import RECOGNISE
from model_service.alerts import repairs
from model_service.alerts.episodes import Episode, Wording
from model_service.alerts.life import Told, reconcile
from model_service.chronicles.forecast_files import (
    SCHEMA,
    About,
    Gist,
    Sheet,
    read_forecasts,
    write_forecasts,
)
from model_service.chronicles.history import Failures
from model_service.chronicles.judging import borne_out
from model_service.chronicles.loading import Records, dated_by_day
from model_service.chronicles.matching import Forecasts, distinct, forecasts
from model_service.chronicles.tables import ChronicleRow, ForecastsRow, chronicles_of, forecasts_of
from model_service.chronicles.wording import items_in, pattern_of
from model_service.fingerprints import digest, train_digests
from model_service.upstream import Upstream


class _Seen(BaseModel):
    everything: str = ""
    trains: dict[str, str] = {}
    last_day: int = 0


@dataclass
class _Update:
    failure_type: str
    seen: _Seen
    file: str | None
    told: Told

    def commit(self, session: Session, fleet: str) -> None:
        row = session.get(ForecastsRow, (fleet, self.failure_type))
        if row is None:
            store.discard(session, [self.file])
            return
        store.discard(session, {row.file} - {self.file})
        row.file, row.seen = self.file, self.seen.model_dump()
        reconcile(session, fleet, self.told)


@handles(RECOGNISE)
def recognise(run: Run, _: NoArguments) -> None:
    with reading() as session:
        types = [
            (row, chronicles_of(session, run.fleet, row.failure_type))
            for row in forecasts_of(session, run.fleet)
        ]
    updates, stuck = [], None
    for row, chronicles in types:
        try:
            updates.append(_catch_up(snapshot(run.fleet), row, [one for one in chronicles if one.enabled]))
        except Problem as problem:
            if problem.status == 503:
                raise
            # One type's trouble, such as a deleted classifier, must not leave the others behind.
            stuck = stuck or problem
    with run.finish(failure=stuck) as session:
        for update in filter(None, updates):
            update.commit(session, run.fleet)


def _catch_up(fleet: FleetSnapshot, row: ForecastsRow, enabled: list[ChronicleRow]) -> _Update | None:
    if not enabled and row.file is None:
        return None
    truth, before = Upstream.as_it_is(fleet, row.failure_type), _Seen.model_validate(row.seen)
    cases, chronicles = truth.cases(), [one.public() for one in enabled]
    about = About(
        failure_type=row.failure_type,
        timezone=fleet.settings.timezone,
        by_day=dated_by_day(cases),
        chronicles={one.id: Gist(mined_until=one.mined_until, **one.described) for one in enabled},
    )
    definition = truth.outline().definition.model_dump(mode="json")
    for one in enabled:
        if one.definition != definition:
            about.chronicles[one.id].precision = None
    seen = _Seen(
        everything=digest((about, chronicles, fleet.settings, fleet.silent_is_normal)),
        trains=train_digests(fleet, cases),
        last_day=day_number(fleet.last_day) if fleet.last_day else 0,
    )
    if seen == before:
        return None
    changed = {
        train
        for train in seen.trains.keys() | before.trains.keys()
        if seen.everything != before.everything or seen.trains.get(train) != before.trains.get(train)
    }
    old = read_forecasts(row.file)
    pieces = [old.filter(pc.invert(pc.is_in(old["train"], pa.array(changed, pa.string()))))]
    if chronicles and changed:
        pieces += _matches(Records(truth, cases, sorted(changed)), chronicles)
    rows = pa.concat_tables(pieces).sort_by([(name, "ascending") for name in ("train", "fired", "chronicle")])
    unchanged = seen.everything == before.everything and rows.equals(old)
    sheet = Sheet.of(rows, about)
    # Another train's new day can let a forecast run out.
    running = rows["train"].take(np.flatnonzero(sheet.last_day >= min(seen.last_day, before.last_day)))
    episodes = {
        train: list(_episodes(sheet, train, seen.last_day))
        for train in sorted(changed | set(running.to_pylist()))
    }
    return _Update(
        row.failure_type,
        seen,
        row.file if unchanged else write_forecasts(rows, about) if enabled else None,
        Told(
            "chronicle", row.failure_type, about.timezone, episodes, repairs.of_cases(fleet, cases, episodes)
        ),
    )


def _matches(records: Records, chronicles: list[Chronicle]) -> Iterator[pa.Table]:
    alike = defaultdict(list)
    for chronicle in chronicles:
        alike[chronicle.chatter_minutes].append(chronicle)
    for chatter_minutes, some in alike.items():
        items = items_in(some)
        events = records.events(items, chatter_minutes)
        for chronicle in some:
            found = distinct(
                forecasts(pattern_of(chronicle, items), events, records.failures), records.failures
            )
            columns = [
                pa.array(records.trains, pa.string()).take(found.train),
                np.full(len(found.train), chronicle.id),
                found.fired,
                found.earliest,
                found.latest,
                found.matched.tolist(),
                _failed(found, records.failures),
            ]
            yield pa.table(columns, schema=SCHEMA)


def _failed(found: Forecasts, failures: Failures) -> Integers:
    times, (right, failure) = np.full(len(found.train), -1), borne_out(found, failures)
    times[right] = failures.earliest[failure]
    return times


def _episodes(sheet: Sheet, train: str, today: int) -> Iterator[Episode]:
    """Forecasts that overlap are one alert, which the latest of them words."""
    clock, own = zone(sheet.about.timezone), sheet.standing(train, -(2**31), 2**31)
    episode = None
    for done, row in enumerate(sheet.rows.take(own).to_pylist(), 1):
        failed = 0 <= row["failed"] <= row["latest"]
        start, end, signs = row["matched"][0], row["failed"] if failed else row["latest"], [row["fired"]]
        if sheet.about.by_day and not failed:
            end = repairs.day_end(clock, clock.day(end))
        if episode and start <= episode.end:
            start, end, signs = min(episode.start, start), max(episode.end, end), [*episode.signs, *signs]
        elif episode:
            yield episode
        episode = Episode(
            start=start,
            opened=signs[0],
            end=end,
            over=end if failed or clock.day(end) < today else None,
            signs=np.array(signs),
            describe=partial(_by_latest_forecast, sheet, own[done - len(signs) : done]),
        )
    if episode:
        yield episode


def _by_latest_forecast(sheet: Sheet, rows: Integers, own: slice) -> Wording:
    item = sheet.item(rows[own][-1])
    return Wording(
        f"{item['text']}. Expected from {item['earliest']} to {item['latest']}.",
        [code for event in item["matched"] for code in event["codes"]],
    )
