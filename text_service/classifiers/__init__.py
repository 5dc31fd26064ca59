"""Named classifiers and their versions: routes, the training job, and storage."""
