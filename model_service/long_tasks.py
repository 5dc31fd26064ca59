"""A worker imports this to learn the service's long jobs. Their learners take seconds to load."""

from model_service.chronicles import mining
from model_service.models import tasks as models
from model_service.monitors import backtest, gates
from model_service.studies import tasks as studies

__all__ = ["backtest", "gates", "mining", "models", "studies"]
