"""Learning labels from words, as pure functions over arrays."""
