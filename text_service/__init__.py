"""Fault-text classifiers."""
