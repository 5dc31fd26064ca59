"""The worker imports this module, which registers the service's job handlers."""

from text_service.classifiers import training

__all__ = ["training"]
