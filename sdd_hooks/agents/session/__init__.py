"""Inside an agent program: what its conversation is kept from, and the subagents it starts."""
