"""Reading git's objects. One process answers every question of a command."""

import os
import re
import sys
from collections.abc import Iterator, Sequence

from sdd_hooks.git import process
from sdd_hooks.model.quick_typing import BinaryIO, NamedTuple

# With --buffer, git reads the whole request before it answers, so neither side waits for the other.
_READER = ("cat-file", "-z", "--batch-command", "--buffer")
_HEADER = re.compile(rb"(\w+) (\w+) (\d+)\n")
_AT_ONCE = 32  # contents that `read_starts` holds together
_CHUNK = 1 << 20


class Found(NamedTuple):
    id: str
    size: int
    content: bytes | None  # of a blob, if it was asked for


def describe(names: Sequence[str]) -> list[Found | None]:
    """Return the id and size of each object, named by its id or as `COMMIT:PATH`, if it exists."""
    return _ask(names, None)


def id_of(name: str) -> str | None:
    (found,) = describe([name])
    return found.id if found else None


def read_file(revision: str, path: str) -> bytes | None:
    """Return a file as it was committed."""
    return read_blobs([f"{revision}:{path}"])[0]


def read_blobs(names: Sequence[str]) -> list[bytes | None]:
    return [found.content if found else None for found in _ask(names, sys.maxsize)]


def read_starts(names: Sequence[str], most: int) -> Iterator[bytes | None]:
    """Yield the first bytes of each blob, if there is one. No file is ever held whole."""
    for at in range(0, len(names), _AT_ONCE):
        answers = _ask(names[at : at + _AT_ONCE], most)
        yield from (found.content if found else None for found in answers)


def reader() -> process.Call:
    return process.kept(*_READER)


def _ask(names: Sequence[str], most: int | None) -> list[Found | None]:
    if not names:
        return []
    verb = "info" if most is None else "contents"
    request = "".join(f"{verb} {name}\0" for name in names) + "flush\0"
    with reader().answering(request) as output:
        return [_answer(output, name, most) for name in names]


def _answer(output: BinaryIO, name: str, most: int | None) -> Found | None:
    if not (line := output.readline()):
        raise EOFError
    if not (header := _HEADER.fullmatch(line)):
        for _ in range(name.count("\n") if os.fsencode(name).startswith(line) else 0):
            output.readline()  # git repeats a name that it does not find
        return None
    size, content = int(header[3]), None
    if most is not None:
        start = output.read(min(size, most))
        rest = size + 1 - len(start)
        for done in range(0, rest, _CHUNK):
            if not output.read(min(rest - done, _CHUNK)):
                raise EOFError
        content = start if header[2] == b"blob" else None
    return Found(header[1].decode(), size, content)
