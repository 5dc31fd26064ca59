"""Chronicles: timed patterns of events that precede a failure."""
