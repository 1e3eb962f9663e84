"""Changing one member of a JSON object, with the rest of the text left as the user wrote it."""

import json
import re
from typing import Any

from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.setup.editing.files import newline_of

_STRING = r'"(?:[^"\\]|\\.)*"'
_STRING_OR_COMMENT = re.compile(rf"(?s)({_STRING})|//[^\r\n]*|/\*.*?\*/")
_KEY = re.compile(rf"\s*[{{,]\s*({_STRING})\s*:\s*")


class _Member(NamedTuple):
    key: str
    start: int  # of its key
    end: int  # of its value


def without_comments(text: str) -> str:
    """Return the text with spaces in place of its comments, so that all else is where it was."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)


def with_member(text: str, key: str, value: Any) -> str:
    """Return the object with this value, or for None without the key.

    Raise ValueError if a comment would be lost.
    """
    newline = newline_of(text)
    if "{" not in without_comments(text):
        text = f"{text.rstrip()}{newline if '/' in text else ''}{{}}{newline}"
    plain = without_comments(text)
    indent = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    lines = json.dumps({key: value}, indent=indent, ensure_ascii=False).split("\n")[1:-1]
    written, members = newline.join(lines), _members(plain)
    old = next((each for each in reversed(members) if each.key == key), None)
    if not old:
        closing = plain.rindex("}")
        after = members[-1].end if members else closing
        # A comment at the end of the last member's line stays on that line.
        between = text[after:closing].rstrip()
        comma = "," if members else ""
        return f"{text[:after]}{comma}{between}{newline}{written}{newline}{text[closing:]}"
    if text[old.start : old.end] != plain[old.start : old.end]:
        raise ValueError(f'the comments inside "{key}" would be lost, so move them out of it')
    if value is not None:
        return text[: old.start] + written.lstrip() + text[old.end :]
    before, rest = text[: old.start], text[old.end :]
    if old != members[-1]:
        comma_at = plain.index(",", old.end)
        return before + text[old.end : comma_at] + text[comma_at + 1 :].lstrip()
    if members[:-1]:
        comma_at = plain.rindex(",", 0, old.start)
        before = before[:comma_at] + before[comma_at + 1 :]
    # A comment may run to the end of the line before.
    return before.rstrip() + (rest if rest.startswith(newline) else newline + rest)


def _members(plain: str) -> list[_Member]:
    members, at = [], plain.index("{")
    while found := _KEY.match(plain, at):
        _, at = json.JSONDecoder().raw_decode(plain, found.end())
        members.append(_Member(json.loads(found[1]), found.start(1), at))
    return members
