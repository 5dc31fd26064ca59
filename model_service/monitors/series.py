"""What a monitor's names stand for in a fleet's records."""

import re
from dataclasses import dataclass
from typing import Literal

from infra.api.fleets import VariableKind
from infra.api.monitors import MonitorDefinition
from infra.errors import Problem, quoted
from infra.fleet_data import FleetData
from infra.messages.fleet import FleetSnapshot, Slot, variable_key

Source = Literal["telemetry", "log", "code"]


@dataclass(frozen=True)
class Series:
    source: Source
    key: str
    """The variable's, or the code itself."""
    kind: VariableKind = "numeric"
    only: Slot | None = None
    """Of a log's variable, just the values at the events' start or end."""


def find(fleet: FleetSnapshot, name: str) -> Series | None:
    """A name that says its source is found even before its first value has come."""
    said = re.fullmatch(r"(telemetry|log|code):\s*(.+)", name)
    source, name = said.groups() if said else (None, name)
    if source == "code":
        return Series("code", name)
    key, sensors, logged = (
        variable_key(name),
        *(fleet.holdings[kind].variables for kind in ("telemetry", "logs")),
    )
    if source == "telemetry" or (source is None and key in sensors):
        return Series("telemetry", key, sensors[key].kind if key in sensors else "numeric")
    only: Slot | None = None
    if slotted := re.fullmatch(r"(.+?)[_ ]+(from|to)", name, re.IGNORECASE):
        key, only = variable_key(slotted[1]), "from" if slotted[2].lower() == "from" else "to"
    if key in logged or source:
        return Series("log", key, logged[key].kind if key in logged else "numeric", only)
    return None


def series_of(fleet: FleetSnapshot, name: str) -> Series:
    return find(fleet, name) or Series("telemetry", variable_key(name))


def names_in(definition: MonitorDefinition) -> list[str]:
    return definition.variables + [one.variable for one in (definition.gate.when if definition.gate else [])]


def complaint(fleet: FleetSnapshot, definition: MonitorDefinition) -> str | None:
    """Why the monitor can have no readings, if its names show it."""
    names = (one.name for kind in ("telemetry", "logs") for one in fleet.holdings[kind].variables.values())
    known = list(dict.fromkeys(names))
    for name in names_in(definition):
        # Until there is telemetry, any name may be a sensor's.
        if find(fleet, name) is None and fleet.holdings["telemetry"].variables:
            return (
                f"The fleet has no variable {quoted(name)}; it has {', '.join(map(quoted, known[:20]))}. "
                "Write code:CODE for a code's daily count, or telemetry:NAME for a sensor that is "
                "yet to come."
            )
    conditions = definition.gate.when if definition.gate else []
    for name in definition.variables + [one.variable for one in conditions if one.equals is None]:
        if series_of(fleet, name).kind == "state":
            return (
                f"The variable {quoted(name)} holds states, not numbers, so only a gate's `equals` can use "
                "it. If that is wrong, set its kind to numeric."
            )
    keys = set(map(variable_key, known))
    for one in conditions:
        found = find(fleet, one.variable)
        if (
            found
            and found.key in keys
            and found.kind != "state"
            and one.number is None
            and one.equals is not None
        ):
            return f"The variable {quoted(one.variable)} holds numbers, so it never equals {one.equals!r}."
    return None


def check(fleet: FleetSnapshot, definition: MonitorDefinition) -> None:
    if why := complaint(fleet, definition):
        raise Problem(why)


def unseen_codes(fleet: FleetSnapshot, definition: MonitorDefinition) -> list[str]:
    codes = [one.key for name in names_in(definition) if (one := series_of(fleet, name)).source == "code"]
    if not codes:
        return []
    data = FleetData(fleet)
    seen = {code for (code,) in data.rows(f"SELECT DISTINCT value FROM {data.rollup('logs', 'codes')}")}
    return [code for code in codes if code not in seen]
