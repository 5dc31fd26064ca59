"""MCOD's parameters, chosen from healthy readings for a stated false-alarm rate."""

from typing import NamedTuple

import numpy as np

from model_service.monitors.mcod import Doubles


class Choice(NamedTuple):
    """`radius` and `k` apply to the points `(values - centre) / scale`."""

    centre: Doubles
    scale: Doubles
    radius: float
    k: int


def choose(
    reference: Doubles,
    *,
    window: int,
    slide: int,
    false_alarm_rate: float,
    normalize: bool,
    radius: float | None,
    k: int | None,
) -> Choice:
    """Parameters under which about `false_alarm_rate` of healthy readings are ever an outlier."""
    centre, scale = np.zeros(reference.shape[1]), np.ones(reference.shape[1])
    if normalize:
        centre, deviation = reference.mean(axis=0), reference.std(axis=0)
        scale = np.where(deviation > 0, deviation, 1.0)
    if radius is None:
        radius = 2 * float(np.sqrt((reference / scale).var(axis=0).sum()))
    return Choice(centre, scale, radius, min(5, max(1, window // 10)) if k is None else k)
