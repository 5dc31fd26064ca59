"""A worker imports this to learn the service's jobs."""

from model_service import following
from model_service.alerts import delivering
from model_service.chronicles import mining, recognising
from model_service.models import tasks as models
from model_service.monitors import backtest, gates
from model_service.monitors import tasks as monitors
from model_service.studies import tasks as studies

__all__ = [
    "backtest",
    "delivering",
    "following",
    "gates",
    "mining",
    "models",
    "monitors",
    "recognising",
    "studies",
]
