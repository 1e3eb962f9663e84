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
    from sdd_hooks.store import dispatches, sessions  # a person's commit does without

    def is_this_one(session: str, agent: str) -> bool:
        is_its_program = agent.partition(" ")[0] == program.name
        return is_its_program and os.environ.get(program.session, session) == session

    maker = Maker(os.environ.get("SDD_ROLE") or "implementer", program.name)
    state, notes = dispatches.of_worktree(repo), sessions.read(repo.git_dir)
    at_work = state.at_work
    if at_work and at_work.role in WORKERS and is_this_one(state.session, at_work.maker):
        maker = Maker(at_work.role, at_work.maker)
    if notes.committer != program.name and is_this_one(notes.worked, notes.committer):
        maker = maker._replace(agent=notes.committer)  # seen, and not only asked for
    return maker
