"""The agent programs that we know. Each has a row here, and a module in `agents/programs/`."""

from typing import NamedTuple


class Program(NamedTuple):
    name: str  # of its command, of its preset and of its module
    hook: str  # as in `sdd-hooks hook NAME` and `install --NAME`
    variable: str  # what it sets in its shell
    settings: str  # the project's file that holds its hooks
    skills: str  # the folder in which it looks for skills


PROGRAMS = (
    Program("claude", "claude-code", "CLAUDECODE", ".claude/settings.json", ".claude/skills"),
    Program("codex", "codex", "CODEX_THREAD_ID", ".codex/hooks.json", ".agents/skills"),
    Program("gemini", "gemini", "GEMINI_CLI", ".gemini/settings.json", ".agents/skills"),
)
