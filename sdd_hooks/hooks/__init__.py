"""What git, pre-commit and Claude Code call. A hook imports only what it uses."""
