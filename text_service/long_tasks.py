"""A worker imports this to learn the service's long jobs. Their learners take seconds to load."""

from text_service.classifiers import training

__all__ = ["training"]
