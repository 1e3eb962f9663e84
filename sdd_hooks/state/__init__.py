"""Read-only views of the repository: what history, the ledger and the plan say."""
