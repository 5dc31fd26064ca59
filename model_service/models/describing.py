"""What is told about a fitted model: what it leans on, and how its inputs looked."""

from collections import Counter, defaultdict

import numpy as np

from infra.api.models import Importance, Weight
from model_service.features.computing import compute, silent
from model_service.features.panel import Floats, Key, Panel, Rows
from model_service.features.wording import name_of
from model_service.learning.predictor import Predictor
from model_service.learning.trees import Doubles
from model_service.models.stored import Spread

_WATCHED = 12


def importance(predictor: Predictor, by_feature: Doubles) -> list[Importance]:
    subjects: Counter[str] = Counter()
    for phrase, size in zip(predictor.phrases, by_feature / max(by_feature.sum(), 1e-12), strict=True):
        subjects[phrase.subject] += size
    return [
        Importance(subject=subject, share=round(share, 4))
        for subject, share in subjects.most_common(30)
        if share >= 0.001
    ]


def weights(predictor: Predictor) -> list[Weight]:
    parts = [
        weight * one.weights
        for one, weight in zip(predictor.learners, predictor.blend, strict=True)
        if one.weights is not None
    ]
    total = np.sum(parts, axis=0) if parts else np.zeros(0)
    return [
        Weight(
            feature=name_of(predictor.features[at], predictor.phrases[at].subject),
            weight=round(float(total[at]), 4),
        )
        for at in np.argsort(-abs(total), kind="stable")
    ]


def needs(predictor: Predictor, by_feature: Doubles, panel: Panel, rows: Rows) -> list[tuple[Key, float]]:
    recorded: defaultdict[Key, float] = defaultdict(float)
    for feature, size in zip(predictor.features, by_feature, strict=True):
        if feature.key.source in ("code", "system", "state", "variable"):
            recorded[feature.key._replace(measure="mean")] += size
    total = sum(recorded.values()) or 1
    variables = [key for key in recorded if key.source == "variable"]
    return [
        (key, round(float(recorded[key] / total), 4))
        for key in variables
        if silent(panel, key, rows).mean() < 0.05
    ]


def shares(values: Floats, edges: list[float]) -> Doubles:
    group = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(np.array(edges, np.float32), values))
    return np.bincount(group, minlength=len(edges) + 2) / len(values)


def spreads(predictor: Predictor, by_feature: Doubles, panel: Panel, rows: Rows) -> list[Spread]:
    """Ages and long sums grow with the history's length, so only what looks at the last weeks is watched."""
    recent = [
        at
        for at in np.argsort(-by_feature, kind="stable").tolist()
        if (one := predictor.features[at]).days <= 30
        and one.transform in ("sum", "decayed", "level", "per_hour")
        and one.key.source != "mark"
    ][:_WATCHED]
    found = []
    for at, values in zip(
        recent, compute(panel, [predictor.features[at] for at in recent], rows), strict=True
    ):
        if len(known := values[~np.isnan(values)]):
            edges = np.unique(np.quantile(known, [0.2, 0.4, 0.6, 0.8, 0.95], method="lower")).tolist()
            name = name_of(predictor.features[at], predictor.phrases[at].subject)
            found.append(Spread(at, name, edges, shares(values, edges).round(5).tolist()))
    return found
