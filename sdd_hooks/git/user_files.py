"""The one module that changes the user's files. A kill at any moment loses none of them.

It touches only the paths that it is given, and stops first if anything is in the way that git
could not give back. What it must displace is kept, and named with the command that restores it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from sdd_hooks.git import checkouts, copies, diffs, merges, programs, trees
from sdd_hooks.git.commits import tree_of
from sdd_hooks.git.copies import are_same, is_file
from sdd_hooks.git.disk import locked, replace_file, state_path
from sdd_hooks.git.refs import resolve_commit
from sdd_hooks.git.repo import PUT_BACK_LIST, Repo
from sdd_hooks.model import steps
from sdd_hooks.model.diff import Change, is_submodule, object_of
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.file_kinds import GENERATED, LOCKFILES
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import listed, one_line
from sdd_hooks.model.white_space import is_only_reformatted

PROVE, COMMIT = "prove", "git commit"
_OWN, _OLD = "own", "old"
# One process for all files and refs, which goes on if we are killed. Each step can be repeated.
_MOVE = """
trap '' INT
while [ $# -gt 0 ]; do
    git -C "$1" update-index -q --refresh
    git -C "$1" read-tree --no-recurse-submodules -m -u "$2" "$4" || exit
    git -C "$1" update-ref -m "sdd-hooks: $0" $detach HEAD "$3" "$2" || exit
    detach=--no-deref
    shift 4
done
"""

_under_way: list[Repo] = []  # in this process


def in_the_way(changes: Mapping[str, Change]) -> list[str]:
    """Return what these changes would destroy, be it ignored, flagged or in a submodule."""
    found, files = set[str](), {}
    for path, change in changes.items():
        found.update(each for each in _folders_of(path) if is_file(each) and each not in changes)
        if is_file(path):
            files[path] = change
        elif is_submodule(change.new):
            if is_submodule(change.old) and checkouts.is_checkout(path):
                found.update(_in_the_way_of_submodule(path, change))
        elif change.new:
            inner = (f"{path}/{name}" for name in copies.files_in(path))
            found.update(f"{path}/" for each in inner if each not in changes)
    # A file that is as it shall be already is of a move that was cut short, and loses nothing.
    changed = trees.differing({path: change.old for path, change in files.items()})
    return sorted({*found, *trees.differing({path: files[path].new for path in changed})})


def _folders_of(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _in_the_way_of_submodule(path: str, change: Change) -> list[str]:
    old, new = map(object_of, change)
    if (head := checkouts.head_of(path)) == new:
        return []
    if not checkouts.fetch(path, new):
        cause = f"the submodule {path} lacks the commit {new[:12]}, and so does its remote"
        raise CannotRunError(cause, shell("git", "-C", os.path.abspath(path), "fetch"))
    with chdir(path):
        if head != old or checkouts.uncommitted_files():
            return [f"{path} (a submodule)"]
        return [f"{path}/{each}" for each in in_the_way(diffs.between_commits(old, new))]


def require_clear(changes: Mapping[str, Change], who: str) -> None:
    if paths := in_the_way(changes):
        cause = (
            f"{who} would overwrite what git could not give back: {listed(paths)}. "
            "That was left as it is. Move it out of the way first"
        )
        raise CannotRunError(cause, shell("git", "status", "--ignored"))


def move(git_dir: str, old: str, new: str, why: str, tree: str = "") -> None:
    """Move HEAD's branch from `old` to `new`, with its files and submodules, if it is at `old`.

    Other uncommitted changes stay. The files become those of `tree`, if one is given.
    """
    with locked(state_path(git_dir, "moving")) as lock:  # which a killed command's move still has
        if checkouts.head_of(".") != old:
            return
        changes = diffs.between(tree_of(old), tree := tree or tree_of(new))
        require_clear(changes, why)
        mover = subprocess.Popen(
            ["sh", "-c", _MOVE, why, ".", old, new, tree, *_moves_of_submodules(changes)],
            stdin=lock,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=programs.environment_for_children() | {"detach": ""},
            start_new_session=True,
        )
        said = one_line(mover.communicate()[0].decode(errors="replace"))
    if mover.returncode:
        raise CannotRunError(f"git could not move to {new[:12]}: {said}", shell("git", "status"))


def _moves_of_submodules(changes: Mapping[str, Change]) -> list[str]:
    words = []
    for path, change in changes.items():
        old, new = map(object_of, change)
        is_there = all(map(is_submodule, change)) and checkouts.is_checkout(path)
        if is_there and checkouts.head_of(path) == old:
            with chdir(path):
                inner = _moves_of_submodules(diffs.between_commits(old, new))
                words += [os.getcwd(), old, new, new, *inner]
    return words


def put(folder: str, paths: Collection[str]) -> None:
    """Have these files as the folder has them, or lacks them. The caller has kept what goes."""
    for path in sorted(paths, key=lambda path: is_file(f"{folder}/{path}")):  # first make room
        if os.path.isdir(path) and not os.path.islink(path) and not copies.files_in(path):
            shutil.rmtree(path)
        copies.copy(f"{folder}/{path}", path, is_new=True)


def put_as_in(tree: str, paths: Collection[str]) -> None:
    """Have these files as the tree has them, or lacks them. The caller has kept what goes."""
    with TemporaryDirectory() as folder:
        trees.export(tree, paths, f"{folder}/")
        put(folder, paths)


def bring_in(where: Repo, folder: str, label: str) -> str:
    """Move a folder's files into the checkout. Return a sentence on those whose place is taken."""
    paths = [path for path in copies.files_in(folder) if not are_same(f"{folder}/{path}", path)]
    taken = [p for p in paths if os.path.lexists(p) or any(map(is_file, _folders_of(p)))]
    put(folder, {*paths} - {*taken})
    way = copies.keep_files(where, label, taken, folder).render() if taken else ""
    shutil.rmtree(folder, ignore_errors=True)
    return way and f"Your {listed(taken)} stays as it is. To have the task's version: {way}"


@contextmanager
def as_they_are_in(where: Repo, origins: Mapping[str, str], by: str) -> Iterator[None]:
    """Have each path as the tree given for it has it, or lacks it, until the block ends.

    Both versions of each file are copied first. The list of them is written last and removed
    first, so while it is there the copies are whole.
    """
    with _alone(where):
        shutil.rmtree(_copy(where), ignore_errors=True)
        for tree in set(origins.values()):
            trees.export(tree, [p for p in origins if origins[p] == tree], _copy(where, _OLD, ""))
        copies.mirror(origins, _copy(where, _OWN))
        listing = {"tree": _head_tree(where), "paths": list(origins), "by": by}
        replace_file(os.path.join(where.git_dir, PUT_BACK_LIST), json.dumps(listing).encode())
        _under_way.append(where)
        try:
            _wait_for_a_new_second(where, origins)
            for path in origins:
                if are_same(path, _copy(where, _OWN, path)):
                    copies.copy(_copy(where, _OLD, path), path, is_new=True)
            yield
        finally:
            _under_way.clear()
            _restore(where)


def recover(where: Repo) -> None:
    """Restore what a killed command left put back. Stop if that command is running still."""
    if _under_way:
        return
    with _alone(where):
        if not where.has(PUT_BACK_LIST):
            return
        # Git has staged the old files by now, and a hook manager would undo what we restore.
        if "GIT_INDEX_FILE" in os.environ or "PRE_COMMIT" in os.environ:
            cause = "a test run was cut short while some of your edits were set aside. "
            raise CannotRunError(f"{cause}Any other command restores them", steps.STATUS)
        _restore(where, was_cut_short=True)


@contextmanager
def _alone(where: Repo) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(locked(state_path(where.git_dir, "prove-lock"), wait=False))
        except BlockingIOError as error:
            cause = "`prove` or a commit has set files aside in this worktree: wait until it ends"
            raise CannotRunError(cause, steps.STATUS) from error
        yield


def _copy(where: Repo, *names: str) -> str:
    return state_path(where.git_dir, "prove", *names)


def _head_tree(where: Repo) -> str:
    return tree_of(head) if (head := resolve_commit("HEAD")) else where.empty_tree


def _restore(where: Repo, *, was_cut_short: bool = False) -> None:
    listing = json.loads((list_path := Path(where.git_dir, PUT_BACK_LIST)).read_bytes())
    by, paths, own = listing.get("by", PROVE), listing["paths"], _copy(where, _OWN)
    # On another branch, the old files may be the right ones.
    moved = trees.between(listing["tree"], _head_tree(where))
    _wait_for_a_new_second(where, paths)
    out = [path for path in paths if not are_same(path, f"{own}/{path}")]
    # What tests make of the old code must not stand for the task's.
    is_tested = by == PROVE and not was_cut_short
    put(
        own, [p for p in out if is_tested and p not in moved and (p in LOCKFILES or p in GENERATED)]
    )
    clashes = [path for path in out if path in moved or not _take_back(where, path)]
    if was_cut_short and (restored := [path for path in out if path not in clashes]):
        _say(f"`{by}` was cut short. Restored {listed(restored)}")
    by_tests = (p for p in clashes if is_tested or _has_same_words(p, _copy(where, _OLD, p)))
    if undone := [path for path in by_tests if not (was_cut_short or path in moved)]:
        way = copies.keep_files(where, f"during-{by.split()[-1]}", undone).render()
        whose = "the task's" if is_tested else "yours"
        _say(f"{listed(undone)} changed during `{by}`, and is {whose} again. To undo: {way}")
        put(own, undone)
    if left := [path for path in clashes if path not in undone]:
        way = copies.keep_files(where, "set-aside", left, own).render()
        _say(f"{listed(left)} changed during `{by}`, and stays so. To have it as before: {way}")
    for draft in filter(is_file, (path + copies.DRAFT for path in paths)):
        os.remove(draft)
    os.remove(list_path)
    shutil.rmtree(_copy(where))


def _has_same_words(one: str, other: str) -> bool:
    """Tell whether two files differ only in spaces and punctuation, as after a formatter."""
    if not all(os.path.isfile(each) and not os.path.islink(each) for each in (one, other)):
        return False
    first, second = (re.findall(rb"[\w\x80-\xff]+", Path(e).read_bytes()) for e in (one, other))
    return first == second


def _say(text: str) -> None:
    print(f"sdd-hooks: {text}", file=sys.stderr, flush=True)


def _take_back(where: Repo, path: str) -> bool:
    """Give a file its own edits again, with any made meanwhile. Tell whether that can be done."""
    own, old = _copy(where, _OWN, path), _copy(where, _OLD, path)
    if not (are_same(path, old) or are_same(path, own)):
        if not all(os.path.isfile(each) and not os.path.islink(each) for each in (path, own)):
            return False
        before = Path(old).read_bytes() if os.path.isfile(old) else b""
        now, mine = Path(path).read_bytes(), Path(own).read_bytes()
        if not is_only_reformatted(path, before, now):
            both = merges.of_texts(before, mine, now)
            if both is not None and both != now:
                replace_file(path, both)
            return both is not None
    put(_copy(where, _OWN), [path])
    return True


def _wait_for_a_new_second(where: Repo, paths: Collection[str]) -> None:
    """Python's bytecode, among other caches, is kept if a file's size and second are the same."""
    written = set()
    for path in paths:
        with suppress(OSError):
            if len({os.lstat(_copy(where, side, path)).st_size for side in (_OWN, _OLD)}) == 1:
                written.add(int(os.lstat(path).st_mtime))
    if int(now := time.time() - 0.02) in written or int(now + 0.02) in written:  # a coarse clock
        time.sleep(1.04 - (now + 0.02) % 1)
