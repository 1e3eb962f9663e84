"""Whether a coding agent, and not a person, is typing our commands."""

import os

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.programs import PROGRAMS
from sdd_hooks.model.step import Step

# Many programs set AI_AGENT. One that we do not know is offered the first preset as its reviewer.
AGENT_MARKS = {each.variable: each.name for each in PROGRAMS} | {"AI_AGENT": PROGRAMS[0].name}


def agent_at_the_keys() -> str:
    """Return the preset of the agent whose shell this is, or nothing for a person's.

    A terminal tells nothing: some programs give their commands one.
    """
    return next((preset for name, preset in AGENT_MARKS.items() if os.environ.get(name)), "")


def require_a_person(what: str, instead: Step = steps.REVIEW) -> None:
    if agent_at_the_keys():
        cause = (
            f"this shell was started from an agent program, and an agent may not {what}: that is "
            "for a fresh reviewer that sdd-hooks sees, or for a person in a terminal of their own"
        )
        raise RefusedError([Refusal("unwitnessed", cause, (instead,))])
