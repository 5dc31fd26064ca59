"""A worker imports this to learn the service's jobs."""

from ingest_service.records import tasks as records
from ingest_service.uploads import tasks as uploads

__all__ = ["records", "uploads"]
