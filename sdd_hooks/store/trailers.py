"""Git's trailer syntax, as `git interpret-trailers --parse --no-divider` has it with no config.

It is read here because git's own answer depends on the user's settings, and costs a process.
"""

import re
from collections.abc import Sequence

Trailer = tuple[str, str]

BLANK = " \t\r\n"
_TRAILER = re.compile(r"([A-Za-z0-9-]+)[ \t]*:(?!//)")
_PLAIN_LINE = re.compile(r"(?m)^([A-Za-z0-9-]+): (\S.*+)(?<!\s)\n")
_WIDTH = 80  # gitlint's limit, and so within commitlint's
_GIST = 36  # characters
_INDENT = "  "
_CUT = rf"(?<=\n{_INDENT}.{{{_WIDTH - len(_INDENT) - 1}}})\\\n{_INDENT}"
_FOLDED = re.compile(r"\n  (?<=\S\n  )(?=\S)")
_WRITTEN_BY_GIT = ("Signed-off-by: ", "(cherry picked from commit ")
_SCISSORS = "# ------------------------ >8 ------------------------"
# What a forge or a CI service acts on: how it opens, and how it goes on.
_ORDERS = (
    (r"[#!]|\bGH-|/(?:issues|pulls?|merge_requests|work_items)/", r"\d"),
    (r"\b(?:clos|fix|resolv|implement)\w*:? (?:issues? )?(?-i:[A-Z][A-Z\d_]+)-", r"\d"),
    (r"(?<![a-z\d])@", r"\w"),
    (r"\[", r" ?(?:(?:skip|no)[ _-]|[\w -]{1,20}[ _-]skip ?\])"),
    (r"\b(?:skip|request)-", "checks"),
    (r"\*\*\*", "NO_CI"),
)
_OPENING = "(?i)(" + "|".join(rf"(?:{start})(?=\\*{rest})" for start, rest in _ORDERS) + ")"


def defused(text: str, mark: str = "\\") -> str:
    """Return words that close no issue, skip no CI and mention nobody, as `fixes #\\12`."""
    return re.sub(_OPENING, lambda found: found[0] + mark, text)


def as_typed(text: str) -> str:
    """Undo `defused`."""
    return re.sub(rf"{_OPENING}\\", r"\1", text) if "\\" in text else text


def shortened(text: str, lead: str) -> str:
    """Return as much of the text as fits on one line after `lead`, or at least its gist."""
    room = max(_WIDTH - 1 - len(lead), _GIST)
    if len(defused(text)) <= room:
        return text
    start = text[: room - len(" ...") - len(defused(text[:room])) + len(text[:room]) + 1]
    whole = re.match(r".{20,}[.!?;](?= )|.{20,}(?= )", start)
    return f"{whole[0] if whole else start[:-1]} ..."


def fold(line: str) -> str:
    """Return the line on as many as a message linter needs. Git joins them with a space each.

    A word that no line can hold is cut after a backslash in the last column, which `join` undoes.
    """
    if len(line) < _WIDTH:
        return line
    first, *words = re.split(r"(?<=\S) (?=\S)", line)
    lines, room = [first], _WIDTH - len(_INDENT) - 1
    for word in words:
        if len(lines[-1]) + 1 + len(word) < _WIDTH:
            lines[-1] += f" {word}"
            continue
        pieces = [word[at : at + room] for at in range(0, len(word), room)]
        lines += [*(f"{_INDENT}{piece}\\" for piece in pieces[:-1]), _INDENT + pieces[-1]]
    return "\n".join(lines)


def join(text: str) -> str:
    """Return the text with the words that `fold` cut made whole again."""
    return re.sub(_CUT, "", text) if "\\\n" in text else text


def key_of(line: str) -> str | None:
    found = _TRAILER.match(line)
    return found[1] if found else None


def is_trailer_block(paragraph: Sequence[str]) -> bool:
    """Tell whether its lines are all trailers; or a quarter of them, if git wrote one."""
    trailers = others = continuations = 0
    written_by_git = False
    for line in reversed(paragraph):
        if line.startswith(_WRITTEN_BY_GIT) or _TRAILER.match(line):
            written_by_git |= line.startswith(_WRITTEN_BY_GIT)
            trailers, continuations = trailers + 1, 0
        elif line[0] in BLANK:
            continuations += 1
        else:
            others, continuations = others + continuations + (line[0] != "#"), 0
    others += continuations
    return trailers * 3 >= others if written_by_git else trailers > 0 and not others


def unfold(block: Sequence[str]) -> list[Trailer]:
    found: list[Trailer] = []
    continues = False
    for line in block:
        if continues and line[0] in BLANK:
            key, value = found[-1]
            found[-1] = (key, f"{value} {line.lstrip(BLANK)}")
        elif match := _TRAILER.match(line):
            found.append((match[1], line[match.end() :]))
            continues = True
        else:
            continues = False
    return [(key, value.strip(BLANK)) for key, value in found]


def parse(message: str) -> list[Trailer]:
    above, gap, last = message.rpartition("\n\n")
    if "\n  " in last:  # our own folded lines
        last = _FOLDED.sub(" ", last)
    plain = _PLAIN_LINE.findall(last)
    if gap and len(plain) == last.count("\n") and last.endswith("\n") and _SCISSORS not in above:
        return plain  # the usual case, read at once: `verify` has thousands of them
    lines = message.split("\n")
    if _SCISSORS in lines[:-1]:
        del lines[lines.index(_SCISSORS) :]
    while lines and (lines[-1][:1] == "#" or not lines[-1].strip(BLANK)):
        lines.pop()
    start = len(lines)
    while start and lines[start - 1].strip(BLANK):
        start -= 1
    # The first paragraph is the subject, whatever it looks like.
    return unfold(lines[start:]) if start and is_trailer_block(lines[start:]) else []
