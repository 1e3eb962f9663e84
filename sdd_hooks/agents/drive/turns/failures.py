"""Why an agent's run came to nothing, in its own words, and what would help."""

import re
from enum import Enum, auto

from sdd_hooks.agents.drive.turns.agent_process import Reply
from sdd_hooks.agents.programs.presets import WORDING
from sdd_hooks.agents.replies.envelopes import opened
from sdd_hooks.model.errors import Refusal, StopError
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import end_of, one_line, start_of

_MAX_REASON_CHARS = 500
_LINES_QUOTED = 3
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
# A stack's frames, and the warnings that the programs print on every run.
_NOISE = re.compile(rf"(?i)\s+at |\W*$|warning\b|{WORDING.noise}")
_STATUS = re.compile(r"(?i)\b(?:status|code|http|error)\W{1,3}([45]\d\d)\b")
_LIMIT = re.compile(
    r"(?i)(?:usage|rate|session|weekly|daily|monthly|hour)[ _-]?limit(?:s|ed|_error)?\b"
    r"|(?:hit|reached|exceeded|exhausted) your .{0,40}(?:limit|quota|capacity)"
    r"|limit\b.{0,30}\bresets?\b|quota.{0,20}(?:exceeded|exhausted)"
    f"|too many requests|{WORDING.limit}"
)
_OUTAGE = re.compile(
    r"(?i)overloaded|(?:internal|\b5\d\d) ?server ?error|server had an error|bad gateway"
    r"|service (?:temporarily )?unavailable|gateway time-?out|\bHTTP/[\d.]+ 5\d\d\b"
    r"|\bE(?:CONN(?:RESET|REFUSED|ABORTED)|NOTFOUND|AI_AGAIN|TIMEDOUT|(?:NET|HOST)UNREACH)\b"
    r"|connection ?(?:was )?(?:error|dropped|reset|refused|closed|lost|failed|timed out)"
    r"|unable to connect|failed to connect to \S+ port|lost connection|network error"
    r"|API Error: terminated"
    r"|stream disconnected|error sending request|fetch failed|socket hang up|request timed out"
    r"|network is unreachable|could not resolve host|failure in name resolution"
    r"|experiencing high demand|the API says (?:5\d\d|no answer)"
)
_ONLY_AN_OUTAGE = re.compile(r"(?i)\W*API Error: (?:5\d\d\b|connection|unable to|request timed)")
# The same from a program that exits 0, where it must not be a worker's account of its work.
_ONLY_A_LIMIT = re.compile(
    r"(?i)\W*(?:error\W+)?(?:you.{1,5} (?:hit|reached) your .{0,20}limit"
    r"|(?:usage|rate|session|weekly|\d+-hour) limit (?:reached|exceeded)"
    f"|{WORDING.only_a_limit})"
)
_SET_UP = re.compile(
    r"(?i)not (?:logged|signed) in|\b(?:log|sign) ?in (?:again|first|required)"
    r"|please (?:log|sign) ?in|run .{1,20} login|unauthori[sz]ed|authentication"
    r"|api[ _]key|token (?:has )?expired|trusted (?:directory|folder)|untrusted|not trusted"
    f"|{WORDING.set_up}"
)


class Remedy(Enum):
    ANOTHER_TRY = auto()
    WAITING = auto()  # a usage limit
    BACKING_OFF = auto()  # a server error or a lost connection, which are mostly brief
    A_PERSON = auto()  # a missing login, an untrusted folder


class Failure(NamedTuple):
    reason: str
    remedy: Remedy = Remedy.ANOTHER_TRY
    fault: str = ""  # the reason without the agent's own words, which the next try is not shown


class VoidError(Exception):
    """A reply that counts for nothing."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class PauseError(StopError):
    """Nothing is wrong with the task, but no agent can be started for now."""

    def __init__(self, refusal: Refusal, exit_code: int) -> None:
        super().__init__([refusal])
        self.exit_code = exit_code


def failure_of(reply: Reply) -> Failure | None:
    """Return what went wrong with the run, if anything did."""
    envelope, text = reply.envelope, reply.envelope.text.strip()
    if not (reply.stopped or reply.exit_code or envelope.error):
        if "\n" not in text and _ONLY_AN_OUTAGE.match(text):
            return Failure(_clipped(text), Remedy.BACKING_OFF)
        is_limit = "\n" not in text and _ONLY_A_LIMIT.match(text)
        return Failure(_clipped(text), Remedy.WAITING) if is_limit else None
    words = _own_words(reply)
    how = reply.stopped or (f"it exited with code {reply.exit_code}" if reply.exit_code else "")
    reason = f"{words} ({how})" if words and how else words or how
    return Failure(reason, _remedy(reply, words), how or "its program reported an error")


def _remedy(reply: Reply, words: str) -> Remedy:
    if reply.stopped:  # it may have been waiting something out by itself
        if _OUTAGE.search(reply.trouble) or _status_in(reply.trouble) >= 500:
            return Remedy.BACKING_OFF
        was_waiting = _LIMIT.search(reply.trouble) or "429" in reply.trouble
        return Remedy.WAITING if was_waiting else Remedy.ANOTHER_TRY
    envelope = reply.envelope
    # Some programs name the status only on stderr.
    status = envelope.status or _status_in(words) or _status_in(envelope.error and reply.errors)
    if status in (401, 402, 403):
        return Remedy.A_PERSON
    if status >= 500 or (not status and _OUTAGE.search(words)):
        return Remedy.BACKING_OFF
    if (status == 429 or _LIMIT.search(words)) and "insufficient_quota" not in words:
        return Remedy.WAITING
    return Remedy.A_PERSON if _SET_UP.search(words) else Remedy.ANOTHER_TRY


def _status_in(text: str) -> int:
    return int([0, *_STATUS.findall(text)][-1])


def _own_words(reply: Reply) -> str:
    envelope = reply.envelope
    if envelope.is_whole and envelope.error and not reply.stopped:
        return _clipped(envelope.error)
    errors = _COLOUR.sub("", reply.errors)
    parts = (_last_lines(envelope.text), opened(errors).error or _last_lines(errors), reply.trouble)
    said = " ".join(end_of(one_line(part), _MAX_REASON_CHARS) for part in parts if part)
    return said or ("" if reply.stopped else envelope.error)


def _last_lines(text: str) -> str:
    lines = [line for line in _COLOUR.sub("", text).splitlines() if not _NOISE.match(line)]
    return " ".join(dict.fromkeys(lines[-_LINES_QUOTED:]))


def _clipped(text: str) -> str:
    return start_of(one_line(text), _MAX_REASON_CHARS)
