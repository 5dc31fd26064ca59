"""Fleets, their settings, and what they hold."""
