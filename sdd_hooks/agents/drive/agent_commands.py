"""Which command line plays each role."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from sdd_hooks.agents.programs import presets
from sdd_hooks.agents.programs.roles import NAMES, PRESET, named, program_of
from sdd_hooks.git.refs import resolve_commit
from sdd_hooks.model import steps
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.policy import POLICY_FILE, Policy
from sdd_hooks.model.review import WORKERS, stages_of
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.state.typist import agent_at_the_keys, require_a_person
from sdd_hooks.store.policy import committed_policy

_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\[~#{\n]|^\s*\w+=")


def for_roles(roles: Sequence[str], chosen: str | None, policy: Policy) -> dict[str, str]:
    """Return each role's command line. `chosen` stands in for all that the policy names.

    The later entries of a list of fixers are `fixer 2`, `fixer 3` and so on.
    """
    if agent_at_the_keys() and _has_a_new_reviewer(roles, chosen, policy):
        require_a_person(
            "choose the command that plays its reviewer",
            steps.REVIEW.with_words("--agent", agent_at_the_keys()),
        )
    return {
        f"{role} {place}" if place > 1 else role: _command_line(agent.strip(), role, policy)
        for role in roles
        for place, agent in enumerate([chosen] if chosen else _named(role, policy), 1)
    }


def _has_a_new_reviewer(roles: Sequence[str], chosen: str | None, policy: Policy) -> bool:
    """Tell whether a reviewer's command is neither a preset nor in the committed policy."""
    if chosen:
        return not PRESET.fullmatch(chosen.strip())
    lines = {each for role in roles if role not in WORKERS for each in _named(role, policy)}
    committed = (head := resolve_commit("HEAD")) and committed_policy(head)
    known = committed.agents.values() if committed else ()
    return any(each not in known and not PRESET.fullmatch(each.strip()) for each in lines)


def _named(role: str, policy: Policy) -> Sequence[str]:
    if agents := named(role, policy):
        return agents
    general = "implementer" if role in WORKERS else "reviewer"
    raise UsageError(
        f"no agent is named for the {stages_of(role)[0]} role: "
        f"give --agent, or set `{general}` under [agents] in {POLICY_FILE}",
        *(sdd("drive", "--agent", name) for name in NAMES),
    )


def _command_line(agent: str, role: str, policy: Policy) -> str:
    if not (preset := PRESET.fullmatch(agent)):
        if not agent:
            raise UsageError("--agent must not be empty", sdd("drive", "--help"))
        return agent
    name, model = preset.groups()
    if model is not None and not re.fullmatch(r"[^\s-]\S*", model):
        cause = f"`{agent}` names no model: write `{name}:MODEL`, with nothing after it"
        raise UsageError(cause, sdd("drive", "--agent", Blank("model", f"{name}:")))
    return presets.command_line(name, model or "", role, policy)


def line_for(role: str, agents: dict[str, str], rejections: int) -> str:
    """Return a worker's command line. A list's first entry answers a task's first rejection."""
    lines = [line for name, line in agents.items() if name.partition(" ")[0] == role]
    return lines[min(max(rejections, 1), len(lines)) - 1]


def arguments(line: str) -> list[str]:
    """Return a plain command as it is, so that no shell stands between us and its signals."""
    with suppress(ValueError):
        if not _SHELL_SYNTAX.search(line) and shutil.which((words := shlex.split(line))[0]):
            return words
    return ["sh", "-c", line]


def why_unusable(line: str) -> str:
    """Say what would keep the line from starting, as far as can be told without running it."""
    if subprocess.run(["sh", "-nc", line], capture_output=True).returncode:
        return "it is not a valid shell command"
    with suppress(ValueError, StopIteration):
        program = program_of(line)
        if _SHELL_SYNTAX.search(program) or shutil.which(program):
            return ""
        lookup = ["sh", "-c", 'command -v "$0"', program]  # it may be the shell's own, as `cd` is
        if "/" in program or subprocess.run(lookup, capture_output=True).returncode:
            return f"the program `{program}` is missing, or is not executable"
    return ""
