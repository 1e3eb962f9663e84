"""The life of a subagent that was dispatched with `sdd-hooks: next`.

This runs outside the agent's sandbox, so it starts no test, hook or other code of the project.
"""

import os
import re
import time
from contextlib import suppress
from typing import Any

from sdd_hooks.agents.programs import events
from sdd_hooks.agents.programs.events import TRIGGER, Answer, Event
from sdd_hooks.git import repo
from sdd_hooks.git.entry import enter
from sdd_hooks.model.review import FINAL, WORKERS
from sdd_hooks.store import dispatches, sessions
from sdd_hooks.store.dispatches import Dispatch, DispatchState

_SECONDS_TO_START = 30  # a dispatch that the user then declined starts no subagent
_SECONDS_TO_HOLD = 50  # within a hook's time limit
_MOST_MISSES = 2
_UNBRIEFED = (
    "did not get our brief, so nothing is recorded: another hook or plugin has rewritten its prompt"
)


def dispatch(event: Event, addition: str) -> Answer:
    """Swap in the brief of the role that is due, or say why no subagent is to be started."""
    if event.why_no_brief:
        return Answer(deny=event.why_no_brief)
    asked_in = repo.as_last_entered()
    with dispatches.held(asked_in) as state:
        if refusal := _why_not(asked_in, state, event):
            return Answer(deny=refusal)
        from sdd_hooks.agents.session import program_process, turns

        task_list, now = turns.take_up(addition, event.cwd)
    where = task_list.branch.repo
    with dispatches.held(where) as state:  # it may be another worktree, and time has passed
        if refusal := _why_not(where, state, event):
            return Answer(deny=refusal)
        if not now.role:
            return Answer(
                deny=f"sdd-hooks: no subagent was started. {turns.way_on(task_list, now)}"
            )
        answer, at_work = turns.begin(task_list, now, addition, event)
        at_work = at_work._replace(
            call=event.call, program=program_process.ours(), transcript=event.transcript
        )
        state = state if state.session == event.session else DispatchState()
        misses = state.misses + bool(state.at_work)
        dispatches.save(where, DispatchState(where.root, event.session, at_work, misses=misses))
    sessions.note(asked_in.git_dir, worked=event.session, committer="")
    # A controller that was busy when the last one ended has had no event to show that with.
    return answer._replace(screen="\n".join(filter(None, [state.screen, answer.screen])))


def _why_not(where: repo.Repo, state: DispatchState, event: Event) -> str:
    if state.at_work and not _has_died(state, state.at_work, event):
        return (
            f"sdd-hooks: the {state.at_work.title} of {state.at_work.task_id} is still at work in "
            f"{state.folder}. "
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
    if at_work.agent and not at_work.has_paused:
        endings.append(f"(?:<task-id>|<subagent_notification>.{{0,40}}){re.escape(at_work.agent)}")
    if at_work.call and not at_work.is_in_background:
        result = '(?:"tool_use_id"|"function_call_output".{0,80}"call_id")'
        endings.append(f'{result}: ?"{re.escape(at_work.call)}"')
    transcript = _text_of(at_work.transcript)
    return any(re.search(each, transcript) for each in endings)


def follow(event: Event, where: repo.Repo) -> Answer:
    """Take in an event that may be about a subagent of ours, in whichever worktree."""
    if event.is_last_turn and _stays_paused(where, event.session):
        return Answer(deny="sdd-hooks: a subagent still waits for its command. Say so, and stop.")
    for state in dispatches.of_session(where, event.session):
        if (answer := _follow_in(state.folder, event)) is not None:
            return answer
    return Answer()


def _stays_paused(where: repo.Repo, session: str) -> bool:
    """Wait a while for a paused subagent to go on. A headless program would exit and end it."""
    deadline = time.monotonic() + _SECONDS_TO_HOLD
    while any(e.at_work and e.at_work.is_paused for e in dispatches.of_session(where, session)):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.5)
    return False


def _follow_in(folder: str, event: Event) -> Answer | None:
    """Return the answer, or None if the event has no bearing on this worktree."""
    os.chdir(folder)
    where = enter()
    with dispatches.held(where) as before:
        state, answer = before, Answer()
        if state.at_work and state.session == event.session:
            state, answer = _after(event, state, state.at_work)
        if state.news and event.kind in (events.RETURNED, events.NOTICE):
            answer = Answer(context=f"sdd-hooks: {state.news}", screen=state.screen)
            state = state._replace(news="", screen="")
        elif state.screen and event.kind == events.STOP:
            state, answer = state._replace(screen=""), Answer(screen=state.screen)
        if state != before:
            dispatches.save(where, state)
    return answer if any(answer) or state != before else None


