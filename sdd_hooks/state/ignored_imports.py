"""Modules that a task imports and that `.gitignore` keeps out of its commits."""

import os
from functools import cache, lru_cache

from sdd_hooks.git import objects
from sdd_hooks.git.worktree import ignored_among
from sdd_hooks.model.diff import Change, object_of
from sdd_hooks.model.file_kinds import is_dependency, language
from sdd_hooks.model.task import Task
from sdd_hooks.scope import imports
from sdd_hooks.scope.admission import net_changes

_MOST_FILES = 300


def ignored_imports(task: Task) -> dict[str, str]:
    """Return each ignored source file on disk that the task newly imports, with its importer.

    Only a file that is on disk and not in the task's tree is worth a git process.
    """
    importers = _newly_imported(task)
    if not importers:
        return {}
    tree = task.diff.edits[-1].stretch.new_tree
    in_tree = objects.describe([f"{tree}:{path}" for path in importers])
    suspects = [path for path, found in zip(importers, in_tree, strict=True) if not found]
    return {p: importers[p] for p in ignored_among(suspects[:_MOST_FILES]) if p in importers}


def _newly_imported(task: Task) -> dict[str, str]:
    code = [(p, change) for p, change in net_changes(task).items() if change.new and language(p)]
    listing, importers = cache(_names_in), dict[str, str]()
    for path, place in _new_places(tuple(code[:_MOST_FILES])):
        found = imports.files_at(place, path, listing)
        importers |= {each: path for each in found if not is_dependency(each)}
    return importers


@lru_cache(maxsize=1)  # a command asks about its task several times
def _new_places(code: tuple[tuple[str, Change], ...]) -> list[tuple[str, str]]:
    """Return each file with each place from which it imports now, and did not before."""
    blobs = [object_of(state) for _, change in code for state in change if state]
    starts = objects.read_starts(blobs, imports.MOST_BYTES)
    texts = ((start or b"").decode("utf-8-sig", "replace") for start in starts)
    found: list[tuple[str, str]] = []
    for path, change in code:
        *old, new = (imports.places(path, next(texts)) for state in change if state)
        found += ((path, place) for place in new.difference(*old))
    return found


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder or "."))
    except (OSError, ValueError):
        return set()
