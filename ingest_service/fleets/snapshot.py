"""What a fleet holds and which days that covers, put together from its parts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from sqlalchemy import Text, cast
from sqlmodel import col, or_, select

from infra.api.fleets import KINDS
from infra.clock import day_of, zone
from infra.database import reading
from infra.fleet_data import FleetData
from infra.messages.fleet import SLOTS, FleetSnapshot, Holdings, Part, StoredVariable, TrainRecords
from ingest_service.order_types import order_types
from ingest_service.records.parts import TrainInPart
from ingest_service.tables import PartRow, UploadRow, VariableRow, fleet_or_raise

_built: dict[str, FleetSnapshot] = {}


def current_snapshot(name: str) -> FleetSnapshot:
    with reading() as session:
        version = fleet_or_raise(session, name).version
    if (known := _built.get(name)) is None or known.version != version:
        known = _built[name] = _assemble(name, whole=True)
    return known


def snapshot_for_editing(name: str) -> FleetSnapshot:
    """The settings, the variables and the train list alone. Listing the other parts grows with the fleet."""
    return _assemble(name, whole=False)


def _assemble(name: str, *, whole: bool) -> FleetSnapshot:
    with reading() as session:
        fleet = fleet_or_raise(session, name)
        chosen = select(PartRow).where(PartRow.fleet == name).order_by(col(PartRow.id))
        parts = session.exec(chosen if whole else chosen.where(PartRow.kind == "trains")).all()
        filled = session.exec(
            select(PartRow.kind, cast(col(PartRow.variables), Text)).where(PartRow.fleet == name).distinct()
        ).all()
        variables = session.exec(
            select(VariableRow).where(VariableRow.fleet == name).order_by(col(VariableRow.id))
        ).all()
        declaring = or_(col(UploadRow.covers_from).is_not(None), col(UploadRow.covers_to).is_not(None))
        uploads = session.exec(
            select(UploadRow).where(
                UploadRow.fleet == name, whole, or_(declaring, UploadRow.kind == "workshop-orders")
            )
        ).all()
    holdings = {
        kind: _holdings(
            [part for part in parts if part.kind == kind],
            [variable for variable in variables if variable.source == kind],
            {name for of_kind, names in filled if of_kind == kind for name in json.loads(names)},
            [upload for upload in uploads if upload.kind == kind],
        )
        for kind in KINDS
    }
    share, dense = _density(holdings["logs"], holdings["telemetry"])
    settings = fleet.settings
    made = FleetSnapshot(
        name=name,
        version=fleet.version,
        settings=settings,
        holdings=holdings,
        order_types=order_types(settings.order_types),
        share_of_days_with_records=share,
        silent_is_normal=not dense if settings.silent_days == "auto" else settings.silent_days == "normal",
    )
    if holdings["workshop-orders"].parts:
        holdings["workshop-orders"].covered = _orders_covered(
            made, [one for one in uploads if one.kind == "workshop-orders"]
        )
    return made


def _period(days: Iterable[date | None]) -> tuple[date, date] | None:
    known = [day for day in days if day]
    return (min(known), max(known)) if known else None


def _declared(uploads: Iterable[UploadRow]) -> list[date | None]:
    return [day for upload in uploads for day in (upload.covers_from, upload.covers_to)]


def _days(shares: Iterable[TrainInPart]) -> tuple[date, date] | tuple[None, None]:
    numbers = [day for share in shares for day in (share.first_day, share.last_day) if day is not None]
    return (day_of(min(numbers)), day_of(max(numbers))) if numbers else (None, None)


def _holdings(
    parts: Sequence[PartRow], variables: Sequence[VariableRow], filled: set[str], uploads: Sequence[UploadRow]
) -> Holdings:
    held = Holdings()
    by_train: defaultdict[str, list[TrainInPart]] = defaultdict(list)
    for part in parts:
        shares = {train: TrainInPart(*figures) for train, figures in part.trains.items()}  # type: ignore[arg-type]
        first, last = _days(shares.values())
        held.parts.append(
            Part(
                records=part.file,
                rollups=part.rollups,
                first_day=first,
                last_day=last,
                trains=frozenset(shares),
            )
        )
        for train, share in shares.items():
            by_train[train].append(share)
    declared: defaultdict[str, list[date | None]] = defaultdict(list)
    for upload in uploads:
        for train in upload.covers_trains:
            declared[train] += _declared([upload])
    for train, own in sorted(by_train.items()):
        first, last = _days(own)
        held.trains[train] = TrainRecords(
            records=sum(share.records for share in own),
            days=sum(share.days for share in own),
            first_day=first,
            last_day=last,
            covered=_period([first, last, *declared[train]]),
            version=max(share.version for share in own),
        )
    for variable in variables:
        slots = [slot for slot in SLOTS if f"{variable.key}_{slot}" in filled]
        if slots or variable.set_by_user:
            held.variables[variable.key] = StoredVariable(name=variable.name, kind=variable.kind, slots=slots)
    held.covered = _period(
        [*(day for part in held.parts for day in (part.first_day, part.last_day)), *_declared(uploads)]
    )
    held.declared = _period(_declared(uploads))
    return held


def _density(logs: Holdings, telemetry: Holdings) -> tuple[float | None, bool]:
    """The share of days with a log, and whether a day without one is too unusual to be chance."""
    trains, span = logs.trains.values(), 0
    for name, train in logs.trains.items():
        sensed = telemetry.trains.get(name, train)
        if seen := _period([train.first_day, train.last_day, sensed.first_day, sensed.last_day]):
            span += (seen[1] - seen[0]).days + 1
    if not span:
        return None, True
    days, events = sum(train.days for train in trains), sum(train.records for train in trains)
    return round(days / span, 4), days >= span / 2 or events >= 10 * days


def _orders_covered(fleet: FleetSnapshot, uploads: Sequence[UploadRow]) -> tuple[date, date] | None:
    """A visit that is only planned shows nothing of the days up to it."""
    exported = min(zone(fleet.settings.timezone).today(), max(upload.uploaded for upload in uploads).date())
    data = FleetData(fleet)
    starts = data.cursor.execute(
        f"SELECT DISTINCT type, start_day FROM {data.records('workshop-orders')}"
    ).fetchall()
    planned_after = min(fleet.last_day or exported, exported)
    scheduled = {word for word in {word for word, _ in starts} if fleet.order_type(word) == "scheduled"}
    happened = [day for word, day in starts if day <= (planned_after if word in scheduled else exported)]
    return _period([*happened, *_declared(uploads)])
