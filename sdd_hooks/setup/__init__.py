"""Installing, removing and diagnosing the hooks."""
