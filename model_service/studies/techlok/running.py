"""One cell, from the shared files alone."""

import json

import numpy as np

from infra.api.models import Recipe
from infra.api.studies import Learner, PredictionStudy, SamplingStudy, StudyResult, TechlokStudy
from infra.jobs.run import Progress
from model_service.studies.plan import Cell, Files
from model_service.studies.techlok import sharing
from model_service.studies.techlok.experiments import NOT_DAILY_USE
from model_service.studies.techlok.figures import with_figures
from model_service.studies.techlok.folding import cross_validate
from model_service.studies.techlok.own_methods import cross_validate_own
from model_service.studies.techlok.settings import Setting

_OWN_FEATURES = "On Railcast's own features; its learners count equally, and are not calibrated."
_STAND_IN = "Railcast's kind of learner on the paper's features, not the model that Railcast trains."


def _result(
    request: TechlokStudy, setting: Setting, learner: Learner, obstacle: str | None = None
) -> StudyResult:
    predicts, own = isinstance(request, PredictionStudy), setting.selector is None
    notes = [
        obstacle,
        (_OWN_FEATURES if predicts else _STAND_IN) if own else None,
        NOT_DAILY_USE if isinstance(request, SamplingStudy) else None,
    ]
    return StudyResult(
        **setting.model_dump(exclude={"learners"}),
        learner=learner,
        servable=predicts and not obstacle and (own or (learner, setting.selector) == ("forest", "none")),
        note=" ".join(filter(None, notes)) or None,
    )


def run_cell(request: TechlokStudy, cell: Cell, files: Files, progress: Progress) -> list[StudyResult]:
    setting = Setting.model_validate(cell)
    trial = sharing.read_trial(files(sharing.trial_file(setting)))
    if obstacle := trial.obstacle():
        return [_result(request, setting, learner, obstacle) for learner in setting.learners]
    if window := setting.window_days:
        values = np.asarray(np.load(files(sharing.slopes_file(window)), mmap_mode="r"))
        names = json.loads(files(sharing.names_file(window)).read_text())
        scored = cross_validate(setting, trial, values, names, request.seed, progress)
    else:
        (method,) = setting.learners
        recipe = Recipe.model_validate(
            {"failure_type": request.failure_type, "horizon_days": setting.warning_days, "method": method}
        )
        panel = sharing.read_panel(files(sharing.PANEL))
        labels = sharing.read_labels(files(sharing.labels_file(recipe.horizon_days)))
        scored = {method: cross_validate_own(recipe, trial, panel, labels, progress)}
    repeats = request.repeats if isinstance(request, SamplingStudy) else 1
    return [
        with_figures(_result(request, setting, learner), trial, folds, repeats)
        for learner, folds in scored.items()
    ]
