"""Proposing a gate: the operating state in which the watched variables are calmest.

Only variables that look like a state are tried: states, booleans, and numbers that often take one exact
value, as a speed does 0. A smoothly varying one, such as a temperature, may be a symptom of the very fault.
"""

from collections.abc import Iterator
from datetime import timedelta
from itertools import combinations

import numpy as np

from infra.api.monitors import Condition, Gate, GateProposals, MonitorDefinition, ProposedGate
from infra.clock import SECOND, Integers, day_number
from infra.fleet_data import snapshot
from infra.jobs.run import Run, handles
from infra.messages.fleet import FleetSnapshot
from model_service.monitors.jobs import PROPOSE_GATE, OfMonitor
from model_service.monitors.loading import Loader, number
from model_service.monitors.readings import Values
from model_service.monitors.series import series_of
from model_service.monitors.streams import kinds_read, trains_read

MOST_TRAINS, MOST_ROWS, MOST_VARIABLES, MOST_CONDITIONS = 12, 200_000, 100, 60
LEAST_SHARE = 0.15
WORTH_IT = 0.9
"""A gate, and a second condition in it, must bring the spread down to this share."""
_PAIRED = 6


@handles(PROPOSE_GATE)
def propose_gate(run: Run, asked: OfMonitor) -> None:
    fleet, definition = snapshot(run.fleet), asked.definition
    loader = _sample(fleet, definition)
    conditions = list(_candidates(run, fleet, definition, loader))[:MOST_CONDITIONS]
    proposals = []
    if conditions and (rows := loader.joined(definition.variables, conditions, definition.hold)):
        table = loader.data.table(
            f"SELECT *, dense_rank() OVER (ORDER BY train) - 1 AS own FROM {rows} ORDER BY train, time"
        )
        values, held = (
            np.column_stack([table[f"{prefix}{at}"].to_numpy() for at in range(len(names))])
            for prefix, names in (("v", definition.variables), ("held", conditions))
        )
        if len(table) >= 100:
            proposals = calmest(table["own"].to_numpy(), table["time"].to_numpy(), values, conditions, held)
    message = (
        f"The first keeps {proposals[0].share_kept:.0%} of the readings, with {proposals[0].spread:.0%} of "
        "the spread. Check that the fault can show in that state, and then set it as the monitor's `gate`."
        if proposals
        else "No operating state in the data makes these variables markedly calmer."
    )
    with run.finish(GateProposals(proposals=proposals, message=message)):
        pass


def _sample(fleet: FleetSnapshot, definition: MonitorDefinition) -> Loader:
    """The latest days of some trains."""
    trains = trains_read(fleet, definition)
    trains = trains[:: len(trains) // MOST_TRAINS + 1]
    held = fleet.holdings[kinds_read(fleet, definition.variables)[-1]]
    own = [held.trains[train] for train in trains if train in held.trains]
    spans = [
        (day_number(one.first_day), day_number(one.last_day)) for one in own if one.first_day and one.last_day
    ]
    first, last = min(spans, default=(0, 0))[0], max((last for _, last in spans), default=0)
    share = min(1, MOST_ROWS / max(sum(one.records for one in own), 1))
    return Loader(fleet, trains, last - int((last - first) * share))


def _candidates(
    run: Run, fleet: FleetSnapshot, definition: MonitorDefinition, loader: Loader
) -> Iterator[Condition]:
    watched = {series_of(fleet, name).key for name in definition.variables}
    names = [
        one.name if series_of(fleet, one.name).source == source else f"{source}:{one.name}"
        for kind in kinds_read(fleet, definition.variables)
        for source in ["log" if kind == "logs" else kind]
        for key, one in fleet.holdings[kind].variables.items()
        if key not in watched
    ][:MOST_VARIABLES]
    for done, name in enumerate(names):
        run.progress(done / len(names), "finding operating states")
        series = series_of(fleet, name)
        value = "lower(c0)" if series.kind == "state" else number(series, "c0")
        if (texts := loader.texts([series])) is None:
            continue
        common = loader.data.rows(f"""SELECT value, lag(value) OVER (ORDER BY value), lead(value) OVER
            (ORDER BY value),
                count(*) OVER ()
            FROM (SELECT {value} AS value, count(*) AS times FROM {texts} WHERE value IS NOT NULL GROUP
                BY ALL)
            QUALIFY times / sum(times) OVER () BETWEEN {LEAST_SHARE} AND 0.98 ORDER BY value""")
        for usual, lower, higher, distinct in common:
            if series.kind != "numeric" or distinct <= 5:
                yield Condition(variable=name, equals=bool(usual) if series.kind == "boolean" else usual)
            elif lower is None or higher is None:
                yield Condition(variable=name, equals=usual)
                yield Condition(variable=name, min=higher, max=lower)


def calmest(
    train: Integers, time: Integers, values: Values, conditions: list[Condition], held: Integers
) -> list[ProposedGate]:
    """`held` says for each reading and condition how long that has held, or is negative."""
    step = float(np.median(np.diff(time)[np.diff(train) == 0]))
    settlings = sorted({0, *(round(step * steps / SECOND) for steps in (1, 2, 4, 8, 16, 32))})
    whole = _spread(train, values)

    def best(chosen: tuple[int, ...]) -> tuple[float, tuple[int, ...], ProposedGate | None]:
        found: tuple[float, tuple[int, ...], ProposedGate | None] = (np.inf, chosen, None)
        together = held[:, chosen].min(axis=1)
        for seconds in settlings:
            if (share := (kept := together >= seconds * SECOND).mean()) < LEAST_SHARE:
                break
            spread = float(
                np.mean(np.where(whole > 0, _spread(train[kept], values[kept]) / (whole + 1e-300), 1))
            )
            # Readings that are thrown away have a price too.
            cost = spread * share**-0.1 / WORTH_IT ** (len(chosen) - 1)
            if spread <= WORTH_IT and cost < found[0]:
                gate = Gate(when=[conditions[at] for at in chosen], settling=timedelta(seconds=seconds))
                found = (
                    cost,
                    chosen,
                    ProposedGate(gate=gate, share_kept=round(share, 3), spread=round(spread, 3)),
                )
        return found

    def alone(at: int) -> float:
        kept = held[:, at] >= 0
        return float((_spread(train[kept], values[kept]) / (whole + 1e-300)).mean()) if kept.any() else np.inf

    promising = sorted(range(len(conditions)), key=alone)[:_PAIRED]
    tried = [best((at,)) for at in range(len(conditions))] + list(map(best, combinations(promising, 2)))
    return [proposal for _, _, proposal in sorted(tried, key=lambda one: one[:2]) if proposal][:3]


def _spread(train: Integers, values: Values) -> Values:
    """Each variable's standard deviation around each train's own mean."""
    sizes = np.maximum(np.bincount(train), 1)
    return np.array([(column - (np.bincount(train, column) / sizes)[train]).std() for column in values.T])
