"""HTTP plumbing of the services."""
