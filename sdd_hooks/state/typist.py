"""Whether a coding agent, and not a person, is typing our commands."""

import os

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.step import Step

# What each program sets in its shell. Others than Claude Code set AI_AGENT too.
AGENT_MARKS = {
    "CLAUDECODE": "claude",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini",
    "AI_AGENT": "claude",
}


def agent_at_the_keys() -> str:
    """Return the preset of the agent whose shell this is, or nothing for a person's.

    A terminal that was opened from an agent has its variables, and a person at it.
    """
    marked = (preset for name, preset in AGENT_MARKS.items() if os.environ.get(name))
    return "" if os.isatty(0) else next(marked, "")


def require_a_person(what: str, instead: Step = steps.REVIEW) -> None:
    if agent_at_the_keys():
        cause = (
            f"this is an agent's shell, and an agent may not {what}: a pass must come from a "
            "fresh reviewer that sdd-hooks sees, or from a person"
        )
        raise RefusedError([Refusal("unwitnessed", cause, (instead,))])
