"""One setting's folds on the paper's features. Only the rows that a fold learns from choose its features."""

import numpy as np

from infra.api.studies import Learner, Selector
from infra.jobs.run import Progress
from model_service.features.panel import Flags, Floats, Rows
from model_service.studies.techlok import cfs, learners, relieff, ripper
from model_service.studies.techlok.drawing import of_each_class
from model_service.studies.techlok.figures import Scored
from model_service.studies.techlok.lesson import Lesson
from model_service.studies.techlok.settings import Setting
from model_service.studies.techlok.trials import Trial

_MOST_ROWS = (600, 1400)


def caps(settings: list[Setting]) -> list[str]:
    """The limits that these settings work under, in words."""
    used = {name for one in settings for name in (one.selector, *one.learners)}
    limits = {
        "forest": f"The forest has {learners.TREES} trees.",
        "ripper": f"RIPPER is slow, so it grows about {ripper.MOST_RULES} rules at most, from at most "
        f"{ripper.MOST_ROWS[0]} positive and {ripper.MOST_ROWS[1]} negative days and the fold's "
        f"{ripper.MOST_THRESHOLDS} most telling thresholds, whatever the selector. The first fold's rules "
        "are shown.",
        "cfs": f"CFS searches the {cfs.MOST_CANDIDATES} features that tell most of the class in the fold.",
        "relieff": f"ReliefF looks at {relieff.NEIGHBOURS} neighbours of at most {relieff.PROBES_PER_CLASS} "
        f"days of each class, and keeps {relieff.KEPT} features.",
    }
    return [
        f"A fold learns from at most {_MOST_ROWS[0]:,} positive and {_MOST_ROWS[1]:,} negative days; its "
        "probabilities are corrected to the true share of positives.",
        *(limit for name, limit in limits.items() if name in used),
    ]


def _selected(
    selector: Selector | None, values: Floats, positive: Flags, random: np.random.Generator
) -> Rows:
    varying = np.flatnonzero(np.ptp(values, axis=0) > 0).astype(np.int32)
    if selector == "cfs":
        return varying[cfs.cfs(values[:, varying], positive)]
    if selector == "relieff":
        return varying[relieff.relieff(values[:, varying], positive, random)]
    return varying


def cross_validate(
    setting: Setting, trial: Trial, values: Floats, names: list[str], seed: int, progress: Progress
) -> dict[Learner, list[Scored]]:
    scored: dict[Learner, list[Scored]] = {learner: [] for learner in setting.learners}
    for at, (learned, judged) in enumerate(trial.folds()):
        done = at / len(trial.judged), f"fold {at + 1} of {len(trial.judged)}"
        progress(*done)
        random, of_all, weight = (
            np.random.default_rng([seed, at]),
            trial.positive[learned],
            trial.weight[learned],
        )
        rows = learned[of_each_class(_MOST_ROWS, of_all, random, weight)]
        seen, positive = values[rows], trial.positive[rows]
        columns = _selected(setting.selector, seen, positive, random)
        lesson = Lesson(
            seen[:, columns], positive, [names[one] for one in columns], int(random.integers(1, 2**30))
        )
        # The lesson holds too many positives, by this factor in the odds.
        excess = (positive.sum() / (~positive).sum()) / (weight[of_all].sum() / weight[~of_all].sum())
        unseen = values[judged].take(columns, axis=1)
        for learner in setting.learners:
            progress(*done)
            fitted = learners.learn(learner, lesson)
            share = fitted.probability(unseen)
            probability = share / (share + (1 - share) * excess)
            scored[learner].append(Scored(judged, probability, fitted.features, fitted.rules))
    return scored
