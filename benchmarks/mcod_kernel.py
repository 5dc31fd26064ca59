"""The outlier kernel against SciPy's k-d tree rebuilt for each slide, on Gaussian streams and one core."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from model_service.monitors.mcod import Spells, outlier_spells
from model_service.monitors.mcod_scan import Doubles, Indices

# The tree costs the same for every window, so a few of them are enough to time it and to compare outliers.
TREE_WINDOWS = 3


class Case(NamedTuple):
    variables: int
    radius: float
    k: int = 50
    window: int = 10_000
    slide: int = 500


CASES = [
    Case(3, 1.9),
    Case(3, 3.9),
    Case(3, 1.45),
    Case(1, 1.3),
    Case(1, 0.05),
    Case(10, 8.0),
    Case(10, 5.6),
    Case(3, 0.1),
    Case(3, 1.9, slide=1),
    Case(3, 1.9, slide=10_000),
    Case(3, 0.8, window=100_000, slide=5_000),
]


def by_nearest(points: Doubles, case: Case) -> Indices:
    bound = np.nextafter(case.radius, np.inf)
    distances, _ = cKDTree(points).query(points, [case.k + 1], distance_upper_bound=bound)
    return np.flatnonzero(distances[:, 0] > case.radius)


def by_count(points: Doubles, case: Case) -> Indices:
    return np.flatnonzero(cKDTree(points).query_ball_point(points, case.radius, return_length=True) <= case.k)


def time_kernel(points: Doubles, case: Case) -> tuple[float, Spells, Indices]:
    starts = np.arange(0, len(points) - case.window + 1, case.slide)
    began = time.process_time()
    spells = outlier_spells(points, starts, starts + case.window, radius=case.radius, k=case.k)
    return time.process_time() - began, spells, starts


def time_tree(
    call: Callable[[Doubles, Case], Indices], points: Doubles, case: Case, spells: Spells, windows: Indices
) -> float:
    """Seconds for the fastest of the windows. Stops the run if the kernel found other outliers."""
    seconds = []
    for window in windows:
        start, began = window * case.slide, time.process_time()
        outliers = start + call(points[start : start + case.window], case)
        seconds.append(time.process_time() - began)
        if not np.array_equal(outliers, spells.point[(spells.first <= window) & (window <= spells.last)]):
            raise SystemExit(f"The outliers differ in window {window} of {case}.")
    return min(seconds)


def main() -> None:
    time_kernel(np.zeros((10_000, 1)), CASES[0])
    print(" d     R   window  slide outliers | ms a slide: kernel     tree   ratio | stream s   10 times")
    for case in CASES:
        size = max(60_000, 2 * case.window)
        points = np.random.default_rng(0).normal(0, 2, (10 * size, case.variables))
        seconds, spells, starts = time_kernel(points[:size], case)
        longer = time_kernel(points, case)[0]
        windows = np.linspace(len(starts) // 2, len(starts) - 1, TREE_WINDOWS if size == 60_000 else 1)
        tree = min(
            time_tree(call, points, case, spells, windows.astype(np.int64)) for call in (by_nearest, by_count)
        )
        share = (spells.last - spells.first + 1).sum() / len(starts) / case.window
        kernel = seconds / len(starts)
        print(
            f"{case.variables:2} {case.radius:5} {case.window:8} {case.slide:6} {share:8.2%} |"
            f" {kernel * 1e3:18.3f} {tree * 1e3:8.1f} {tree / kernel:7.0f} | {seconds:8.2f} {longer:10.2f}",
            flush=True,
        )
    print("Both found the same outliers in every window compared.")


if __name__ == "__main__":
    main()
