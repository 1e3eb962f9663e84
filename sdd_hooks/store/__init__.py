"""Our own formats: stamps, the ledger, the policy and the schemas."""
