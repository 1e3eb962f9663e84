"""What git, pre-commit and the agent programs call. A hook imports only what it uses."""
