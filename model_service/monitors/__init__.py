"""Monitors: outliers in sensor streams, and the alerts that they make."""
