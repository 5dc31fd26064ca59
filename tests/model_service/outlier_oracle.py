"""Distance-based outliers straight from their definition, and random streams that strain it."""

from collections import defaultdict
from datetime import timedelta
from itertools import count

import numpy as np

HOUR = 3_600_000_000
MICROSECOND = timedelta(microseconds=1)


def random_case(rng):
    """Whole numbers give repeated points, and distances of exactly the radius."""
    size, width = rng.integers(30, 250), rng.integers(1, 11)
    time = 1_700_000_000_000_000 + np.cumsum(rng.choice([1, 2, 3, 90], size, p=[0.6, 0.2, 0.18, 0.02])) * HOUR
    values = np.round(rng.normal(0, 2.5 / width**0.5, (size, width)))
    window = int(rng.integers(6, 60))
    slide = int(rng.choice([1, window, rng.integers(1, window)]))
    if rng.random() < 0.5:
        window, slide = timedelta(hours=window), timedelta(hours=slide) / int(rng.choice([1, 1, 7]))
    settings = {"method": "mcod", "normalize": False, "window": window, "slide": slide}
    settings |= {"k": int(rng.integers(1, 6)), "radius": float(rng.choice([0, 1, 2, 2**0.5, 3]))}
    return time, values, settings | {"min_life": float(rng.choice([0, 0.5, 1]))}


def outliers_by_definition(time, values, settings):
    """For each outlier, the closing time and its neighbours in each window in which it is one."""
    window, slide, found = settings["window"], settings["slide"], defaultdict(list)
    near = np.sqrt(((values[:, None] - values) ** 2).sum(axis=2)) <= settings["radius"]
    for number in count():
        if isinstance(window, int):
            inside = np.arange(number * slide, number * slide + window)
            if inside[-1] >= len(time):
                break
            closing = time[inside[-1]]
        else:
            start = time[0] + number * slide // MICROSECOND
            if (closing := start + window // MICROSECOND) > time[-1]:
                break
            inside = np.flatnonzero((time >= start) & (time < closing))
        for point, neighbours in zip(inside, near[np.ix_(inside, inside)].sum(axis=1) - 1, strict=True):
            if neighbours < settings["k"]:
                found[point].append((closing, neighbours))
    return found
