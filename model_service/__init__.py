"""Features, labels, training, evaluation and predictions."""
