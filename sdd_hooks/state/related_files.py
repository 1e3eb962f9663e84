"""The content by which a path that no pattern covers may still belong to a task."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from sdd_hooks.git import objects, trees, worktree
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.diff import Change, is_submodule, object_of
from sdd_hooks.model.file_kinds import is_litter, is_test, without_litter
from sdd_hooks.model.patterns import fixed_part
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.scope import Scope
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.scope.admission import net_changes
from sdd_hooks.scope.imports import MOST_BYTES
from sdd_hooks.scope.related import File, Relations, is_read

_MOST_FILES = 300  # of each kind: the task's own, those that it declares, and the others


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
    changes = net_changes(task)
    named = scope.given[:_MOST_FILES]
    tracked = {path for path, change in changes.items() if change.old}
    refused = [path for path in refused if path in tracked or not is_litter(path, named)]
    if not (refused := refused[:_MOST_FILES]):
        return {}
    declared: list[File] = []
    if changes.keys() >= set(refused):
        own = covered(list(changes))[:_MOST_FILES]
        others = distinct([*refused, *sorted(changes.keys() - own)])[:_MOST_FILES]
        files = _committed({path: changes[path] for path in (*own, *others)})
        if unchanged := [path for path in named if path not in changes and is_read(path)]:
            declared = _as_in(task.diff.edits[-1].stretch.new_tree, unchanged)
    else:
        uncommitted = _nearest(_uncommitted(where, named), named)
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


def _committed(changes: dict[str, Change]) -> list[File]:
    texts = _texts({path: object_of(new or old) for path, (old, new) in changes.items()})
    at_base = _texts({p: object_of(old) for p, (old, _) in changes.items() if is_test(p)})
    return [
        File(
            path,
            texts.get(path, ""),
            is_new=not old,
            is_submodule=is_submodule(old) or is_submodule(new),
            at_base=at_base.get(path, ""),
        )
        for path, (old, new) in changes.items()
    ]


def _as_in(tree: str, paths: Sequence[str]) -> list[File]:
    texts = _texts({path: f"{tree}:{path}" for path in paths})
    return [File(path, texts.get(path), is_new=path not in texts) for path in paths]


def _texts(names: Mapping[str, str]) -> dict[str, str]:
    """Return the text of each file that exists and that a rule reads, given its object's name."""
    names = {path: name for path, name in names.items() if name and is_read(path)}
    starts = zip(names, objects.read_starts(list(names.values()), MOST_BYTES), strict=True)
    return {path: start.decode(errors="replace") for path, start in starts if start is not None}


def _uncommitted(where: Repo, named: Sequence[str]) -> list[str]:
    changed = worktree.uncommitted_paths(where.head or where.empty_tree)
    return [*changed, *without_litter(worktree.untracked_paths(), named)]


def _on_disk(where: Repo, changes: dict[str, Change], paths: Sequence[str]) -> list[File]:
    old = trees.files_among(where.head, paths) if where.head else set()
    origins = {path: f"{where.head}:{path}" for path in old}
    origins |= {path: object_of(changes[path].old) for path in changes.keys() & paths}
    at_base = _texts({path: name for path, name in origins.items() if is_test(path)})
    return [
        File(
            path,
            _read(path),
            is_new=not changes[path].old if path in changes else path not in old,
            is_submodule=path in old and os.path.isdir(path),
            at_base=at_base.get(path, ""),
        )
        for path in paths
    ]


def _read(path: str) -> str | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read(MOST_BYTES if is_read(path) else 0).decode(errors="replace")
