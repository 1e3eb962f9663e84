"""Running test commands and reading what they print."""
