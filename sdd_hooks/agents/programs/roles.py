"""Which agent the policy names for a role, and the name under which its work goes on record."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from sdd_hooks.agents.programs.runs import Envelope
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.programs import PROGRAMS
from sdd_hooks.model.review import WORKERS, stages_of

NAMES = tuple(each.name for each in PROGRAMS)
PRESET = re.compile(rf"({'|'.join(NAMES)})(?::\s*(.*))?", re.DOTALL)  # a program, and its model


def named(role: str, policy: Policy) -> Sequence[str]:
    """Return the role's entries in `[agents]`. Only a fixer has several: one for each rejection."""
    if role == "fixer" and policy.fixers:
        return policy.fixers
    general = "implementer" if role in WORKERS else "reviewer"
    agent = policy.agents.get(stages_of(role)[0]) or policy.agents.get(general)
    return [agent] if agent else []


def program_of(line: str) -> str:
    """Return the first word that sets no variable, or raise ValueError or StopIteration."""
    return next(word for word in shlex.split(line) if not re.match(r"\w+=", word))


def asked_for(line: str) -> tuple[str, str]:
    """Return the name of the program that a command line starts, and the model that it names."""
    with suppress(ValueError, StopIteration):
        name = os.path.basename(program_of(line))
        flags = "--model|-m" if name in NAMES else "--model"  # as in `python -m`
        # By words, since a quoted value may hold a command of its own.
        model = re.search(rf"\0(?:{flags})[\0=](\w[^\s\0]*)", "\0".join(shlex.split(line)))
        return name, model[1] if model else ""
    return "", ""


def on_record(line: str, output: Envelope | None = None) -> str:
    """Return the program and model of a headless run. Its output knows better than its line."""
    program, model = asked_for(line)
    if output:
        program, model = output.program or program, output.model or model
    return f"{program} {model}".strip()
