"""Measurements of the running product beside their baselines. docs/benchmarks.md has the commands."""
