"""From an implementer's reply to its status and its requests."""

import re

from sdd_hooks.agents.replies.grades import is_nothing
from sdd_hooks.agents.replies.lines import Line, UnreadableError, clipped, pattern, read_lines
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.text import one_line

_STATUS = r"DONE[ _-]WITH[ _-]CONCERNS|NEEDS[ _-]CONTEXT|BLOCKED|DONE"
_LABELLED = pattern(
    rf"\W*+(?:final |task )?(?:status\"?|状态) ?[:：|=—-]\W*+({_STATUS})(?![a-z_])(.*)"
)
_BARE = re.compile(rf"[^\w\"']*+({_STATUS})`?($|\W?[^\w\s].*)")
_CHOICES = re.compile(rf"(?i)\W*?(?:[|/,]|\bor\b)\W*+(?:{_STATUS})\b")
_UNFINISHED = re.compile(r"(?i)\s*+\?|\W*+(?:not(?! (?:yet )?committed)|except|partially|mostly)\b")
_LABELS = {
    "status": r"status|状态",
    "concerns": r"concerns?|疑虑|顾虑",
    "question": r"questions?|blockers?|blocked (?:on|by)|reason|问题",
    "revise": r"revise[ _-]plan|plan[ _-]revision",
    "scope": r"scope(?:[ _-](?:requests?|add(?:ition)?))?|add[ _-]scope",
    "commit": r"commit(?:[ _-](?:subject|message))?",
    "other": r"commits(?: created)?|tests?(?: summary)?|summary|files(?: changed)?|report",
}
_NAMED = "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items())
_FIELD = pattern(rf"`?(?:{_NAMED})`?(?: ?[:：]`? ?|$)")
_REQUEST = re.compile(r"(?:`([^`]++)`|(\S+?))(?: -{1,2} | ?[—–]++ ?|: |： ?| (?=\())(.+)")
_PLACEHOLDER = re.compile(r"<[^<>]*+>")
_HASH = re.compile(r"\W?[0-9a-f]{7,64}\b")


class WorkReply(NamedTuple):
    status: str  # DONE, DONE_WITH_CONCERNS, NEEDS_CONTEXT or BLOCKED; "" if it does not give one
    detail: str = ""  # the concerns or the question, else the gist of the reply
    revise_plan: bool = False
    scope_requests: tuple[Addition, ...] = ()
    subject: str = ""


def read_status(text: str) -> WorkReply:
    """Return the implementer's status, and what it asks for."""
    try:
        lines = read_lines(text)
    except UnreadableError as error:
        return WorkReply("", str(error))
    fields = _fields(lines)
    status, remark = _status([line for line in lines if line.is_prose])
    wanted = "concerns" if status.startswith("DONE") else "question"
    said = [part for part in fields[wanted] if not is_nothing(part)]
    if status == "DONE" and said:
        status = "DONE_WITH_CONCERNS"  # or the reviewers would never hear of them
    gist = [remark, *fields[""]] if remark or fields[""] else fields["concerns"] + fields["other"]
    revise = any(re.match(r"(?i)\W*+(?:yes|true|是)", part) for part in fields["revise"])
    requests = dict.fromkeys(filter(None, map(_request, fields["scope"])))
    subject = next(iter(fields["commit"]), "")
    if len(subject) > 1 and subject[0] == subject[-1] and subject[0] in "`\"'":
        subject = subject[1:-1]
    if _HASH.match(subject) or is_nothing(subject):  # a commit that it made, not one to make
        subject = ""
    detail = clipped(" ".join([remark, *said] if said else gist))
    return WorkReply(status, detail, revise, tuple(requests), clipped(subject))


def _status(lines: list[Line]) -> tuple[str, str]:
    """Return the one status that the reply gives, and the words after it."""
    found = [match for line in lines if (match := _LABELLED.match(line.text))]
    found = found or [match for line in lines if (match := _BARE.match(line.text))]
    statuses = {re.sub("[ -]", "_", match[1].upper()) for match in found}
    if len(statuses) != 1 or any(_CHOICES.match(match[2]) for match in found):
        return "", ""
    status, remark = statuses.pop(), found[-1][2]
    if status == "DONE" and _UNFINISHED.match(remark):
        return "", ""
    return status, remark.lstrip(" `.,:;|-—–：，。")


def _fields(lines: list[Line]) -> dict[str, list[str]]:
    """Return the lines that stand under each label; under "" those that have none."""
    fields: dict[str, list[str]] = {name: [] for name in ("", *_LABELS)}
    name, is_item, filled = "", False, False
    for line in lines:
        if not line.is_prose:
            name = "" if filled else name
            continue
        text = line.text
        if label := _FIELD.match(text):
            name, text, filled = str(label.lastgroup), text[label.end() :], False
            is_item = line.kind == "item"
            if line.text.startswith("`") and label[0].count("`") == 1:
                text = text.removesuffix("`")
        elif (
            line.kind == "heading"
            or (line.kind == "item" and is_item and not line.nested)
            or (filled and name in ("status", "commit", "revise"))
        ):
            name = ""
        if text and not _PLACEHOLDER.fullmatch(text) and not _BARE.match(text):
            fields[name].append(text)
        filled |= bool(text)
    return fields


def _request(text: str) -> Addition | None:
    found = _REQUEST.fullmatch(text)
    if not found:
        return None
    path, reason = one_line(found[1] or found[2].strip("\"'")), clipped(found[3])
    if _PLACEHOLDER.fullmatch(path) or _PLACEHOLDER.fullmatch(reason):
        return None
    names_a_file = found[1] or re.search(r"[./]|^[A-Z]\w*file$|^[A-Z]+$", path) or " -- " in text
    if not (path and names_a_file) or is_nothing(reason) or path.lower() in ("none", "n/a"):
        return None
    return Addition(path, reason)
