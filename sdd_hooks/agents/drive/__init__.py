"""The controller: it takes a plan through implementers and reviewers that are command lines."""
