"""What a kind of study must give: shared files, made once, and cells that any worker can run from them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Cell = dict[str, Any]
"""JSON."""
Files = Callable[[str], Path]
"""From a shared file's name to where this worker can read it. The file never changes."""


@dataclass(frozen=True)
class Plan:
    files: dict[str, Path]
    cells: list[Cell]
    """The slowest first, so that workers end together."""
    ranked_by: str
    """A figure of `StudyResult`."""
    notes: list[str]
