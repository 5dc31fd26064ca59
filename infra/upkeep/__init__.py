"""Looking after an installation: its identity, its clean-up, its backup and its audit log."""
