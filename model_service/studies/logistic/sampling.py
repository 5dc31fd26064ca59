"""Which hours get a row of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from infra.clock import Integers
from model_service.studies.logistic.state import Flags, Floats


@dataclass(frozen=True)
class Sample:
    keys: Integers
    stands_for: Floats
    quiet: Flags
    sizes: list[int]
    """The healthy hours of each stratum, before sampling."""


def before(failures: Integers, horizons: Iterable[int], length: int) -> Integers:
    """The hours that one of the horizons labels as failing. `length` is the grid's, in hours."""
    return np.unique(np.concatenate([failures[failures % length >= one] - one for one in horizons]))


def sample(present: Flags, failing: Integers, strata: Sequence[Flags], *, most: int, seed: int) -> Sample:
    """Every failing hour, and at most so many of each stratum. An hour belongs to the first that holds it.

    Strata keep rare log codes from being thinned out along with dense telemetry.
    """
    random, left = np.random.default_rng(seed), present.flatten()
    keys = [failing[left[failing]]]
    stands_for, sizes = [np.ones(len(keys[0]))], []
    left[failing] = False
    for stratum in strata:
        own = np.flatnonzero(left & stratum.ravel())
        left[own] = False
        kept = own if len(own) <= most else random.choice(own, most, replace=False)
        keys.append(kept)
        stands_for.append(np.full(len(kept), len(own) / max(len(kept), 1)))
        sizes.append(len(own))
    order = np.argsort(joined := np.concatenate(keys))
    return Sample(joined[order], np.concatenate(stands_for)[order], left.reshape(present.shape), sizes)
