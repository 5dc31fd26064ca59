"""Railcast's own features and learners, in the folds of a prediction study."""

from itertools import groupby

import numpy as np
from scipy.special import expit

from infra.api.models import Recipe
from infra.jobs.run import Progress
from model_service.features.panel import Panel
from model_service.learning.fitting import fit, fit_baseline, learners_of
from model_service.learning.labels import Labels
from model_service.studies.techlok.figures import Scored
from model_service.studies.techlok.trials import Trial

_ROWS_ON_ONE_THREAD = 16_000


def cross_validate_own(
    recipe: Recipe, trial: Trial, panel: Panel, labels: Labels, progress: Progress
) -> list[Scored]:
    """The learners count equally, as in a model's first period: a fold has no unseen days to blend on."""
    # `fit` gives each family a thread and `score` each block of rows, so both get one at a time.
    families = [
        dict.fromkeys(names, 1.0)
        for _, names in groupby(learners_of(recipe.method), key=lambda name: name.partition(",")[0])
    ]
    scored = []
    for at, (learned, judged) in enumerate(trial.folds()):
        baseline, votes = fit_baseline(panel, labels, learned, recipe.horizon_days), []
        blocks = np.array_split(judged, len(judged) // _ROWS_ON_ONE_THREAD + 1)
        for family in families:
            progress(at / len(trial.judged), f"fold {at + 1} of {len(trial.judged)}")
            predictor, _ = fit(panel, labels, learned, recipe, baseline, family, 0)
            votes.append(np.hstack([predictor.score(panel, rows, explain=False).votes for rows in blocks]))
        probability = expit(np.vstack(votes).mean(axis=0, dtype=np.float64))
        scored.append(Scored(judged, probability, len(predictor.features)))
    return scored
