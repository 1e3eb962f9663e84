"""The life of a subagent that was dispatched with `sdd-hooks: next`.

This runs outside the agent's sandbox, so it starts no test, hook or other code of the project.
"""

import os
import re
import time
from contextlib import suppress

from sdd_hooks.agents.programs import events
from sdd_hooks.agents.programs.events import TRIGGER, Answer, Event
from sdd_hooks.git import repo
from sdd_hooks.git.entry import enter
from sdd_hooks.model.review import STAGES
from sdd_hooks.store import dispatches
from sdd_hooks.store.dispatches import Dispatch, DispatchState

_SECONDS_TO_START = 30  # a dispatch that the user then declined starts no subagent
_MOST_MISSES = 2


def dispatch(event: Event, addition: str) -> Answer:
    """Swap in the brief of the role that is due, or say why no subagent is to be started."""
    if event.why_no_brief:
        return Answer(deny=event.why_no_brief)
    asked_in = repo.as_last_entered()
    with dispatches.held(asked_in) as state:
        if refusal := _why_not(asked_in, state, event):
            return Answer(deny=refusal)
        from sdd_hooks.agents.session import turns

        task_list, now = turns.take_up()
    where = task_list.branch.repo
    with dispatches.held(where) as state:  # it may be another worktree, and time has passed
        if refusal := _why_not(where, state, event):
            return Answer(deny=refusal)
        if not now.role:
            return Answer(
                deny=f"sdd-hooks: no subagent was started. {turns.way_on(task_list, now)}"
            )
        brief, at_work = turns.begin(task_list, now, addition, runs_no_hooks=event.runs_no_hooks)
        from sdd_hooks.agents.session import program_process

        at_work = at_work._replace(
            call=event.call, program=program_process.ours(), transcript=event.transcript
        )
        is_same = state.session == event.session
        misses = state.misses + bool(state.at_work) if is_same else 0
        dispatches.save(where, DispatchState(where.root, event.session, at_work, misses=misses))
    return Answer(prompt=brief, is_for_review=now.role in STAGES)


def _why_not(where: repo.Repo, state: DispatchState, event: Event) -> str:
    if state.at_work and not _has_died(state, state.at_work, event):
        return (
            f"sdd-hooks: the {_name(state.at_work)} is still at work in {state.folder}. "
            f"Wait for it to end, or stop it. Then dispatch `{TRIGGER}` again."
        )
    if state.misses >= _MOST_MISSES and state.session == event.session:
        dispatches.save(where, DispatchState())
        return (
            f"sdd-hooks: {state.misses} subagents in a row brought the work no further. "
            "Stop, and tell the user what they said."
        )
    return ""


def _has_died(state: DispatchState, at_work: Dispatch, event: Event) -> bool:
    """Tell whether it has ended, though no event said so."""
    from sdd_hooks.agents.session import program_process

    is_late = not at_work.agent and time.time() - at_work.began > _SECONDS_TO_START
    if is_late and state.session == event.session:
        return True
    return _is_over_in_transcript(at_work) or program_process.is_gone(at_work.program)


def _is_over_in_transcript(at_work: Dispatch) -> bool:
    """Tell whether its controller has heard of its end. No hook does, of an interrupted call."""
    endings = []
    if at_work.agent:
        endings.append(f"(?:<task-id>|<subagent_notification>.{{0,40}}){re.escape(at_work.agent)}")
    if at_work.call and not at_work.is_in_background:
        result = '(?:"tool_use_id"|"function_call_output".{0,80}"call_id")'
        endings.append(f'{result}: ?"{re.escape(at_work.call)}"')
    transcript = _text_of(at_work.transcript)
    return any(re.search(each, transcript) for each in endings)


def follow(event: Event, where: repo.Repo) -> Answer:
    """Take in an event that may be about a subagent of ours, in whichever worktree."""
    for state in dispatches.of_session(where, event.session):
        if (answer := _follow_in(state.folder, event)) is not None:
            return answer
    return Answer()


def _follow_in(folder: str, event: Event) -> Answer | None:
    """Return the answer, or None if the event has no bearing on this worktree."""
    os.chdir(folder)
    where = enter()
    with dispatches.held(where) as before:
        state, answer = before, Answer()
        if state.at_work and state.session == event.session:
            state, answer = _after(event, state, state.at_work)
        if state.news and event.kind in (events.RETURNED, events.NOTICE):
            state, answer = state._replace(news=""), Answer(context=f"sdd-hooks: {state.news}")
        if state != before:
            dispatches.save(where, state)
    return answer if any(answer) or state != before else None


def _after(event: Event, state: DispatchState, at_work: Dispatch) -> tuple[DispatchState, Answer]:
    if event.kind == events.STARTED and not at_work.agent:
        return state._replace(at_work=at_work._replace(agent=event.agent)), Answer()
    if event.kind == events.LAUNCHED and _is_its_call(event, at_work):
        launched = at_work._replace(agent=event.agent, is_in_background=True)
        return state._replace(at_work=launched), Answer()
    if event.kind == events.MESSAGE and at_work.role in STAGES:
        if at_work.agent and at_work.agent in event.text:
            return state, Answer(deny="sdd-hooks: a reviewer hears nothing but its brief.")
    elif event.kind == events.DRAFT or (event.kind == events.REPLY and _is_it(event, at_work)):
        return _take(event, state, at_work)
    elif _is_over(event, at_work):
        if event.kind == events.RETURNED and event.text:  # the reply may come with it
            return _take(event._replace(is_repeat=True), state, at_work)
        news = f"the {_name(at_work)} ended with no reply. Dispatch `{TRIGGER}` again."
        return state._replace(at_work=None, news=news, misses=state.misses + 1), Answer()
    return state, Answer()


def _take(event: Event, state: DispatchState, at_work: Dispatch) -> tuple[DispatchState, Answer]:
    from sdd_hooks.agents.session import turns

    may_return = not (at_work.was_sent_back or event.is_repeat)
    if may_return and (complaint := turns.why_unreadable(at_work, event.text)):
        return state._replace(at_work=at_work._replace(was_sent_back=True)), Answer(deny=complaint)
    if event.kind == events.DRAFT:
        return state, Answer()
    news, is_progress = turns.end(at_work, event.text)
    misses = 0 if is_progress else state.misses + 1
    return state._replace(at_work=None, news=news, misses=misses), Answer()


def _is_its_call(event: Event, at_work: Dispatch) -> bool:
    return event.call == at_work.call if at_work.call else at_work.tag in event.prompt


def _is_it(event: Event, at_work: Dispatch) -> bool:
    """Tell whether the reply is our subagent's, and not that of one started beside it."""
    if not at_work.is_in_background and (transcript := _text_of(event.transcript)):
        return at_work.tag in transcript
    return at_work.agent in ("", event.agent)


def _is_over(event: Event, at_work: Dispatch) -> bool:
    if event.kind == events.RETURNED:
        return _is_its_call(event, at_work)
    if event.kind in (events.NOTICE, events.STOP) and not at_work.is_in_background:
        return event.kind == events.STOP or not at_work.agent or at_work.agent in event.text
    if event.kind == events.NOTICE:
        return at_work.agent in event.text
    return event.kind == events.CLOSED


def _text_of(path: str) -> str:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""


def _name(at_work: Dispatch) -> str:
    role = f"{at_work.role} reviewer" if at_work.role in STAGES else at_work.role
    return f"{role} of {at_work.task_id}" if at_work.role != at_work.task_id else role
