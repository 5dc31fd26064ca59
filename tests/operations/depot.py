"""A small simulated fleet that uses every kind of stored thing, and all that the API says of it."""

import json
import math
from dataclasses import replace
from datetime import timedelta

from railcast.simulation import Scenario, simulate
from railcast.starter.records import starter_records

SCENARIO = Scenario(seed=5, trains=12, days=360, events_per_day=10, codes=40, failure_rate=4, telemetry=720)
TEXTS = ["12号道岔反位无表示", "Balise wird vom Zug nicht gelesen", "signal lamp is dark"]
_BY_CHANCE = {"id", "model", "live", "chronicle", "issued"}


def simulated(folder, **changes):
    return simulate(replace(SCENARIO, **changes), folder)


def define(fleet, files):
    fleet.put(timezone=files.timezone)
    fleet.upload("reports", files.reports)
    fleet.upload("workshop-orders", files.workshop_orders)
    fleet.upload("telemetry", files.telemetry)
    fleet.put_failure_type("air", **json.loads(files.failure_types.read_text())["air-compressor"])
    fleet.monitor("tank").put(["tank_pressure"], reference=100)


def fill(client, name, files):
    define(fleet := client.fleet(name), files)
    fleet.upload("logs", files.logs)
    fleet.upload(
        "logs",
        [
            {"train": "185-001", "code": "1", "start": "never"},
            {"train": "185-001", "code": "1", "start": "2023-06-01 08:00"},
        ],
    )
    fleet.decide("air", "dismiss", case=fleet.ground_truth("air")[0].id)
    assert fleet.train("air").verdict == "useful"
    fleet.train("air", task="layover")
    fleet.chronicles("air").write([["4112"]], time_to_failure={"min_hours": 0, "max_hours": 96})
    client.classifier(name).train(starter_records()[::3])
    fleet.settle()
    return fleet


def add_a_day(fleet):
    """So that the stored model, monitor and chronicle are put to work."""
    day = SCENARIO.last_day + timedelta(days=1)
    fleet.upload(
        "logs", [{"train": "185-002", "code": "4112", "start": f"{day} 08:{at:02}"} for at in range(9)]
    )
    fleet.upload("telemetry", [{"train": "185-002", "time": f"{day} 08:00", "tank_pressure": 1.5}])
    fleet.settle()


def _plain(items):
    return [item.model_dump(mode="json", exclude=_BY_CHANCE) for item in items]


def results(fleet, first="2000-01-01"):
    """What follows from the records, without the ids that depend on the order of events."""
    predictions = _plain(fleet.predictions(first=first))
    for one in predictions:
        one["forecasts"] = [forecast["issued"] for forecast in one["forecasts"]]
    return {
        "predictions": sorted(predictions, key=lambda one: (one["horizon_days"], one["train"], one["day"])),
        "cases": [(one.train, str(one.day), one.kind) for one in fleet.ground_truth("air")],
        "outliers": _plain(fleet.monitor("tank").outliers(first=first)),
        "events": len(fleet.records("logs")),
    }


def everything(client, name, first="2023-12-12"):
    fleet = client.fleet(name)
    spoiled = next(one for one in fleet.uploads() if one.rejected)
    found = results(fleet, first) | {
        "labels": _plain(client.classifier(name).classify(TEXTS)),
        "alerts": [
            (one.train, one.source, one.state, one.opened.isoformat()) for one in fleet.alerts(first=first)
        ],
        "rejected": _plain(fleet.rejected(spoiled.id)),
        "advice": fleet.layover_advice("air", "185-001", "2023-12-01").no_fault_probability,
    }
    return json.loads(json.dumps(found))


def _differences(expected, found, where):
    if isinstance(expected, dict) and isinstance(found, dict):
        for name, value in expected.items():
            yield from _differences(value, found.get(name), (*where, name))
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for at, (one, other) in enumerate(zip(expected, found, strict=True)):
            yield from _differences(one, other, (*where, at))
    elif expected != found and not (
        isinstance(expected, float)
        and isinstance(found, float)
        and math.isclose(expected, found, rel_tol=1e-3, abs_tol=2e-4)
    ):
        yield f"{where}: {str(expected)[:200]} became {str(found)[:200]}"


def assert_same(expected, found):
    """To rounding. A later release may have more fields, but not fewer."""
    differences = list(_differences(expected, found, ()))
    assert not differences, "\n".join([f"{len(differences)} differences", *differences[:10]])
