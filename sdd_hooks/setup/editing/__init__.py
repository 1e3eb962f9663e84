"""Edits to the user's own configuration, which keep its comments and layout."""
