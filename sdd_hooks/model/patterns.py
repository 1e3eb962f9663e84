"""Whether a file, folder or glob, anchored at the repository's root, covers a path."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache

# Matching backtracks once for each wildcard, so a pattern with more of them is taken literally.
MAX_WILDCARDS = 6


def canonical(path: str) -> str:
    """One spelling for each path. The root is the empty string."""
    path = unicodedata.normalize("NFC", path).removeprefix("./").strip("/")
    return "" if path == "." else path


def is_absolute(path: str) -> bool:
    return path.startswith("/")


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def fixed_part(pattern: str) -> str:
    """The leading folders that every match shares; all of a pattern that is no glob."""
    pattern = canonical(pattern)
    if not is_glob(pattern):
        return pattern
    return re.split(r"[*?\[\\]", pattern, maxsplit=1)[0].rpartition("/")[0]


def names_exactly(pattern: str, path: str) -> bool:
    return canonical(pattern) == canonical(path)


def matches(pattern: str, path: str) -> bool:
    """As in .gitignore, a pattern that matches a folder covers everything in it."""
    if not pattern:
        return False
    only_folders = pattern.endswith("/")
    pattern, path = canonical(pattern), canonical(path)
    if path == pattern or _is_under(pattern, path):
        return True
    if not is_glob(pattern) or not _is_under(folder := fixed_part(pattern), path):
        return False
    rest, parts = pattern[len(folder) :].lstrip("/"), path[len(folder) :].lstrip("/").split("/")
    if only_folders:
        parts.pop()
    if simple := re.fullmatch(r"(\*\*/)?\*+([^*?\[\\/]*)", rest):
        return any(part.endswith(simple[2]) for part in (parts if simple[1] else parts[:1]))
    ending = re.split(r"[*?\]\\/]", rest)[-1]
    return any(
        test("/".join(parts[:depth]).encode(errors="surrogatepass"))
        for depth, part in enumerate(parts, 1)
        if part.endswith(ending)
        for test in _readings(rest)
    )


def _is_under(folder: str, path: str) -> bool:
    return not folder or path.startswith(folder + "/")


@cache
def _readings(glob: str) -> list[Callable[[bytes], bool]]:
    """Git's matcher, with brackets as classes and as the letters of a name like `[id]`."""
    if len(re.findall(r"\*+", glob)) > MAX_WILDCARDS:
        return []
    from dulwich.ignore import Pattern

    readings: list[Callable[[bytes], bool]] = []
    for spelling in {glob, re.sub(r"[][]", r"\\\g<0>", glob)}:
        with suppress(Exception):  # dulwich's versions differ in how they reject a malformed one
            readings.append(Pattern(f"/{spelling}".encode(errors="surrogatepass")).match)
    return readings
