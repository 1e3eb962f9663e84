"""What an agent program tells us and what we answer, in words that all the programs share."""

from typing import NamedTuple

TRIGGER = "sdd-hooks: next"

COMMAND = "command"  # is about to be run in a shell
EDIT = "edit"
DISPATCH = "dispatch"  # a subagent is about to be started
STARTED = "started"  # some subagent has been
LAUNCHED = "launched"  # the dispatch has returned, and its subagent goes on in the background
MESSAGE = "message"  # is about to be sent to a subagent
DRAFT = "draft"  # some subagent is about to give this reply
REPLY = "reply"  # a subagent has given it
RETURNED = "returned"  # the dispatch is over
NOTICE = "notice"  # the controller hears of subagents that have ended, or from its user
SESSION = "session"
STOP = "stop"  # the controller's turn is over
CLOSED = "closed"  # and so is its session


class Event(NamedTuple):
    kind: str = ""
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
    is_sealed: bool = False  # the program lets no hook read or swap the prompt
    is_repeat: bool = False  # the turn has been kept going by a hook already


class Answer(NamedTuple):
    deny: str = ""  # the call, or the end of the turn
    ask: str = ""  # the person, before the call goes ahead
    prompt: str = ""  # for the subagent, in place of the controller's
    is_for_review: bool = False
    context: str = ""  # for the controller
