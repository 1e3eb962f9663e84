"""The agent programs that we know. Each has a row here, and a module in `agents/programs/`.

The guard reads this before every tool call, so it does without `typing`.
"""

import re


class Program:
    def __init__(
        self,
        name: str,
        hook: str,
        variable: str,
        settings: str,
        skills: str,
        project: str = "",
        session: str = "",
    ) -> None:
        self.name = name  # of its command, of its preset and of its module
        self.hook = hook  # as in `sdd-hooks hook NAME` and `install --NAME`
        self.variable = variable  # what it sets in its shell
        self.settings = settings  # the project's file that holds its hooks
        self.skills = skills  # the folder in which it looks for skills
        self.project = project  # the variable that tells a hook where the session began
        self.session = session  # the variable that tells its shell which session that is
        self.folder = settings.partition("/")[0]


PROGRAMS = (
    Program(
        "claude",
        "claude-code",
        "CLAUDECODE",
        ".claude/settings.json",
        ".claude/skills",
        project="CLAUDE_PROJECT_DIR",
        session="CLAUDE_CODE_SESSION_ID",
    ),
    Program("codex", "codex", "CODEX_THREAD_ID", ".codex/hooks.json", ".agents/skills"),
    Program("gemini", "gemini", "GEMINI_CLI", ".gemini/settings.json", ".agents/skills"),
)
BY_HOOK = {each.hook: each for each in PROGRAMS}


def patched_paths(patch: str) -> list[str]:
    """Return the files that a call of the tool `apply_patch` changes."""
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", patch)
