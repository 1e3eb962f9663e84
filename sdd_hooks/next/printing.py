"""Refusals and next steps as they are printed: lines that work where the reader is."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sdd_hooks.model.errors import Refusal, StopError
from sdd_hooks.model.review import STAGES
from sdd_hooks.model.step import PROGRAM, Blank, Step, Word
from sdd_hooks.model.text import one_line
from sdd_hooks.runners.environment import program

_MOST_OF_A_RULE = 10
_EXCEPTIONS = "  or, as an exception that reviewers and `verify` will show:"
_IN_A_SESSION = "In an agent session, dispatch a fresh subagent with the prompt sdd-hooks: next"


def runnable(step: Step) -> str:
    """Return the step as the user can paste it, from where they are."""
    if any(words[:2] == (PROGRAM, "review") for words in step.commands):
        step = _with_a_reviewer(step)
    return step.render(program(), in_subdirectory=bool(os.environ.get("GIT_PREFIX")))


def lines_for(step: Step, indent: str = "", label: str = "next:") -> str:
    """Return its `next:` line. The gloss stands above, so that the line holds only the command."""
    gloss = f"{indent}# {one_line(step.gloss)}\n" if step.gloss else ""
    return f"{gloss}{indent}{label} {runnable(step)}"


def can_start_agents() -> bool:
    """They are ended by their process groups, which Windows has not."""
    return hasattr(os, "killpg")


def _with_a_reviewer(step: Step) -> Step:
    """Have a fresh reviewer give each review for which an editor would not do."""
    from sdd_hooks.state.typist import agent_at_the_keys
    from sdd_hooks.store.policy import read_policy

    agent: Word = agent_at_the_keys()
    is_named = False
    with suppress(StopError):
        policy = read_policy()
        is_named = bool({"reviewer", *STAGES} & policy.agents.keys())
        if not (agent or policy.allows("declared")):
            agent = Blank("agent")

    def fitted(words: tuple[Word, ...]) -> tuple[Word, ...]:
        if words[:2] != (PROGRAM, "review") or {"--from", "--fail", "--pr", "--help"} & {*words}:
            return words
        if can_start_agents():
            is_open = agent and not is_named and "--agent" not in words
            return (*words, "--agent", agent) if is_open else words
        if agent or "--agent" in words:
            return ("echo", _IN_A_SESSION)
        return (*words, "--edit") if is_named and "--edit" not in words else words

    return step._replace(commands=tuple(map(fitted, step.commands)))


def render(refusals: Iterable[Refusal]) -> str:
    lines, counts = [], Counter[str]()
    for refusal in refusals:
        counts[refusal.rule] += 1
        if counts[refusal.rule] <= _MOST_OF_A_RULE:
            lines += [f"error[{refusal.rule}]: {refusal.message}", *_ways_out(refusal)]
    lines += (
        f"and {count - _MOST_OF_A_RULE:,} more of {rule}"
        for rule, count in counts.items()
        if count > _MOST_OF_A_RULE
    )
    return "\n".join(lines)


def _ways_out(refusal: Refusal) -> Iterator[str]:
    yield from (lines_for(step, "  ") for step in refusal.next if not step.exception)
    if exceptions := [step for step in refusal.next if step.exception]:
        yield (
            _EXCEPTIONS if len(exceptions) < len(refusal.next) else _EXCEPTIONS.replace("or, ", "")
        )
        yield from (lines_for(step, "  ") for step in exceptions)


def as_document(refusal: Refusal) -> dict[str, object]:
    return refusal._asdict() | {"next": [runnable(step) for step in refusal.next]}
