"""Each model's risk per train and day, kept up to date and kept for audit."""
