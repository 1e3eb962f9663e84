"""Which paths a file, folder or glob covers. dulwich supplies git's own matching."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from posixpath import dirname

# Matching backtracks once for each wildcard, so a pattern with more of them is taken literally.
MAX_WILDCARDS = 6


@cache
def canonical(path: str) -> str:
    """Return the one spelling of a path. The root is the empty string."""
    path = unicodedata.normalize("NFC", path).removeprefix("./").strip("/")
    return "" if path == "." else path


def is_absolute(path: str) -> bool:
    return path.startswith("/")


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def fixed_part(pattern: str) -> str:
    """Return the leading folders that every match shares, or all of a pattern that is no glob."""
    pattern = canonical(pattern)
    if not is_glob(pattern):
        return pattern
    return re.split(r"[*?\[\\]", pattern, maxsplit=1)[0].rpartition("/")[0]


def tails(path: str) -> list[str]:
    """Return the path from the root, and from each folder on the way."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def above(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, the nearest first. The root is the empty string."""
    while path:
        yield (path := path.rpartition("/")[0])


def is_within(path: str, place: str) -> bool:
    return not place or f"{path}/".startswith(f"{place.rstrip('/')}/")


def names_exactly(pattern: str, path: str) -> bool:
    return pattern == path or canonical(pattern) == canonical(path)


def matches(pattern: str, path: str) -> bool:
    """Tell whether a pattern, anchored at the root, covers the path or a folder above it."""
    if not pattern:
        return False
    ending = "/" if pattern.endswith("/") else ""
    pattern, path = canonical(pattern), canonical(path)
    if is_within(path, pattern):
        return True
    if not is_glob(pattern) or not is_within(dirname(path), folder := fixed_part(pattern)):
        return False
    rest = _as_bytes(path[len(folder) :].lstrip("/"))
    return any(each.match(rest) for each in _readings(pattern[len(folder) :].lstrip("/") + ending))


class PathList:
    """Our own lists of paths, written as in .gitignore and separated by white space.

    Unlike there, only a pattern that ends in `/` matches a folder, and `!` wins wherever it stands.
    """

    def __init__(self, *lines: str, ignore_case: bool = False) -> None:
        self._patterns = " ".join(lines).split()
        self._flags = re.DOTALL | (re.IGNORECASE if ignore_case else re.NOFLAG)

    def __contains__(self, path: str) -> bool:
        return self._expression.match(_as_bytes(path)) is not None

    @cached_property
    def _expression(self) -> re.Pattern[bytes]:
        listed = _any_of([each for each in self._patterns if not each.startswith("!")])
        if excepted := _any_of([each[1:] for each in self._patterns if each.startswith("!")]):
            listed = b"(?!%b)(?:%b)" % (excepted, listed)
        return re.compile(listed, self._flags)


def _any_of(patterns: list[str]) -> bytes:
    anchored = [pattern for pattern in patterns if "/" in pattern.rstrip("/")]
    choices = [_translate(pattern.removeprefix("/")) for pattern in anchored]
    # Names that match at any depth share one search for where they might begin.
    if names := [_translate(each) for each in patterns if each not in anchored]:
        choices.append(b"(?:.*/)?(?:%b)" % b"|".join(names))
    return b"|".join(choices)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _translate(glob: str, ending: bytes = rb"\Z") -> bytes:
    """Return an expression for the glob. `ending` follows one that need not be a folder."""
    from dulwich.wildmatch import translate

    return translate(_as_bytes(glob.rstrip("/"))) + (b"/" if glob.endswith("/") else ending)


@cache
def _readings(glob: str) -> list[re.Pattern[bytes]]:
    """Return the glob with brackets as classes, and as the letters of a name like `[id]`."""
    from dulwich.wildmatch import MalformedPattern

    if len(re.findall(r"\*+", glob)) > MAX_WILDCARDS:
        return []
    readings = []
    for spelling in {glob, re.sub(r"[][]", r"\\\g<0>", glob)}:
        with suppress(MalformedPattern):
            readings.append(re.compile(_translate(spelling, rb"(?:/|\Z)"), re.DOTALL))
    return readings
