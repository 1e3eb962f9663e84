"""Where in its file each change is, which the fingerprint cannot tell.

A change can move and keep its fingerprint only to a place that has the same lines around it. Such
places are told apart by the blocks that they lie in, and then by their order.
"""

import re
from collections.abc import Iterator
from zlib import crc32

from sdd_hooks.git import diffs
from sdd_hooks.model.diff import Diff
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.quick_typing import NamedTuple

_MOST_STAMPED = 32
_HUNK = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? ")


class _Hunk(NamedTuple):
    place: str
    fits: set[str]  # every place at which it would fit. Like hunks share one set


def of(diff: Diff) -> str:
    """Return the places to stamp: first those that have a rival already."""
    hunks = sorted(_hunks(diff), key=lambda each: len(each.fits) == 1)
    return " ".join(dict.fromkeys(each.place for each in hunks[:_MOST_STAMPED]))


def has_moved(diff: Diff, stamp: Stamp) -> bool:
    """Tell whether a change has left a stamped place that its file still has.

    So whatever trunk does to the lines around it lapses nothing.
    """
    if not stamp.places or stamp.blobs == diff.blobs:
        return False
    stamped, hunks = set(stamp.places.split()), list(_hunks(diff))
    left = stamped - {each.place for each in hunks}
    return any(each.place not in stamped and each.fits & left for each in hunks)


def _hunks(diff: Diff) -> Iterator[_Hunk]:
    versions = {edit: old for edit, old, _ in diffs.versions(diff.edits)}
    patches: dict[str, list[bytes]] = {}
    firsts = [*{edit.path: edit for edit in reversed(versions)}.values()][::-1]
    for path, piece in diffs.patches(firsts, "--text", "-U1"):
        patches.setdefault(path, []).append(piece)
    for edit in firsts:
        file = _File(edit.path, versions[edit])
        for start, length in _HUNK.findall(b"".join(patches.get(edit.path, ()))):
            if size := int(length or 1):
                yield file.hunk(int(start) - 1, size)


class _File:
    def __init__(self, path: str, content: bytes) -> None:
        self._path, self._lines = path, content.split(b"\n")
        self._numbers: dict[bytes, list[int]] = {}
        self._blocks: list[int] = []  # for each line, a hash of the less indented lines above it
        self._known: dict[tuple[bytes, ...], tuple[dict[int, str], set[str]]] = {}
        heads: list[tuple[int, int]] = [(-1, 0)]
        for number, line in enumerate(self._lines):
            self._numbers.setdefault(line, []).append(number)
            if text := line.strip():
                indent = len(line) - len(line.lstrip())
                while heads[-1][0] >= indent:
                    heads.pop()
                heads.append((indent, crc32(text, heads[-1][1])))
            self._blocks.append(heads[-1][1])

    def hunk(self, start: int, size: int) -> _Hunk:
        if (wanted := tuple(self._lines[start : start + size])) not in self._known:
            places = self._places(wanted)
            self._known[wanted] = places, {*places.values()}
        places, fits = self._known[wanted]
        return _Hunk(places[start], fits)

    def _places(self, wanted: tuple[bytes, ...]) -> dict[int, str]:
        """Return a name for each place that has these lines, by its line number."""
        found, seen = {}, dict[int, int]()
        rarest = min(range(len(wanted)), key=lambda offset: len(self._numbers[wanted[offset]]))
        for at in (number - rarest for number in self._numbers[wanted[rarest]] if number >= rarest):
            if tuple(self._lines[at : at + len(wanted)]) == wanted:
                block = self._blocks[at]
                seen[block] = seen.get(block, 0) + 1
                name = ascii((self._path, wanted, block, seen[block]))
                found[at] = f"{crc32(name.encode()):08x}"[:5]
        return found
