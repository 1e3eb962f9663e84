"""A diff as numbered lines, for the page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from sdd_hooks.git import diffs, worktree
from sdd_hooks.model.diff import Edit
from sdd_hooks.model.file_kinds import GENERATED, LOCKFILES
from sdd_hooks.model.quick_typing import NamedTuple

_MOST_LINES = 2_000  # of one file
_MOST_CHARS = 500  # of one line
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class Line(NamedTuple):
    sign: str  # "+", "-", " ", or "@" for the head of a hunk
    old: int  # its number on each side, or 0
    new: int
    text: str


@dataclass
class File:
    path: str
    state: str  # added, deleted or changed
    why_not_shown: str = ""
    lines: list[Line] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    left_out: int = 0  # lines


def generated(paths: Sequence[str]) -> set[str]:
    marked = worktree.marked_generated(paths) if paths else set()
    return marked | {path for path in paths if path in GENERATED or path in LOCKFILES}


def read(edits: Sequence[Edit], made: set[str], room: int) -> list[File]:
    """Return the changed files, with no more than `room` lines in all, and none of `made` files."""
    large = diffs.large_edits(edits)
    files: dict[str, File] = {}
    for edit in edits:
        state = "added" if not edit.change.old else "changed" if edit.change.new else "deleted"
        why = "too large to show" if edit in large else "generated" if edit.path in made else ""
        files.setdefault(edit.path, File(edit.path, state, why))
    pieces = diffs.patches([each for each in edits if each not in large], "-U3", "--text")
    for path, some in groupby(pieces, itemgetter(0)):
        file, patch = files[path], b"".join(piece for _, piece in some)
        if b"\0" in patch:
            file.why_not_shown = "binary"
        else:
            _fill(file, patch.decode(errors="replace"), 0 if file.why_not_shown else room)
            room -= len(file.lines)
    return [*files.values()]


def _fill(file: File, patch: str, room: int) -> None:
    old = new = 0
    in_hunk = False
    for text in patch.split("\n"):
        sign = text[:1]
        if hunk := _HUNK.match(text):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            line = Line("@", 0, 0, text[:_MOST_CHARS])
        elif in_hunk and sign in ("+", "-", " "):
            more = len(text) - 1 - _MOST_CHARS
            words = text[1 : _MOST_CHARS + 1].removesuffix("\r")
            words += f" [{more:,} more characters]" if more > 0 else ""
            line = Line(sign, old * (sign != "+"), new * (sign != "-"), words)
            old, new = old + (sign != "+"), new + (sign != "-")
            file.added, file.removed = file.added + (sign == "+"), file.removed + (sign == "-")
        else:
            in_hunk &= sign == "\\"  # git's remark on a missing newline
            continue
        if len(file.lines) < min(room, _MOST_LINES):
            file.lines.append(line)
        else:
            file.left_out += 1
