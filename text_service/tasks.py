"""A worker imports this to learn the service's short jobs."""

from text_service.files import tasks as files

__all__ = ["files"]
