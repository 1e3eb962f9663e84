"""As much of a diff as fits, read no further than that."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter

from sdd_hooks.agents.briefs.markup import first_lines, visible, weight
from sdd_hooks.git import diffs, objects
from sdd_hooks.model.diff import Edit, object_of
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.summary import changes

_MOST_RESTARTS = 10  # passing over a file that does not fit costs a new git process
_CUT = "[the rest of this file's diff is left out]\n"


class Patch(NamedTuple):
    text: str
    left_out: dict[Edit, str]  # each with the reason
    is_short: bool = False  # for want of room, something that people wrote is missing


def fit_patch(edits: Sequence[Edit], room: int) -> Patch:
    """Return as much as fits. Generated files get only the room that all the others leave."""
    left_out = dict.fromkeys(diffs.large_edits(edits), "too large to show")
    generated = changes.generated([edit.path for edit in edits])
    written = [edit for edit in edits if edit not in left_out and edit.path not in generated]
    made = [edit for edit in edits if edit not in left_out and edit.path in generated]
    texts = _read(written, room)
    room -= sum(map(weight, texts.values()))
    if missing := [edit for edit in written if edit.path not in texts]:
        left_out |= dict.fromkeys(missing, "no room")
        path = missing[0].path
        start = _stream(missing[:1], room).get(path, "")
        if "\n@@ " in (start := first_lines(start, room - weight(_CUT) - 1)):
            texts[path] = f"{start}\n{_CUT}"
            left_out[missing[0]] = "shown in part"
    else:
        texts |= _read(made, room)
    left_out |= {edit: "lockfile or generated" for edit in made if edit.path not in texts}
    in_order = {edit: left_out[edit] for edit in edits if edit in left_out}
    return Patch("".join(texts.values()), in_order, bool(missing))


def _read(edits: list[Edit], room: int) -> dict[str, str]:
    """Return the patches that fit."""
    whole: dict[str, str] = {}
    growth = _growth(edits)
    for _ in range(_MOST_RESTARTS):
        # The big ones go last, and are worth a try only because a binary file takes one line.
        big = {edit.path for edit in edits if growth[edit] > room}
        small = [edit for edit in edits if edit.path not in big]
        for path, text in (streamed := _stream(small or edits, room)).items():
            if weight(text) <= room:
                whole[path], room = text, room - weight(text)
        edits = [edit for edit in edits if edit.path not in streamed]
    return whole


def _growth(edits: list[Edit]) -> dict[Edit, int]:
    """Return by how many bytes each file grew or shrank: no patch of text is shorter."""
    blobs = [
        object_of(state) or "0" * len(edit.stretch.new_tree)
        for edit in edits
        for state in edit.change
    ]
    sizes = (found.size if found else 0 for found in objects.describe(blobs))
    return {edit: abs(next(sizes) - next(sizes)) for edit in edits}


def _stream(edits: list[Edit], room: int) -> dict[str, str]:
    """Return each file's patch until `room` bytes are passed: the last may be unfinished."""
    pieces: dict[str, list[bytes]] = {}
    binary: set[str] = set()
    for path, piece in _pieces(edits):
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


def _pieces(edits: list[Edit]) -> Iterator[tuple[str, bytes]]:
    by_path = {path: list(some) for path, some in groupby(edits, attrgetter("path"))}
    # With --text, an attribute such as `-diff` hides nothing from the reviewer.
    for path, pieces in groupby(diffs.patches(edits, "-U5", "--text"), itemgetter(0)):
        yield from pieces
        for edit in by_path[path]:
            yield from ((path, piece) for piece in diffs.inside_submodule(edit))
