"""The default monitor: how far readings depart from a frozen healthy reference."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.special import ndtri

Readings = NDArray[np.float64]


class Baseline(BaseModel):
    reach: int
    centre: list[float]
    scale: list[float]
    drifting: list[int]
    constant: list[int]
    doubts: list[tuple[int, str]]
    limit: float


def learn(reference: Readings, *, false_alarm_rate: float = 0.001) -> Baseline:
    spread = reference.std(axis=0)
    return Baseline(
        reach=0,
        centre=reference.mean(axis=0).tolist(),
        scale=np.maximum(spread, 1e-9).tolist(),
        drifting=[],
        constant=np.flatnonzero(spread == 0).tolist(),
        doubts=[],
        limit=-1.2 * ndtri(false_alarm_rate / 2 / reference.shape[1]),
    )


def departures(baseline: Baseline, values: Readings) -> Readings:
    """Per reading and variable. A reading is an outlier when its row's maximum is above 1."""
    return np.abs(values - np.array(baseline.centre)) / (np.array(baseline.scale) * baseline.limit)
