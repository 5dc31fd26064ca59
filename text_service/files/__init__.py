"""Classifying a whole file, and handing it back with its columns."""
