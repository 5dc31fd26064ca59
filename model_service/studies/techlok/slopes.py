"""The paper's features: each recorded series' slope over the window (Techlok, 6.1)."""

from collections.abc import Callable

import numpy as np

from model_service.features.computing import compute
from model_service.features.panel import Feature, Floats, Key, Panel, Rows
from model_service.features.wording import name_of

_MOST_SERIES = 3000
_MOST_VALUES = 60_000_000
_ROWS = (5000, 30_000)
_BLOCK = 256


def series_of(panel: Panel) -> tuple[list[Key], str]:
    """Chosen without the labels. A rare code may be the precursor, so no code's count is ever left out."""
    recorded = [key for key in panel.series if key.source != "mark"]
    counts = {key for key in recorded if key[::2] == ("code", "count")}
    recorded.sort(key=lambda key: (key not in counts, -len(panel.series[key].rows), key))
    kept = sorted(recorded[: max(_MOST_SERIES, len(counts) + _MOST_SERIES // 10)])
    which = (
        f"all {len(kept):,} recorded series"
        if len(kept) == len(recorded)
        else f"{len(kept):,} of {len(recorded):,} recorded series: every code's count, and the fullest others"
    )
    return kept, f"The paper's features are the slopes of {which}. An unknown slope counts as 0."


def most_rows(series: int) -> int:
    return int(np.clip(_MOST_VALUES // series, *_ROWS))


def _features(keys: list[Key], window: int) -> list[Feature]:
    return [Feature(key, "slope", window + 1) for key in keys]


def names(panel: Panel, keys: list[Key], window: int) -> list[str]:
    return [name_of(one, panel.titles.get(one.key.subject, one.key.name)) for one in _features(keys, window)]


def slopes(panel: Panel, keys: list[Key], window: int, rows: Rows, alive: Callable[[], None]) -> Floats:
    """Row by feature."""
    values = np.empty((len(rows), len(keys)), np.float32)
    for first in range(0, len(keys), _BLOCK):
        alive()
        block = compute(panel, _features(keys[first : first + _BLOCK], window), rows)
        block[~np.isfinite(block)] = 0
        values[:, first : first + _BLOCK] = block.T
    return values
