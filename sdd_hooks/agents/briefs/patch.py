"""As much of a diff as fits, read no further than that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.agents.briefs.markup import first_lines, visible, weight
from sdd_hooks.model.history import Edit
from sdd_hooks.store import diffs, git

_GENERATED = re.compile(
    r"(?:^|/)(?:vendor|node_modules|dist|generated|__generated__|__snapshots__)/"
    r"|(?:^|/)(?:go(?:\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved|pylock\.toml)$"
    r"|[.-]lock(?:b|file|\.json|\.yaml|\.hcl)?$"
    r"|(?:\.min\.(?:js|css)|\.map|\.snap|\.pb\.\w+|_pb2(?:_grpc)?\.pyi?|[._]generated\.\w+)$"
    r"|\.(?:g|freezed)\.dart$"
)
_MOST_RESTARTS = 10  # passing over a file that does not fit costs a new git process
_CUT = "[the rest of this file's diff is left out]\n"


class Patch(NamedTuple):
    text: str
    left_out: dict[Edit, str]  # each with the reason
    is_short: bool = False  # for want of room, something that people wrote is missing


def fit_patch(edits: Sequence[Edit], room: int) -> Patch:
    """Generated files get only the room that all the others leave."""
    left_out = dict.fromkeys(diffs.large_edits(edits), "too large to show")
    generated = _generated([edit.path for edit in edits])
    written = [edit for edit in edits if edit not in left_out and edit.path not in generated]
    made = [edit for edit in edits if edit not in left_out and edit.path in generated]
    texts, cut = _read(written, room)
    room -= sum(map(weight, texts.values()))
    if missing := [edit for edit in written if edit.path not in texts]:
        left_out |= dict.fromkeys(missing, "no room")
        path, start = next(iter(cut.items()), ("", ""))
        if "\n@@ " in (start := first_lines(start, room - weight(_CUT) - 1)):
            texts[path] = f"{start}\n{_CUT}"
            left_out |= {edit: "shown in part" for edit in missing if edit.path == path}
    else:
        texts |= _read(made, room)[0]
    left_out |= {edit: "lockfile or generated" for edit in made if edit.path not in texts}
    in_order = {edit: left_out[edit] for edit in edits if edit in left_out}
    return Patch("".join(texts.values()), in_order, bool(missing))


def _generated(paths: list[str]) -> set[str]:
    if not paths:
        return set()
    request = "".join(f"{path}\0" for path in paths)
    fields = git.fields("check-attr", "-z", "--stdin", "linguist-generated", stdin=request)
    marks = dict(zip(fields[::3], fields[2::3], strict=True))
    return {path for path in paths if marks.get(path) in ("set", "true") or _GENERATED.search(path)}


def _read(edits: list[Edit], room: int) -> tuple[dict[str, str], dict[str, str]]:
    """The patches that fit, and the beginnings of those that were tried and do not."""
    whole: dict[str, str] = {}
    cut: dict[str, str] = {}
    while edits and room > 0 and len(cut) < _MOST_RESTARTS:
        for path, text in _stream(edits, room).items():
            if weight(text) > room:
                cut[path] = text
            else:
                whole[path], room = text, room - weight(text)
            if path == edits[-1].path:
                return whole, cut
        if len(rest := [e for e in edits if e.path not in whole and e.path not in cut]) == len(
            edits
        ):
            break
        edits = rest
    return whole, cut


def _stream(edits: list[Edit], room: int) -> dict[str, str]:
    """Each file's patch, until more than `room` bytes are read: the last may be unfinished."""
    pieces: dict[str, list[bytes]] = {}
    binary: set[str] = set()
    # With --text, an attribute such as `-diff` hides nothing from the reviewer.
    for path, piece in diffs.patches(edits, "-U5", "--text"):
        if path in binary:
            continue
        some = pieces.setdefault(path, [])
        if b"\0" in piece:
            binary.add(path)
            room += sum(map(len, some[1:]))
            del some[1:]
            piece = b"Binary file\n"
        some.append(piece)
        if (room := room - len(piece)) < 0:
            break
    return {
        path: visible(b"".join(some).decode(errors="backslashreplace"))
        for path, some in pieces.items()
    }
