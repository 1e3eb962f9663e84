"""One module for each command: gather the facts, ask the judge, write."""
