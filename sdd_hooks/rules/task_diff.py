"""A task's diff, put together from the unbroken stretches of its commits."""

import os
from collections.abc import Collection, Iterable, Mapping

from sdd_hooks.model.diff import Change, Edit, Stretch
from sdd_hooks.model.history import Commit


def stretches(commits: Iterable[Commit]) -> list[Stretch]:
    found: list[Stretch] = []
    for commit in commits:
        if commit.is_empty:
            continue
        if found and found[-1].new_tree == commit.parent_tree:
            found[-1] = found[-1]._replace(new_tree=commit.tree)
        else:
            found.append(Stretch(commit.before, commit.parent_tree, commit.tree))
    return found


def compose(
    parts: Iterable[tuple[Stretch, Mapping[str, Change]]], left_out: Collection[str]
) -> tuple[Edit, ...]:
    """Join each file's changes wherever nobody else touched it in between.

    So an interruption that concerns other files makes no difference to the diff, and a rebase
    that takes a merge out of the middle of a task keeps its approvals.
    """
    by_path: dict[str, list[Edit]] = {}
    for stretch, changes in parts:
        for path, change in changes.items():
            edits = by_path.setdefault(path, [])
            edit = Edit(path, change, stretch)
            if edits and edits[-1].change.new == change.old:
                earlier = edits.pop()
                span = earlier.stretch._replace(new_tree=stretch.new_tree)
                edit = Edit(path, Change(earlier.change.old, change.new), span)
            if edit.change.old != edit.change.new:
                edits.append(edit)
    paths = sorted(by_path.keys() - set(left_out), key=os.fsencode)
    return tuple(edit for path in paths for edit in by_path[path])
