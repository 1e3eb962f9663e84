"""The answer to an agent program's event.

This runs before every tool call, so each branch imports only what it has come to need.
"""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sdd_hooks.agents.guard.place import enter_session
from sdd_hooks.agents.programs import events, module_of
from sdd_hooks.agents.programs.events import Answer, Event, Json

if TYPE_CHECKING:
    from sdd_hooks.model.errors import Refusal

_DISPATCH = re.compile(rf"(?is)\W*{events.TRIGGER.replace(' ', ' *')}\b[`'\"*.]*(.*)")


def answer(name: str, raw: Json) -> str:
    """Return what to print. To pass, it is nothing: "allow" would skip the user's own prompt."""
    program = module_of(name)
    cwd, session = raw.get("cwd") or os.getcwd(), str(raw.get("session_id", ""))
    said = _answer(program.read_event(raw)._replace(cwd=cwd, session=session))
    return f"{program.write_answer(raw, said)}\n" if any(said) else ""


def _answer(event: Event) -> Answer:
    is_driven = os.environ.get("SDD_ROLE")  # `drive` is the controller
    if event.kind == events.DISPATCH and not is_driven:
        return _dispatch(event)
    from sdd_hooks.agents.guard import checks

    if event.kind == events.COMMAND:
        refusal = checks.check_command(event.cwd, event.text)
        if refusal:
            return _denial([refusal])
        return Answer(ask=checks.for_the_person(event.cwd, event.text))
    if not event.kind or is_driven:
        return Answer()
    if event.kind == events.EDIT:
        return _denial(filter(None, (checks.check_edit(event, each) for each in event.paths)))
    from sdd_hooks.git import programs

    programs.run_no_hooks()
    if event.kind == events.SESSION:
        return Answer(context=checks.reminder(event.cwd))
    return _follow(event)


def _dispatch(event: Event) -> Answer:
    if not (found := _DISPATCH.fullmatch(event.text)):
        return Answer()
    from sdd_hooks.git import programs
    from sdd_hooks.model.errors import StopError

    programs.run_no_hooks()
    try:
        if os.path.isdir(event.cwd):
            os.chdir(event.cwd)
        from sdd_hooks.agents.session import subagents

        enter_session(event.cwd)
        return subagents.dispatch(event, found[1].strip())
    except StopError as error:
        return _denial(error.refusals)
    except Exception as error:  # a subagent could do nothing with the bare prompt
        return Answer(deny=f"sdd-hooks could not brief a subagent: {error!r}. Tell the user.")


def _follow(event: Event) -> Answer:
    from sdd_hooks.agents.guard import checks
    from sdd_hooks.agents.session import subagents
    from sdd_hooks.store import dispatches

    if not (where := enter_session(event.cwd)):
        return Answer()
    answer = subagents.follow(event, where)
    if event.kind != events.STOP or event.is_repeat:
        return answer
    if any(state.at_work for state in dispatches.of_session(where, event.session)):
        return answer
    return _denial(filter(None, [checks.check_stop(event.cwd)]))


def _denial(refusals: Iterable["Refusal"]) -> Answer:
    if not (found := list(refusals)):
        return Answer()
    from sdd_hooks.next.printing import render

    return Answer(deny=render(found))
