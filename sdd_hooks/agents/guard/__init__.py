"""What an interactive agent is kept from, before git's hooks get their turn."""