def _after(event: Event, state: DispatchState, at_work: Dispatch) -> tuple[DispatchState, Answer]:
    def with_it(**changes: Any) -> DispatchState:
        return state._replace(at_work=at_work._replace(**changes))

    if _lacks_our_brief(event, at_work):
        return _ended(state, at_work, _UNBRIEFED, "Stop, and tell the user."), Answer()
    if event.kind == events.STARTED and at_work.agent in ("", event.agent):
        return with_it(agent=event.agent, is_paused=False), Answer()
    if event.kind == events.LAUNCHED and _is_its_call(event, at_work):
        maker = _maker(event, at_work)
        return with_it(agent=event.agent, is_in_background=True, maker=maker), Answer()
    if event.kind == events.MESSAGE and at_work.role not in WORKERS:
        if at_work.agent and at_work.agent in event.text:
            return state, Answer(deny="sdd-hooks: a reviewer hears nothing but its brief.")
    elif event.kind in (events.DRAFT, events.REPLY) and _is_it(event, at_work):
        return _take(event, state, at_work)
    elif _is_over(event, at_work):
        if at_work.has_paused and event.may_go_on:
            wait = "is waiting for a command of its own. Wait for it to end, or stop it."
            return state, Answer(context=f"sdd-hooks: the {at_work.title} {wait}")
        if event.kind == events.RETURNED and event.text:  # the reply may come with it
            return _take(event._replace(is_repeat=True), state, at_work)
        return _ended(state, at_work, "ended with no reply", events.AGAIN), Answer()
    return state, Answer()


def _ended(state: DispatchState, at_work: Dispatch, outcome: str, way: str) -> DispatchState:
    """Return the state once the subagent has ended, as one that brought the work no further."""
    said = f"{at_work.title} {outcome}"
    news = f"{at_work.task_id} {said}".removeprefix(f"{FINAL} ")
    stop = "" if news.endswith(("?", ".")) else "."
    return state._replace(
        at_work=None,
        news=f"{news}{stop} {way}",
        screen=f"{at_work.place}: {said}",
        misses=state.misses + 1,
    )


def _take(event: Event, state: DispatchState, at_work: Dispatch) -> tuple[DispatchState, Answer]:
    from sdd_hooks.agents.session import replies

    is_handed_back = at_work.handed_back and event.agent == at_work.agent
    reply = at_work.handed_back if is_handed_back and event.kind == events.REPLY else event.text
    is_waiting = at_work.is_in_background and _has_a_command_running(event)
    may_return = not (at_work.was_sent_back or event.is_repeat or is_handed_back)
    if (is_waiting or may_return) and (complaint := replies.why_unreadable(at_work, reply)):
        if is_waiting:  # the program resumes it when the command ends
            paused = at_work._replace(has_paused=True, is_paused=True)
            return state._replace(at_work=paused), Answer()
        return state._replace(at_work=at_work._replace(was_sent_back=True)), Answer(deny=complaint)
    if event.kind == events.DRAFT:
        return state._replace(at_work=at_work._replace(handed_back=reply)), Answer()
    outcome, way, is_progress = replies.end(at_work._replace(maker=_maker(event, at_work)), reply)
    state = _ended(state, at_work, outcome, way)
    return state._replace(misses=0) if is_progress else state, Answer()


def _maker(event: Event, at_work: Dispatch) -> str:
    return f"{event.program} {event.model}" if event.model else at_work.maker


def _has_a_command_running(event: Event) -> bool:
    """The program lists the whole session's. A subagent's own are named in its transcript."""
    transcript = _text_of(event.transcript) if event.running else ""
    return any(each in transcript or not transcript for each in event.running)


def _lacks_our_brief(event: Event, at_work: Dispatch) -> bool:
    """Tell whether the program shows that our subagent was started with another prompt."""
    if event.kind == events.REPLY and at_work.is_in_background and event.agent == at_work.agent:
        shown = _text_of(event.transcript)
    else:
        shown = event.got if _is_its_call(event, at_work) else ""
    return bool(shown) and at_work.tag not in shown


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
