"""All that a study asks of the services, done once and written down for its cells."""

import json
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from infra.api.models import Recipe
from infra.api.studies import LayoverStudy, PredictionStudy, TechlokStudy
from infra.errors import Problem
from infra.jobs.run import Progress
from infra.messages.truth import TruthOutline
from model_service.features.loading import code_book, load_panel
from model_service.learning.labels import Labels
from model_service.studies.plan import Plan
from model_service.studies.techlok import experiments, sharing, slopes
from model_service.studies.techlok.folding import caps
from model_service.studies.techlok.settings import settings_of
from model_service.upstream import Upstream

_BEST_FLATTERS = "The best of many cells flatters, as it was chosen on the days that judged it."


@dataclass(frozen=True)
class _AskedOnce(Upstream):
    """Every cell's labels rest on the same cases, whatever is uploaded meanwhile."""

    known_outline: TruthOutline
    known_cases: pa.Table

    def outline(self, as_of: date | None = None) -> TruthOutline:
        return self.known_outline

    def cases(self, as_of: date | None = None) -> pa.Table:
        return self.known_cases


def prepare(upstream: Upstream, request: TechlokStudy, scratch: Path, progress: Progress) -> Plan:
    settings, days = settings_of(request), upstream.days()
    recipe = Recipe(failure_type=request.failure_type)
    progress(0, "loading the fleet")
    panel = load_panel(upstream.fleet, days, upstream.marks(), code_book(upstream.fleet, recipe))
    keys, about_series = slopes.series_of(panel)
    if not keys:
        raise Problem("The fleet has no logs or telemetry, so there is nothing to study. Upload some first.")
    truth = _AskedOnce(**vars(upstream), known_outline=upstream.outline(), known_cases=upstream.cases())

    @cache
    def labeller(period: int, window: int | None) -> Labels:
        removed = {} if window is None else {"quarantine_days": window, "buffer_days": window}
        return truth.labels(panel, days, recipe.model_copy(update={"horizon_days": period} | removed), None)

    most_rows = slopes.most_rows(len(keys))
    if isinstance(request, PredictionStudy):
        experiment = experiments.prediction(request, panel, labeller, most_rows)
    elif isinstance(request, LayoverStudy):
        experiment = experiments.layover(request, panel, truth.cases(), most_rows)
    else:
        experiment = experiments.sampling(request, panel, labeller(1, None), most_rows)

    files: dict[str, Path] = {}

    def new(name: str) -> Path:
        return files.setdefault(name, scratch / name)

    for name, setting in {sharing.trial_file(one): one for one in settings}.items():
        progress(0.3, "labelling")
        sharing.write_trial(new(name), experiment.trial(setting.warning_days, setting.window_days))
        if setting.warning_days and setting.window_days is None:
            period = setting.warning_days
            sharing.write_labels(new(sharing.labels_file(period)), labeller(period, None))
    if any(one.window_days is None for one in settings):
        sharing.write_panel(new(sharing.PANEL), panel)
    windows = sorted({one.window_days for one in settings if one.window_days})
    for at, window in enumerate(windows):
        alive = partial(progress, 0.4 + 0.6 * at / len(windows), f"computing the {window}-day window")
        np.save(new(sharing.slopes_file(window)), slopes.slopes(panel, keys, window, experiment.rows, alive))
        new(sharing.names_file(window)).write_text(json.dumps(slopes.names(panel, keys, window)))

    notes = [*experiment.notes, _BEST_FLATTERS, *truth.notes(panel, None)]
    if windows:
        notes += [about_series, *caps([one for one in settings if one.window_days])]
    ranked_by = "pr_auc" if isinstance(request, PredictionStudy) else "roc_auc"
    return Plan(files, [one.model_dump() for one in settings], ranked_by, notes)
