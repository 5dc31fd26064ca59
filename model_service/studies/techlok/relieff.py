"""ReliefF (Kononenko, 1994): a good feature parts a row from its neighbours of the other class only."""

import numpy as np
from scipy.spatial.distance import cdist

from model_service.features.panel import Flags, Floats, Rows
from model_service.learning.trees import Doubles
from model_service.studies.techlok.drawing import of_each_class

NEIGHBOURS = 10
PROBES_PER_CLASS = 100
KEPT = 50


def relieff_weights(values: Floats, positive: Flags, probes: Rows) -> Doubles:
    """Each class needs two rows."""
    spread = np.ptp(values, axis=0).astype(np.float64)
    scaled = np.ascontiguousarray(values / np.where(spread > 0, spread, 1))
    distances = cdist(scaled[probes], scaled, "cityblock")
    weights = np.zeros(values.shape[1])
    for probe, order in zip(probes, np.argsort(distances, axis=1, kind="stable"), strict=True):
        others = order[order != probe]
        alike = positive[others] == positive[probe]
        for sign, neighbours in ((-1, others[alike]), (1, others[~alike])):
            weights += sign * np.abs(scaled[neighbours[:NEIGHBOURS]] - scaled[probe]).mean(axis=0)
    return weights / len(probes)


def relieff(values: Floats, positive: Flags, random: np.random.Generator) -> Rows:
    """The columns of the greatest weights."""
    probes = of_each_class((PROBES_PER_CLASS, PROBES_PER_CLASS), positive, random)
    weights = relieff_weights(values, positive, probes)
    return np.sort(np.argsort(-weights, kind="stable")[:KEPT]).astype(np.int32)
