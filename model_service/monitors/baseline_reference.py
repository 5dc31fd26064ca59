"""What one variable's reference shows: how far it may stray, whether it drifts, and whether it looks healthy.

A reference may be short and autocorrelated. `chance` is the share of healthy readings that may pass one limit
on one side.
"""

import numpy as np
from scipy.special import betaln, gammaln, stdtrit

from model_service.monitors.baseline_checks import Floats, repeats

LEAST_WANDER = 0.25
"""In standard deviations. Real sensors do not hold their level better, whatever a reference shows."""
UNSEEN_WANDER = 12.0
"""A reference shows only the start of slow movement such as the season, so that variance is multiplied."""
SAMPLING_MARGIN = 1.3
"""Slow variance up to this multiple of what short memory explains is put down to chance."""
DRIFT_SHARE = 0.55
FEWEST_INDEPENDENT = 8


def resolution(series: Floats) -> float:
    """The smallest step between values. A constant shows none, so it gets a guess."""
    steps = np.diff(np.unique(series))
    if len(steps):
        return float(steps.min())
    # 0 and 1 may be a flag or a rare count.
    return 1.0 if series[0] in (0, 1) else 1e-3 * abs(float(series[0]))


def slow_share(series: Floats, window: int) -> float:
    """The share of the variance that is left in means of `window` readings."""
    variance = series.var()
    return float(_moving_mean(series, window).var() / variance) if np.ptp(series) and variance else 0.0


def drifts(series: Floats) -> bool:
    """Whether the series moves so slowly that the sample cannot have shown its range."""
    slow = slow_share(series, max(len(series) // 10, 4)) > DRIFT_SHARE
    return (slow or _independent(len(series), _memory(series)) < FEWEST_INDEPENDENT) and not _repeats_itself(
        series
    )


def mean_limits(series: Floats, window: int, chance: float, step: float) -> tuple[float, float]:
    """How far below and above the sample's mean a mean of `window` readings may lie."""
    count, centred = len(series), series - series.mean()
    # One more reading, a step away, stands for the rare values that the sample happened to miss.
    variance = (centred @ centred + step**2) / (count - 1)
    memory = _memory(series)
    independent = max(_independent(count, memory), 6)
    quantile = -stdtrit(independent, chance)

    share = max(_share_from_memory(memory, window), slow_share(series, min(window, count // 2)))
    block = max(count // 40, 4)
    explained = SAMPLING_MARGIN * _share_from_memory(_fast_memory(series), block)
    unexplained = max(slow_share(series, block) - explained, 0)
    share += 1 / independent + LEAST_WANDER**2 + UNSEEN_WANDER * unexplained
    limit = quantile * np.sqrt(variance * share)

    # Cornish and Fisher's correction for skew, which counts of rare events need most.
    cubes = (centred * centred) @ centred
    lean = (quantile**2 - 1) / (6 * window * count * variance)
    return float(limit + lean * max(step**3 - cubes, 0)), float(limit + lean * max(step**3 + cubes, 0))


def tail_limit(series: Floats, chance: float, top: int) -> float:
    """How far above the mean one reading may lie, if the `top` highest fall off exponentially."""
    highest = np.partition(series, -top - 1)[-top - 1 :] - series.mean()
    excess = (highest[1:] - highest[0]).sum()
    if not excess:
        return float(highest[0])
    # A tail that is long for where it starts is likely to fall off more slowly still.
    weight = excess / max(top * highest[0], excess)
    further = max((top / (len(series) * chance)) ** (1 / top) - 1, 0)
    return float(highest[0] + (1 + 1.5 * weight) * excess * further)


def count_limit(*, rank: int, among: int, window: int, chance: float) -> int:
    """How many of `window` new readings may lie beyond the `rank`-th most extreme of `among` earlier ones.

    For independent readings that count is beta-binomial, whatever their distribution.
    """
    counts = np.arange(window + 1)
    ways = gammaln(window + 1) - gammaln(counts + 1) - gammaln(window - counts + 1)
    rest = among + 1 - rank
    chances = np.exp(ways + betaln(counts + rank, window - counts + rest) - betaln(rank, rest))
    return int((1 - np.cumsum(chances) > chance).sum())


def doubt(series: Floats) -> str | None:
    """What looks wrong with one variable, as a phrase to follow its name."""
    if not np.ptp(series):
        return None
    if _sticks(series):
        return "is stuck for a while"
    if _steps(series):
        return "steps to another level"
    if _bursts(series):
        return "has a burst of unusual readings"
    return None


def _sticks(series: Floats) -> bool:
    runs = repeats(series, len(series))
    end, longest = int(runs.argmax()), int(runs.max())
    others = np.concatenate([runs[: end - longest], runs[end + 1 :]])
    if longest < max(len(series) // 20, 10) or len(others) < 10:
        return False
    return bool((others > 0).mean() < 0.3 and longest > 8 * others.max())


def _steps(series: Floats) -> bool:
    """One cut explains much of the variance, and the level changes right there, unlike in a drift."""
    count, near = len(series), int(np.clip(len(series) // 20, 5, 50))
    cuts = np.arange(near, count - near + 1)
    sums = np.cumsum(series - series.mean())[cuts - 1]
    explained = sums**2 / (cuts * (count - cuts))
    best = int(explained.argmax())
    means = _moving_mean(series, near)
    jumps = np.abs(means[near:] - means[:-near])
    elsewhere = jumps[np.abs(cuts - cuts[best]) >= near]
    if explained[best] < 0.4 * series.var() or not len(elsewhere):
        return False
    noise = max(np.sqrt(np.mean(elsewhere**2)), np.diff(series).std() / np.sqrt(near))
    return bool(jumps[best] > max(5 * noise, resolution(series)))


def _bursts(series: Floats) -> bool:
    unrest = _moving_mean(np.abs(series - np.median(series)), max(len(series) // 50, 4))
    return bool(unrest.max() > 5 * max(np.quantile(unrest, 0.75), resolution(series)))


def _moving_mean(series: Floats, window: int) -> Floats:
    """Of the full windows only."""
    sums = np.concatenate([[0.0], np.cumsum(series - series[0])])
    means: Floats = (sums[window:] - sums[:-window]) / window + series[0]
    return means


def _share_from_memory(memory: float, window: int) -> float:
    """What `slow_share` would be if each reading depended on the one before it alone."""
    lags = np.arange(1, window)
    return float(1 + 2 * ((1 - lags / window) * memory**lags).sum()) / window


def _memory(series: Floats) -> float:
    """The correlation of each reading with the next, from 0 to just below 1."""
    if not np.ptp(series):
        return 0.0
    return float(np.clip(1 - np.mean(np.diff(series) ** 2) / (2 * series.var()), 0, 0.9999))


def _fast_memory(series: Floats) -> float:
    """The same from differences alone, which slow movement does not inflate."""
    one, two = np.mean(np.diff(series) ** 2), np.mean((series[2:] - series[:-2]) ** 2)
    return float(np.clip(two / one - 1, 0, _memory(series))) if one else 0.0


def _independent(count: int, memory: float) -> float:
    """How many independent readings would tell as much about the mean."""
    return count * (1 - memory) / (1 + memory)


def _repeats_itself(series: Floats) -> bool:
    """Whether the sample holds two or more turns of a cycle, and so has shown its range."""
    count = len(series)
    power = np.abs(np.fft.rfft(series - series.mean(), 2 * count)) ** 2
    lags = np.arange(count // 2)
    correlation = np.fft.irfft(power)[lags] / ((count - lags) * series.var())
    return bool((correlation[np.minimum.accumulate(correlation) < -0.2] > 0.8).any())
