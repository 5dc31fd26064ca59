"""The file store. Files are immutable, and known by a key that a database row holds."""

from infra.store.discarding import discard
from infra.store.files import path, paths, put
from infra.store.scratch import scratch

__all__ = ["discard", "path", "paths", "put", "scratch"]
