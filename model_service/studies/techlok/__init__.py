"""Techlok's prediction, layover and sampling experiments (its section 7)."""

from model_service.studies.techlok.preparing import prepare
from model_service.studies.techlok.running import run_cell

__all__ = ["prepare", "run_cell"]
