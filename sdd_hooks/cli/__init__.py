"""The command line: parse arguments, call the workflow, print."""
