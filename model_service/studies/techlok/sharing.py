"""The files that cells share. They hold data only, so reading one runs no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from infra.api.models import LabelCounts
from model_service.features.panel import Key, Panel, Series
from model_service.learning.labels import Labels
from model_service.studies.techlok.settings import Setting
from model_service.studies.techlok.trials import Trial

PANEL = "panel.npz"
_PANEL_ARRAYS = ("starts", "day", "status", "valid", "arrived")


def slopes_file(window: int) -> str:
    return f"slopes-{window}.npy"


def names_file(window: int) -> str:
    return f"names-{window}.json"


def trial_file(setting: Setting) -> str:
    return f"trial-{setting.warning_days or 0}-{setting.window_days or 0}.npz"


def labels_file(period: int) -> str:
    return f"labels-{period}.npz"


def _read(path: Path) -> dict[str, Any]:
    with np.load(path) as arrays:
        return dict(arrays)


def write_trial(path: Path, trial: Trial) -> None:
    np.savez_compressed(path, **vars(trial))


def read_trial(path: Path) -> Trial:
    return Trial(**_read(path))


def write_labels(path: Path, labels: Labels) -> None:
    arrays: dict[str, Any] = vars(labels) | {"counts": labels.counts.model_dump_json()}
    np.savez(path, **arrays)


def read_labels(path: Path) -> Labels:
    arrays = _read(path)
    counts = LabelCounts.model_validate_json(arrays.pop("counts").item())
    return Labels(**arrays, counts=counts)


def write_panel(path: Path, panel: Panel) -> None:
    """The series lie end to end. Only marks become known late, so only they need all four parts."""
    arrays: dict[str, Any] = {name: getattr(panel, name) for name in _PANEL_ARRAYS}
    for part in Series._fields:
        pieces = [
            getattr(series, part)[: None if key.source == "mark" or part in ("rows", "values") else 0]
            for key, series in panel.series.items()
        ]
        arrays[part], arrays[f"{part} ends"] = np.concatenate(pieces), np.cumsum([len(one) for one in pieces])
    words = [panel.trains, list(panel.series), list(panel.attributes), list(panel.titles.items())]
    arrays["words"] = json.dumps(words).encode()
    np.savez(path, attributes=np.array(list(panel.attributes.values()), np.float32), **arrays)


def read_panel(path: Path) -> Panel:
    arrays = _read(path)
    trains, keys, attributes, titles = json.loads(arrays["words"].item())
    parts = [np.split(arrays[part], arrays[f"{part} ends"][:-1]) for part in Series._fields]
    return Panel(
        trains=trains,
        series={
            Key(*key): Series(*own) if key[0] == "mark" else Series.known_at_once(*own[:2])
            for key, *own in zip(keys, *parts, strict=True)
        },
        attributes={Key(*key): row for key, row in zip(attributes, arrays["attributes"], strict=True)},
        titles={tuple(subject): title for subject, title in titles},
        **{name: arrays[name] for name in _PANEL_ARRAYS},
    )
