"""A worker imports this to learn the service's short jobs."""

from model_service import following
from model_service.alerts import delivering
from model_service.chronicles import recognising
from model_service.monitors import tasks as monitors

__all__ = ["delivering", "following", "monitors", "recognising"]
