"""What an agent program tells us and what we answer, in words that all the programs share."""

import json
from typing import Any

from sdd_hooks.model.quick_typing import NamedTuple

Json = dict[str, Any]

TRIGGER = "sdd-hooks: next"
AGAIN = f"Dispatch `{TRIGGER}` again."
CANNOT_ASK = "{}. Ask the user to run it."

COMMAND = "command"  # is about to be run in a shell
EDIT = "edit"
DISPATCH = "dispatch"  # a subagent is about to be started
STARTED = "started"  # some subagent has been
LAUNCHED = "launched"  # the dispatch has returned, and its subagent goes on in the background
MESSAGE = "message"  # is about to be sent to a subagent
DRAFT = "draft"  # some subagent is about to give this reply
REPLY = "reply"  # a subagent has given it
RETURNED = "returned"  # the dispatch is over
SKILL = "skill"  # is about to be loaded
NOTICE = "notice"  # the controller hears of subagents that have ended, or from its user
SESSION = "session"
STOP = "stop"  # the controller's turn is over
CLOSED = "closed"  # and so is its session


# The events that `read_common` takes, apart from those of tools.
COMMON = ("SubagentStart", "SubagentStop", "UserPromptSubmit", "SessionStart", "Stop")


class HookSettings(NamedTuple):
    """What `install` puts into a program's settings."""

    title: str  # the program's name in a sentence
    events: dict[str, str]  # each with its matcher
    timeout: int = 60
    notice: str = ""
    has_comments: bool = False  # its settings may have them
    others: tuple[tuple[str, int], ...] = ()  # settings that the loop needs, by their dotted keys
    models: str = ""  # a pattern of those that a dispatch can ask for


class Event(NamedTuple):
    kind: str = ""
    program: str = ""
    cwd: str = ""
    session: str = ""
    agent: str = ""  # the subagent that it comes from or is about
    call: str = ""
    text: str = ""  # the command, prompt, reply or notice, or what an edit puts in
    paths: tuple[str, ...] = ()
    replaced: str | None = ""  # what an edit takes out: None is the whole file
    prompt: str = ""  # that the subagent was given, where the program repeats it
    transcript: str = ""  # the file of the conversation that it comes from
    runs_no_hooks: bool = False  # git runs none in the program's shell
    why_no_brief: str = ""  # if the program lets no hook read or swap the prompt
    is_repeat: bool = False  # the turn has been kept going by a hook already
    is_last_turn: bool = False  # the program is headless, and exits if no subagent is running
    label: str = ""  # what the controller calls the subagent
    model: str = ""  # that the subagent is to have, or had
    got: str = ""  # the prompt that the program says the subagent really got
    running: tuple[str, ...] = ()  # the session's shell commands in the background
    may_go_on: bool = False  # the notice is the same for a subagent that has only paused


class Answer(NamedTuple):
    deny: str = ""  # the call, or the end of the turn
    ask: str = ""  # the person, before the call goes ahead
    prompt: str = ""  # for the subagent, in place of the controller's
    is_for_review: bool = False
    label: str = ""  # of the subagent, on the screen
    model: str = ""  # for the subagent
    context: str = ""  # for the controller
    screen: str = ""  # for the person


def read_common(raw: Json) -> Event:
    """Return the events that several programs word alike."""
    agent = str(raw.get("agent_id") or "")
    match raw["hook_event_name"]:
        case "PreToolUse" if raw["tool_name"] in ("Bash", "PowerShell"):
            return Event(COMMAND, text=raw["tool_input"]["command"], model=raw.get("model") or "")
        case "PreToolUse" if raw["tool_name"].endswith(("SendMessage", "send_input")):
            return Event(MESSAGE, text=json.dumps(raw["tool_input"]))
        case "SubagentStart":
            return Event(STARTED, agent=agent)
        case "SubagentStop":
            text, transcript = raw.get("last_assistant_message"), raw.get("agent_transcript_path")
            reply = Event(REPLY, agent=agent, text=text or "", transcript=transcript or "")
            running = (str(each.get("id")) for each in raw.get("background_tasks") or ())
            return reply._replace(
                model=raw.get("model") or "", running=(*(e for e in running if e != agent),)
            )
        case "UserPromptSubmit" if not agent:
            return Event(NOTICE, text=raw["prompt"], may_go_on="<status>completed" in raw["prompt"])
        case "Stop":
            is_repeat = raw.get("stop_hook_active") or raw.get("background_tasks")
            return Event(STOP, is_repeat=bool(is_repeat))
    return read_session(raw)


def read_session(raw: Json) -> Event:
    kinds = {"SessionStart": SESSION, "SessionEnd": CLOSED}
    return Event(kinds.get(raw["hook_event_name"], ""))


def dispatch(raw: Json, prompt: Any) -> Event:
    call, transcript = raw.get("tool_use_id", ""), raw.get("transcript_path") or ""
    given, agent = raw.get("tool_input", {}), str(raw.get("agent_id") or "")
    event = Event(DISPATCH, agent=agent, call=call, text=str(prompt or ""), transcript=transcript)
    return event._replace(label=str(given.get("description", "")), model=given.get("model") or "")


def edit(given: Json) -> Event:
    edit = Event(EDIT, paths=(given.get("file_path") or given["notebook_path"],))
    if "content" in given:
        return edit._replace(text=given["content"], replaced=None)
    parts = given.get("edits") or [given]
    old, new = ("".join(p.get(key, "") for p in parts) for key in ("old_string", "new_string"))
    return edit._replace(text=new, replaced=old)


def specific(raw: Json, answer: Answer, **fields: Any) -> str:
    """Return the answer with these fields, and with its words for the controller and the person."""
    fields |= {"additionalContext": answer.context} if answer.context else {}
    own = {"hookSpecificOutput": {"hookEventName": raw["hook_event_name"], **fields}}
    return with_screen(answer, own if fields else {})


def with_screen(answer: Answer, document: Json) -> str:
    return json.dumps(document | ({"systemMessage": answer.screen} if answer.screen else {}))


def write_common(raw: Json, answer: Answer) -> str:
    if not answer.deny:
        return specific(raw, answer)
    if raw["hook_event_name"] != "PreToolUse":
        return with_screen(answer, {"decision": "block", "reason": answer.deny})
    return specific(raw, answer, permissionDecision="deny", permissionDecisionReason=answer.deny)
