"""Every question put to git, and the one module that changes the user's files."""
