"""A worker imports this to learn the service's jobs."""

from model_service.models import tasks as models
from model_service.predictions import tasks as predictions

__all__ = ["models", "predictions"]
