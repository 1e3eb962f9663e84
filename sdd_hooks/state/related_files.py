"""The content by which a path that no pattern covers may still belong to a task."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from sdd_hooks.git import objects, trees, worktree
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.diff import Change, is_submodule, object_of
from sdd_hooks.model.file_kinds import is_litter
from sdd_hooks.model.patterns import fixed_part
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.scope import Scope
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.scope.related import File, Relations, is_read

_MOST_FILES = 300  # of each kind: the task's own, those that it declares, and the others
_MOST_BYTES = 1 << 17  # of each file


def reasons(
    where: Repo,
    task: Task,
    scope: Scope,
    plan: Plan | None,
    refused: Sequence[str],
    covered: Callable[[Sequence[str]], list[str]],
) -> dict[str, str]:
    """Return why each of the refused paths belongs to the task after all, if it does.

    `covered` picks the paths that the patterns allow. Paths in the task's diff are judged by
    that diff alone. Any other is judged by the working tree, as if every declared file changed.
    """
    if not (refused := [path for path in refused if not is_litter(path)][:_MOST_FILES]):
        return {}
    changes = _changes(task)
    named = [*scope.patterns, *(added.path for added in scope.additions)][:_MOST_FILES]
    declared: list[File] = []
    if changes.keys() >= set(refused):
        own = covered(list(changes))[:_MOST_FILES]
        others = distinct([*refused, *sorted(changes.keys() - own)])[:_MOST_FILES]
        files = _committed({path: changes[path] for path in (*own, *others)})
        if unchanged := [path for path in named if path not in changes and is_read(path)]:
            declared = _as_in(task.diff.edits[-1].stretch.new_tree, unchanged)
    else:
        uncommitted = _nearest(_uncommitted(where), named)
        edited = distinct([*changes, *uncommitted, *filter(is_read, named)])
        own = covered(edited)[:_MOST_FILES]
        others = distinct([*refused, *sorted(set(edited) - set(own))])[:_MOST_FILES]
        files = _on_disk(where, changes, [*own, *others])
    tasks = plan.tasks if plan else ()
    text = next((t.text for t in tasks if t.task_id == task.task_id and not t.files), "")
    theirs = (each for each in tasks if each.task_id != task.task_id and not task.is_final_fixes)
    taken = {path for each in theirs for path in each.files}
    return Relations(scope, files[: len(own)], declared, text, taken).admit(files[len(own) :])


def _nearest(paths: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """Return the paths or, of very many, those that are likeliest to be the task's."""
    paths, starts = list(paths), tuple(map(fixed_part, patterns))
    if len(paths) > 3 * _MOST_FILES:
        paths.sort(key=lambda path: (not path.startswith(starts), path.count("/"), path))
    return paths[: 3 * _MOST_FILES]


def _changes(task: Task) -> dict[str, Change]:
    """Return each file as the task found it and as it leaves it."""
    changes: dict[str, Change] = {}
    for path, change, _ in task.diff.edits:
        changes[path] = Change(changes.get(path, change).old, change.new)
    return changes


def _committed(changes: dict[str, Change]) -> list[File]:
    wanted = {p: object_of(c.new or c.old) for p, c in changes.items() if is_read(p)}
    texts = dict(zip(wanted, _texts(list(wanted.values())), strict=True))
    return [
        File(
            path,
            texts.get(path) or "",
            is_new=not old,
            is_submodule=is_submodule(old) or is_submodule(new),
        )
        for path, (old, new) in changes.items()
    ]


def _as_in(tree: str, paths: Sequence[str]) -> list[File]:
    paths = [path for path in paths if "\n" not in path]  # only a pattern admits such a name
    texts = _texts([f"{tree}:{path}" for path in paths])
    return [File(p, text, is_new=text is None) for p, text in zip(paths, texts, strict=True)]


def _texts(names: Sequence[str]) -> Iterator[str | None]:
    starts = objects.read_starts(names, _MOST_BYTES)
    return (None if start is None else start.decode(errors="replace") for start in starts)


def _uncommitted(where: Repo) -> list[str]:
    untracked = worktree.untracked_paths()
    changed = worktree.uncommitted_paths(where.head or where.empty_tree)
    return [path for path in (*changed, *untracked) if not is_litter(path)]


def _on_disk(where: Repo, changes: dict[str, Change], paths: Sequence[str]) -> list[File]:
    old = trees.files_among(where.head, paths) if where.head else set()
    return [
        File(
            path,
            _read(path),
            is_new=not changes[path].old if path in changes else path not in old,
            is_submodule=path in old and os.path.isdir(path),
        )
        for path in paths
    ]


def _read(path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read(_MOST_BYTES if is_read(path) else 0).decode(errors="replace")
