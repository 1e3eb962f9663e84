"""Everything that is read from or written to git and the disk."""
