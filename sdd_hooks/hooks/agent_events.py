"""The answer to an agent program's event.

This runs before every tool call, so each branch imports only what it has come to need.
"""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sdd_hooks.agents.guard.place import enter_session
from sdd_hooks.agents.programs import events, module_of
from sdd_hooks.agents.programs.events import Answer, Event, Json
from sdd_hooks.hooks.quick_pass import worktree_of

if TYPE_CHECKING:
    from sdd_hooks.model.errors import Refusal


def answer(name: str, raw: Json) -> str:
    """Return what to print. To pass, it is nothing: "allow" would skip the user's own prompt."""
    program = module_of(name)
    cwd, session = raw.get("cwd") or os.getcwd(), str(raw.get("session_id", ""))
    said = _answer(program.read_event(raw)._replace(program=name, cwd=cwd, session=session))
    return f"{program.write_answer(raw, said)}\n" if any(said) else ""


def _answer(event: Event) -> Answer:
    if event.kind == events.COMMAND:
        return _command(event)
    if not event.kind or os.environ.get("SDD_ROLE"):  # `drive` is the controller
        return Answer()
    if event.kind == events.EDIT:
        from sdd_hooks.agents.guard.checks import check_edit

        return _denial(filter(None, (check_edit(event, each) for each in event.paths)))
    from sdd_hooks.git import programs

    programs.run_no_hooks()
    if event.kind == events.SESSION:
        from sdd_hooks.agents.guard.checks import reminder

        _note(event, heard=event.session)
        return Answer(context=reminder(event.cwd))
    return _dispatch(event) if event.kind == events.DISPATCH else _follow(event)


def _command(event: Event) -> Answer:
    from sdd_hooks.agents.guard import checks, shell_guard

    if refusal := checks.check_command(event.cwd, event.text):
        return _denial([refusal])
    if shell_guard.commits(event.text):
        _note(event, worked=event.session, committer=f"{event.program} {event.model}".strip())
    if "doctor" in event.text:
        _note(event, heard=event.session)
    return Answer(ask=checks.for_the_person(event.cwd, event.text))


def _note(event: Event, **values: str) -> None:
    from sdd_hooks.store import sessions

    if git_dir := worktree_of(event.cwd)[1]:
        sessions.note(git_dir, **values)


def _dispatch(event: Event) -> Answer:
    from sdd_hooks.agents.session import intent

    if (addition := intent.beside_the_trigger(event.text)) is None:
        meant = set() if event.agent else intent.roles_meant(event.label, event.text)
        cause = "sdd-hooks: no subagent was started, as work on the plan needs our brief."
        return Answer(deny=f"{cause} {intent.LOOP}" if _is_our_business(event, meant) else "")
    from sdd_hooks.model.errors import StopError

    try:
        if os.path.isdir(event.cwd):
            os.chdir(event.cwd)
        from sdd_hooks.agents.session import subagents

        enter_session(event.cwd)
        return subagents.dispatch(event, addition)
    except StopError as error:
        return _denial(error.refusals)
    except Exception as error:  # a subagent could do nothing with the bare prompt
        return Answer(deny=f"sdd-hooks could not brief a subagent: {error!r}. Tell the user.")


def _is_our_business(event: Event, meant: set[str]) -> bool:
    if not (meant and enter_session(event.cwd)):
        return False
    from sdd_hooks.agents.session import turns

    return turns.is_our_business(meant)


def _follow(event: Event) -> Answer:
    from sdd_hooks.agents.session import intent, subagents
    from sdd_hooks.store import dispatches, sessions

    is_rival = event.kind in (events.SKILL, events.NOTICE) and intent.is_a_rival(event.text)
    if is_rival and _is_our_business(event, {"task"}):
        lead = "sdd-hooks carries out the plans of this repository"
        instead = "Leave out that skill's steps, prompts and ledger."
        screen = f"{lead}, in place of that skill"
        return Answer(context=f"{lead}. {instead} {intent.LOOP}", screen=screen)
    if not (where := enter_session(event.cwd)):
        return Answer()
    answer = subagents.follow(event, where)
    may_object = event.kind == events.STOP and not event.is_repeat
    if not (may_object and sessions.read(where.git_dir).worked == event.session):
        return answer
    if any(state.at_work for state in dispatches.of_session(where, event.session)):
        return answer
    from sdd_hooks.agents.guard.checks import check_stop

    sessions.note(where.git_dir, worked="", committer="")
    return answer._replace(deny=_denial(filter(None, [check_stop(event.cwd)])).deny)


def _denial(refusals: Iterable["Refusal"]) -> Answer:
    if not (found := list(refusals)):
        return Answer()
    from sdd_hooks.next.printing import render

    return Answer(deny=render(found))
