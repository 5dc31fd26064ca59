"""Layover advice: how likely the workshop is to find nothing after a driver's call."""
