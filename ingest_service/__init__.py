"""Fleets; files in, checked records out; daily roll-ups; data quality."""
