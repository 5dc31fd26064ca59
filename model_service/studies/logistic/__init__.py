"""The study of "Predicting Future Machine Failure from Machine State Using Logistic Regression" (2018)."""

from model_service.studies.logistic.judging import run_cell
from model_service.studies.logistic.preparing import prepare

__all__ = ["prepare", "run_cell"]
