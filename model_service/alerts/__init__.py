"""One life cycle for the alerts of every source."""
