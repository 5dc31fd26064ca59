"""A worker imports this to learn the service's jobs."""

from text_service.classifiers import training
from text_service.files import tasks as files

__all__ = ["files", "training"]
