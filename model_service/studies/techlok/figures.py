"""A setting's figures, from its folds pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from infra.api.studies import Confusion, StudyResult
from model_service.features.panel import Rows
from model_service.learning.trees import Doubles
from model_service.studies.techlok.trials import Trial


@dataclass(frozen=True)
class Scored:
    """One learner in one fold."""

    rows: Rows
    probability: Doubles
    features: int
    rules: Sequence[str] = ()


def with_figures(result: StudyResult, trial: Trial, folds: list[Scored], repeats: int = 1) -> StudyResult:
    rows = np.concatenate([one.rows for one in folds])
    probability = np.concatenate([one.probability for one in folds])
    positive, weight = trial.positive[rows], trial.weight[rows]
    days = confusion_matrix(positive, probability > 0.5, sample_weight=weight)
    shares = (days / days.sum(axis=1, keepdims=True)).round(6).ravel().tolist()
    confusion = Confusion(**dict(zip(Confusion.model_fields, shares, strict=True)))
    figures = {
        "roc_auc": roc_auc_score(positive, probability, sample_weight=weight),
        "pr_auc": average_precision_score(positive, probability, sample_weight=weight),
        "base_rate": days[1].sum() / days.sum(),
        "precision": days[1, 1] / days[:, 1].sum() if days[:, 1].any() else None,
        "recall": confusion.true_positive,
        "false_positive_rate": confusion.false_positive,
        "accuracy": days.trace() / days.sum(),
    }
    return result.model_copy(
        update={name: round(float(value), 6) for name, value in figures.items() if value is not None}
        | {
            "rows": round(float(days.sum()) / repeats),
            "positives": round(float(days[1].sum()) / repeats),
            "features": round(sum(one.features for one in folds) / len(folds)),
            "confusion": confusion,
            "rules": list(folds[0].rules),
        }
    )
