"""Short stand-ins for a train's inputs. Where two differ, its results are worked out again."""

import hashlib
from collections import defaultdict

import pyarrow as pa

from infra.messages.fleet import FleetSnapshot


def digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def train_digests(fleet: FleetSnapshot, truth: pa.Table) -> dict[str, str]:
    """Of each train with logs or telemetry: its records, and the rows of `truth` that begin with it."""
    inputs = defaultdict[str, list[object]](list)
    for kind, held in fleet.holdings.items():
        for train, own in held.trains.items():
            inputs[train].append((kind, own.version, own.records))
    for train, *row in zip(*(column.to_pylist() for column in truth.columns), strict=True):
        inputs[train].append(row)
    trains = fleet.holdings["logs"].trains.keys() | fleet.holdings["telemetry"].trains.keys()
    return {train: digest(inputs[train]) for train in trains}
