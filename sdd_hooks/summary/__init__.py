"""What whoever merges is told."""
