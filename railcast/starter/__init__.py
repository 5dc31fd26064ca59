"""Simulated fault records for a first signalling classifier."""
