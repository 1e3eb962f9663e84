"""What a release tool commits: version fields, lockfiles and the changelog."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from sdd_hooks.model.file_kinds import LOCKFILES, is_manifest, is_source
from sdd_hooks.model.patterns import PathList

_CHANGELOG = (
    r"(?i)(?:.*/)?(?:changelog|changes|history|news|release[-_]notes)"
    r"(?:\.(?:[\w-]+\.)?(?:md|rst|txt|adoc))?"
)
# What changesets, towncrier and scriv gather into the changelog, and then delete.
_FRAGMENTS = PathList("**/.changeset/*.md changelog.d/ changelog/ changes/ news/ newsfragments/")
_VERSION_FILES = PathList("version version.txt .version", ignore_case=True)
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


def is_changelog(path: str) -> bool:
    return re.fullmatch(_CHANGELOG, path) is not None


def needs_reading(path: str, *, is_deleted: bool) -> bool:
    """Tell whether it takes the file's content to say if a release may have changed it."""
    if is_deleted:
        return path not in _FRAGMENTS or is_source(path)
    return not (is_changelog(path) or path in LOCKFILES)


def is_release(paths: list[str], contents: Mapping[str, tuple[bytes, bytes]]) -> bool:
    """Tell whether that is all. `contents` are the files that need reading, before and after."""
    texts = {p: [each.decode(errors="replace") for each in both] for p, both in contents.items()}
    pages = [texts.pop(path) for path in contents if path.endswith((".md", ".rst"))]
    if not texts:  # a lockfile by itself is a change of dependencies
        return bool(paths) and all(map(is_changelog, paths))
    # A page may quote the version, as in a line that shows how to install it.
    quote_it = (re.sub(_NUMBER, "", old) == re.sub(_NUMBER, "", new) for old, new in pages)
    return all(_changes_only_the_version(p, *both) for p, both in texts.items()) and all(quote_it)


def _changes_only_the_version(path: str, old: str, new: str) -> bool:
    if path in _VERSION_FILES:
        return all(re.fullmatch(_NUMBER, each.strip()) for each in (old, new))
    if path.endswith((".json", ".toml")):
        return _in_a_table(path, old, new)
    old_lines, new_lines = old.splitlines(), new.splitlines()
    if len(old_lines) != len(new_lines) or old_lines == new_lines:
        return False
    # Further in, a version is some dependency's.
    deepest = 0 if path.endswith((".yml", ".yaml")) else 4
    is_code = is_source(path) and not is_manifest(path.rpartition("/")[2])
    for before, after in zip(old_lines, new_lines, strict=True):
        if before != after:
            one, other = (re.fullmatch(_FIELD, line[:300]) for line in (before, after))
            if not (one and other) or len(one["indent"].expandtabs(4)) > deepest:
                return False
            if is_code and one["indent"] and re.match(r"\s*(?:\w+ )?version", before):
                return False  # a function's variable, or an argument
            if before.replace(one["number"], other["number"], 1) != after:
                return False
    return True


def _in_a_table(path: str, old: str, new: str) -> bool:
    load = json.loads if path.endswith(".json") else tomllib.loads
    try:
        changes = list(_differences(load(old.lstrip("\ufeff")), load(new.lstrip("\ufeff")), ()))
    except (ValueError, RecursionError):
        return False
    return bool(changes) and all(
        (path.endswith(".release-please-manifest.json") or _is_own_version(keys))
        and all(isinstance(value, str) and re.fullmatch(_NUMBER, value) for value in values)
        for keys, values in changes
    )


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
