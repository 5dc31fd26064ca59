"""Which records belong to a failure type."""
