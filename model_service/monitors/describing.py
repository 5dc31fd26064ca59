"""Streams and episodes in words."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from infra.api.monitors import Chosen, MonitorDefinition, MonitoredTrain, ReferencePeriod
from infra.clock import DAY, Integers, day_number, zone
from infra.messages.fleet import FleetSnapshot
from model_service.alerts.episodes import Episode, Wording
from model_service.monitors.baseline import Baseline
from model_service.monitors.episodes import Episodes
from model_service.monitors.methods import Auto, Mcod, Method
from model_service.monitors.readings import FOREVER, Outliers
from model_service.monitors.series import complaint
from model_service.monitors.streams import counts_codes, period_of, reference_of
from model_service.monitors.tables import StreamRow
from model_service.monitors.watching import Course

_LEAST_PART = 0.1
_STEADY_REFERENCE = 200


def worded(
    episodes: Episodes, definition: MonitorDefinition, course: Course, *, since: int, reset: int
) -> Iterator[Episode]:
    """Those that end at `since` or later. `reset` is where the stream ends."""
    ends = episodes.outliers["time"][episodes.bounds[1:] - 1]
    method = course.learned and course.learned.method
    chosen = method and _chosen(method, definition.variables)
    centres = chosen.centre if chosen and definition.normalize is not False else {}
    for number in range(int(np.searchsorted(ends, since)), len(episodes)):
        outliers = episodes[number]
        opened, end = int(outliers["reported"].min()), int(ends[number])
        lasting = episodes.lasting and number == len(episodes) - 1
        closed = reset if lasting else end
        yield Episode(
            start=int(outliers["time"][0]),
            opened=opened,
            end=end,
            over=None if closed == FOREVER else max(closed, opened),
            signs=outliers["time"],
            rests_on=_rests_on(outliers, method.baseline) if isinstance(method, Auto) else None,
            describe=partial(_by_worst_reading, definition.variables, centres, outliers),
        )


def _by_worst_reading(
    variables: list[str], centres: dict[str, float], outliers: Outliers, own: slice
) -> Wording:
    outliers = outliers[own]
    parts = np.bincount(outliers["variable"], outliers["score"])
    ranked = [at for at in np.argsort(-parts, kind="stable")[:3] if parts[at] >= _LEAST_PART * parts.max()]
    names = [variables[at] for at in ranked]
    leading, centre = outliers[outliers["variable"] == ranked[0]], centres.get(names[0])
    worst = (leading["score"] if centre is None else np.abs(leading["value"] - centre)).argmax()
    summary = (
        f"{', '.join(names)}: {len(outliers):,} unusual reading{'s' * (len(outliers) > 1)}; "
        f"{names[0]} was {leading['value'][worst]:.6g} at the worst"
    ) + ("" if centre is None else f", usually {centre:.4g}")
    return Wording(summary, names)


def _rests_on(outliers: Outliers, baseline: Baseline) -> Integers:
    """A reading that is far off by itself needs no earlier one to be an outlier."""
    variable, index = outliers["variable"], outliers["index"]
    far = np.abs(outliers["value"] - np.take(baseline.centre, variable)) > 4 * np.take(
        baseline.scale, variable
    )
    memory = np.where(far & ~np.isin(variable, baseline.drifting), 0, baseline.reach)
    return np.asarray(outliers["time"][np.searchsorted(index, index - memory)])


def _chosen(method: Method, names: list[str]) -> Chosen | None:
    if not isinstance(method, Auto | Mcod):
        return None
    scaling = method.baseline if isinstance(method, Auto) else method
    chosen = Chosen(
        centre=dict(zip(names, scaling.centre, strict=True)),
        scale=dict(zip(names, scaling.scale, strict=True)),
    )
    if isinstance(method, Mcod):
        chosen.radius, chosen.k = method.radius, method.k
    else:
        chosen.drifting = [names[at] for at in method.baseline.drifting]
        chosen.constant = [names[at] for at in method.baseline.constant]
    return chosen


def described(
    fleet: FleetSnapshot, definition: MonitorDefinition, train: str, row: StreamRow | None
) -> MonitoredTrain:
    """By the train's latest stream."""
    clock, course = zone(fleet.settings.timezone), Course.model_validate(row.course if row else {})
    reset = clock.time(row.since) if row and row.since != -FOREVER else None
    if row is None or not course.days:
        why = complaint(fleet, definition) or _why_none_counts(definition, since_reset=bool(reset))
        return MonitoredTrain(train=train, status="no_data", reset=reset, notes=[why])
    shown = MonitoredTrain(
        train=train,
        status="ok" if course.any_judged else "learning",
        alerting=row.alerting,
        readings=sum(course.counts),
        outliers=row.outliers,
        last_reading=clock.time(course.last_time),
        reset=reset,
    )
    behind = day_number(fleet.last_day) - course.days[-1] if fleet.last_day else 0
    if behind > definition.silent_days:
        shown.status = "no_data"
        shown.notes.append(f"Its last reading that counts is {behind} days behind the fleet's last day.")
    if not course.any_judged:
        what, size = (
            ("first window", definition.window_and_slide[0])
            if course.learned
            else ("reference", reference_of(fleet, definition))
        )
        needed = f" of {size:,} readings" if isinstance(size, int) else ""
        shown.notes.append(f"Its {what}{needed} is not full yet.")
    if definition.method == "mcod" and row.outliers > shown.readings / 2:
        shown.notes.append(
            "Most readings are outliers. Give a longer window, a larger radius or a smaller k."
        )
    if course.learned and course.learned.reference:
        first, last = course.learned.reference
        shown.reference_from, shown.reference_to = clock.time(first), clock.time(last)
        shown.chosen = _chosen(course.learned.method, definition.variables)
        shown.reference_suspect = bool(course.learned.doubts)
        shown.notes += [
            f"The reference may not be healthy: in it, {definition.variables[at]} {why}."
            for at, why in course.learned.doubts
        ]
        if course.learned.readings < _STEADY_REFERENCE and not counts_codes(fleet, definition):
            shown.notes.append(
                f"A reference of under {_STEADY_REFERENCE} readings can give more false alarms than stated."
            )
        if isinstance(definition.reference, ReferencePeriod):
            begin, end = period_of(fleet, definition.reference)
            if first < begin or last >= end:
                shown.notes.append(
                    "It has too few readings in the reference period, so its first ones serve."
                )
        if last - first < DAY < course.last_time - last and row.outliers > shown.readings / 2:
            shown.notes.append(
                "Most readings are outliers, and the reference is shorter than a day. "
                "If the train is healthy, give a reference that covers all its normal use, such as P7D."
            )
    return shown


def _why_none_counts(definition: MonitorDefinition, *, since_reset: bool) -> str:
    needs = (
        ["a value of every variable"]
        if len(definition.variables) == 1
        else ["a value of every variable at one time (or within `hold`)"]
    )
    needs += ["a gate that holds and has settled"] * bool(definition.gate)
    return (
        f"No reading counts {'since its reset' if since_reset else 'so far'}. One needs "
        f"{' and '.join(needs)}."
    )
