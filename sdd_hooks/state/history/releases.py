"""What a release tool commits: version fields, lockfiles and the changelog."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from sdd_hooks.model import file_kinds
from sdd_hooks.model.file_kinds import is_changelog

_NUMBER = r"v?\d++(?:\.\d++)+(?:[-+.]?[0-9A-Za-z]++)*"
_NAME = r"(?:__version__|(?:current_|app_?)?version(?:name|prefix)?)"
# At the start of a line, give or take a declaration's keywords: `TLS_VERSION` is no such field.
_FIELD = (
    rf"(?i)(?P<indent>\s*)(?:(?:export|pub|const|let|var|val|static|final|public|string|@) ?)*"
    rf"(?:<{_NAME}>|(?:spec\.|s\.)?{_NAME}(?: ?: ?&?\w+)? ?[:= ] ?[\"']?)"
    rf"(?P<number>{_NUMBER})(?:</\w+>|[\"']?[,;]?)\s*(?:(?:#|//).*)?"
)
# The tables in which a version is the project's own.
_OWN_TABLE = (
    r"|project|(?:workspace )?package|expo|info|metadata"
    r"|(?:tool )?(?:poetry|commitizen|bumpversion)"
)


_Bump = tuple[str, str]  # a version, before and after


def needs_reading(path: str, *, is_deleted: bool) -> bool:
    """Tell whether it takes the file's content to say if a release may have changed it."""
    if is_deleted:
        return not file_kinds.is_changelog_fragment(path)
    return not (is_changelog(path) or path in file_kinds.LOCKFILES)


def is_release(paths: list[str], contents: Mapping[str, tuple[bytes, bytes]]) -> bool:
    """Tell whether that is all. `contents` are the files that need reading, before and after."""
    if not contents:  # a lockfile by itself is a change of dependencies
        return bool(paths) and all(map(is_changelog, paths))
    if any(file_kinds.is_dependency(path) or file_kinds.is_test_code(path) for path in paths):
        return False
    own, repeated = list[_Bump](), list[_Bump]()
    for path, both in contents.items():
        old, new = (each.decode("utf-8-sig", "surrogateescape") for each in both)
        if not (bumps := _bumps(path, old, new)):
            return False
        is_own = file_kinds.has_own_version(path) or any(
            f"__version__ = {quote}{bumps[0][1]}" in new for quote in "\"'"
        )
        (own if is_own else repeated).extend(bumps)
    # Any other file may only repeat that version, as a page does that shows how to install it.
    return all(
        any(before.replace(old.lstrip("v"), new.lstrip("v")) == after for old, new in own)
        for before, after in repeated
    )


def _bumps(path: str, old: str, new: str) -> list[_Bump]:
    """Return the versions that change in a file. Nothing, if anything else does."""
    if file_kinds.is_version_file(path):
        bump = old.strip(), new.strip()
        return [bump] if all(re.fullmatch(_NUMBER, each) for each in bump) else []
    if file_kinds.is_prose(path):
        if re.split(_NUMBER, old) != re.split(_NUMBER, new):
            return []
        numbers = zip(re.findall(_NUMBER, old), re.findall(_NUMBER, new), strict=True)
        return [(before, after) for before, after in numbers if before != after]
    read = _in_a_table if path.endswith((".json", ".toml")) else _in_lines
    return read(path, old, new)


def _in_lines(path: str, old: str, new: str) -> list[_Bump]:
    old_lines, new_lines = old.splitlines(), new.splitlines()
    if len(old_lines) != len(new_lines):
        return []
    # Further in, a version is some dependency's.
    deepest = 0 if path.endswith((".yml", ".yaml")) else 4
    is_code = file_kinds.is_source(path) and not file_kinds.is_manifest(path.rpartition("/")[2])
    bumps = []
    for before, after in zip(old_lines, new_lines, strict=True):
        if before != after:
            one, other = (re.fullmatch(_FIELD, line[:300]) for line in (before, after))
            if not (one and other) or len(one["indent"].expandtabs(4)) > deepest:
                return []
            if is_code and one["indent"] and re.match(r"\s*(?:\w+ )?version", before):
                return []  # a function's variable, or an argument
            if before.replace(one["number"], other["number"], 1) != after:
                return []
            bumps.append((one["number"], other["number"]))
    return bumps


def _in_a_table(path: str, old: str, new: str) -> list[_Bump]:
    load = json.loads if path.endswith(".json") else tomllib.loads
    try:
        changes = dict(_differences(load(old), load(new), ()))
    except (ValueError, RecursionError):
        return []
    are_versions = all(
        (path.endswith(".release-please-manifest.json") or _is_own_version(keys))
        and all(isinstance(value, str) and re.fullmatch(_NUMBER, value) for value in values)
        for keys, values in changes.items()
    )
    return list(changes.values()) if are_versions else []


def _is_own_version(keys: tuple[str, ...]) -> bool:
    is_version = keys and re.fullmatch(f"(?i){_NAME}", keys[-1])
    return bool(is_version and re.fullmatch(_OWN_TABLE, " ".join(keys[:-1])))


def _differences(
    old: Any, new: Any, keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], tuple[Any, Any]]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() | new.keys():
            yield from _differences(old.get(key), new.get(key), (*keys, key))
    elif old != new:
        yield keys, (old, new)
