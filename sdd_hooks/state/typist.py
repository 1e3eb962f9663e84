"""Whether a coding agent, and not a person, is typing our commands."""

import os

from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.history import Maker
from sdd_hooks.model.programs import PROGRAMS
from sdd_hooks.model.review import WORKERS
from sdd_hooks.model.step import Step

# Many programs set AI_AGENT, and `drive` sets SDD_ROLE for whichever it starts. One that we do not
# know is offered the first preset as its reviewer.
AGENT_MARKS = {each.variable: each.name for each in PROGRAMS}
AGENT_MARKS |= dict.fromkeys(("AI_AGENT", "SDD_ROLE"), PROGRAMS[0].name)


def agent_at_the_keys() -> str:
    """Return the preset of the agent whose shell this is, or nothing for a person's.

    A terminal tells nothing: some programs give their commands one.
    """
    return next((preset for name, preset in AGENT_MARKS.items() if os.environ.get(name)), "")


def as_named(name: str) -> str:
    """Return the name under which a decision is recorded. An agent's is not its user's."""
    return f"an agent, for {name}" if agent_at_the_keys() else name


def require_a_person(what: str, instead: Step = steps.REVIEW) -> None:
    if agent_at_the_keys():
        others = "a fresh reviewer that sdd-hooks sees, or for " if instead.calls("review") else ""
        cause = (
            f"this shell was started from an agent program, and an agent may not {what}: that is "
            f"for {others}a person in a terminal of their own"
        )
        raise RefusedError([Refusal("unwitnessed", cause, (instead,))])


def worker_at_the_keys(repo: Repo) -> Maker | None:
    """Return the agent that is making a commit, if we can see one."""
    if agent := os.environ.get("SDD_AGENT"):
        return Maker(os.environ.get("SDD_ROLE") or "implementer", agent)
    if not (program := next((each for each in PROGRAMS if os.environ.get(each.variable)), None)):
        return None
    from sdd_hooks.store import dispatches  # a person's commit does without

    state = dispatches.of_worktree(repo)
    is_this_session = os.environ.get(program.session, state.session) == state.session
    at_work = state.at_work if is_this_session else None
    if at_work and at_work.role in WORKERS and at_work.maker.split()[0] == program.name:
        return Maker(at_work.role, at_work.maker)
    return Maker(os.environ.get("SDD_ROLE") or "implementer", program.name)
