"""Which days of a train count."""
