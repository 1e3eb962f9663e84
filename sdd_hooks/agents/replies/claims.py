"""What a reply says it is about, so that it can be held to its brief."""

import re
from contextlib import suppress
from typing import NamedTuple

from sdd_hooks.agents.replies.document import as_prose
from sdd_hooks.agents.replies.lines import Line, UnreadableError, read_lines

# A token from JSON, whose line has no raw form, is a claim even if no brief could have given it.
_TOKEN = re.compile(r"(?i)token ?[:：|] ?`?(?:([0-9a-f]{6,64})|([\w-]+))`?\.?")
_TASK = re.compile(
    r"(?i)task(?:[ _-]id)? ?[:：|] ?`?(task-[\w.-]*\w|[A-Z]?\d{1,4}(?:[.-]\d{1,4})*+[a-z]?)`?\.?"
)


class Claims(NamedTuple):
    token: str = ""
    task_id: str = ""


def claims(text: str) -> Claims:
    """Return the last token and the last task that the reply names, in JSON or in prose."""
    lines: list[Line] = []
    with suppress(UnreadableError):  # reading the verdict will say what is wrong
        lines = read_lines(text)
        lines = as_prose(lines)
    token = task_id = ""
    for line in lines:
        if line.is_prose and (found := _TOKEN.fullmatch(line.text)):
            token = found[1] or (token if line.raw else found[2])
        elif line.is_prose and (found := _TASK.fullmatch(line.text)):
            task_id = found[1]
    return Claims(token.lower(), task_id)
