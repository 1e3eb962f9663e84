"""Files put back for a while as they were, so that a kill at any moment loses none of them.

Both versions of each file are copied under the git directory. The list of them is written last
and removed first, so while it is there the copies are whole. A file in the working tree is only
replaced, in one step, while it equals one of its two copies.
"""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from hashlib import file_digest
from tempfile import mkdtemp

from sdd_hooks.git import diffs, trees
from sdd_hooks.git.commits import tree_of
from sdd_hooks.git.disk import locked, replace_file, state_path
from sdd_hooks.git.repo import PUT_BACK_LIST, Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.text import listed, plural

_FOLDER = "prove"
_OWN, _OLD = "own", "old"
_DRAFT = ".sdd-new"

_under_way: list[Repo] = []  # in this process


@contextmanager
def as_they_were(
    where: Repo, origins: Mapping[str, str], is_made: Callable[[str], bool]
) -> Iterator[None]:
    """Have each path as the tree given for it has it, or lacks it, until the block ends.

    No path may lie under another. If the block changes a file, that stays, unless `is_made`
    says that a tool writes the file.
    """
    with _alone(where):
        _copy_both(where, origins)
        _under_way.append(where)
        try:
            _switch(where, list(origins), _OWN, _OLD)
            yield
            for path in filter(is_made, origins):
                _place(_copy(where, _OWN, path), path)
        finally:
            _under_way.clear()
            _restore(where)


def recover(where: Repo) -> None:
    """Restore what a killed command left put back. Stop if that command is running still."""
    if _under_way:
        return
    with _alone(where):
        if not os.path.exists(os.path.join(where.git_dir, PUT_BACK_LIST)):
            return
        # Git has staged the old files by now, and a hook manager would undo what we restore.
        if "GIT_INDEX_FILE" in os.environ or "PRE_COMMIT" in os.environ:
            cause = "`prove` was cut short, and some files are still as they were before the task. "
            raise CannotRunError(f"{cause}Any other command restores them", steps.STATUS)
        if restored := _restore(where):
            _say(f"`prove` was cut short. Restored {listed(restored)}")


def _say(text: str) -> None:
    print(f"sdd-hooks: {text}", file=sys.stderr, flush=True)


@contextmanager
def _alone(where: Repo) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(locked(state_path(where.git_dir, "prove-lock"), wait=False))
        except BlockingIOError as error:
            cause = "`prove` has taken the task's code out of this worktree: wait until it ends"
            raise CannotRunError(cause, steps.STATUS) from error
        yield


def _copy(where: Repo, side: str, path: str = "") -> str:
    return state_path(where.git_dir, _FOLDER, side, path)


def _copy_both(where: Repo, origins: Mapping[str, str]) -> None:
    shutil.rmtree(state_path(where.git_dir, _FOLDER), ignore_errors=True)
    for tree in set(origins.values()):
        paths = [path for path in origins if origins[path] == tree]
        trees.export(tree, paths, _copy(where, _OLD))
    for path in origins:
        if _state(path):
            _place(path, _copy(where, _OWN, path))
    listing = {"tree": _head_tree(where), "paths": list(origins)}
    replace_file(os.path.join(where.git_dir, PUT_BACK_LIST), json.dumps(listing).encode())


def _head_tree(where: Repo) -> str:
    return tree_of(where.head) if where.head else where.empty_tree


def _restore(where: Repo) -> list[str]:
    """Return the files that had to be restored, and tell of those that cannot be."""
    list_path = os.path.join(where.git_dir, PUT_BACK_LIST)
    with open(list_path, "rb") as file:
        listing = json.load(file)
    # On another branch, the old files may be the right ones.
    moved = diffs.between(listing["tree"], _head_tree(where))
    restored = _switch(where, [path for path in listing["paths"] if path not in moved], _OLD, _OWN)
    if left := [p for p in listing["paths"] if _state(p) != _state(_copy(where, _OWN, p))]:
        kept = mkdtemp(prefix="before-prove-", dir=state_path(where.git_dir))
        for path in left:
            _place(_copy(where, _OWN, path), os.path.join(kept, path))
        _say(
            f"{plural(len(left), 'file')} changed while `prove` had the task's code taken out, and "
            f"will stay so: {listed(left)}. The task's own versions are in {kept}"
        )
    os.remove(list_path)
    shutil.rmtree(state_path(where.git_dir, _FOLDER))
    return restored


def _switch(where: Repo, paths: list[str], one: str, other: str) -> list[str]:
    """Give the other side's version to each file that has the one side's, and return those."""
    _wait_for_a_new_second(paths)
    switched = []
    for path in paths:
        _remove(path + _DRAFT)
        if _state(path) == _state(_copy(where, one, path)) != _state(_copy(where, other, path)):
            _place(_copy(where, other, path), path)
            switched.append(path)
    return switched


def _wait_for_a_new_second(paths: list[str]) -> None:
    """Python's bytecode, among other caches, is kept if a file's size and second are the same."""
    written = {int(os.lstat(path).st_mtime) for path in paths if os.path.lexists(path)}
    if int(now := time.time() - 0.02) in written or int(now + 0.02) in written:  # a coarse clock
        time.sleep(1.04 - (now + 0.02) % 1)


def _state(path: str) -> tuple[bytes, bool] | str | None:
    """Return a file's digest and whether it can be run, or a link's target. None for no file."""
    if os.path.islink(path):
        return os.readlink(path)
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file_digest(file, "sha256").digest(), bool(os.stat(path).st_mode & 0o100)


def _remove(path: str) -> None:
    if os.path.islink(path) or os.path.isfile(path):
        os.remove(path)


def _place(source: str, target: str) -> None:
    """Make the target a copy of the source, in one step, or remove it if there is no source.

    A folder that is left empty stays, since it may be someone's working directory.
    """
    if not (os.path.islink(source) or os.path.isfile(source)):
        _remove(target)
        return
    os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
    shutil.copy(source, draft := target + _DRAFT, follow_symlinks=False)
    if not os.path.islink(draft) and sys.platform != "win32":  # which cannot, on a file to read
        with open(draft, "rb") as file:
            os.fsync(file.fileno())
    os.replace(draft, target)
