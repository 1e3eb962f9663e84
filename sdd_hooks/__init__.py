"""Git hooks that enforce subagent-driven development."""

__version__ = "0.3.0"
