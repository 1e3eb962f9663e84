"""One agent's turn: its process, its reply, and undoing what its role does not allow."""
