"""How we talk to each agent program."""
