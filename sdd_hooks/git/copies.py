"""Copies of what is about to be lost. They are plain files in the git directory, under no ref.

So no push sends them, `git gc` prunes none, and each is the same byte for byte.
"""

import os
import shutil
import stat
import sys
from collections.abc import Collection, Iterable
from hashlib import file_digest
from tempfile import mkdtemp

from sdd_hooks.git import process
from sdd_hooks.git.diffs import LARGE_FILE_BYTES
from sdd_hooks.git.disk import state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.step import Shell, Step, shell

DRAFT = ".sdd-new"


def is_file(path: str) -> bool:
    """Tell whether git would take it for one, as it does a link."""
    return os.path.islink(path) or os.path.isfile(path)


def files_in(folder: str) -> list[str]:
    """Return the paths, from the folder, of all files below it."""
    found = (f"{at}/{name}" for at, inner, names in os.walk(folder) for name in (*inner, *names))
    return sorted(path[len(folder) :].lstrip("/") for path in found if is_file(path))


def are_same(one: str, other: str) -> bool:
    """Compare two files, or their absence. A large file and its copy are not read."""
    if not (is_file(one) and is_file(other)):
        return is_file(one) == is_file(other)
    if os.path.islink(one) or os.path.islink(other):
        both = os.path.islink(one) and os.path.islink(other)
        return both and os.readlink(one) == os.readlink(other)
    first, second = os.stat(one), os.stat(other)
    if first.st_size != second.st_size or (first.st_mode ^ second.st_mode) & stat.S_IXUSR:
        return False
    is_untouched = first.st_size > LARGE_FILE_BYTES and first.st_mtime_ns == second.st_mtime_ns
    return is_untouched or _digest(one) == _digest(other)


def _digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").digest()


def copy(source: str, target: str, *, is_new: bool = False) -> None:
    """Make the target a copy of the source, in one step, or remove it if there is no source.

    One that `is_new` gets the time of now, so that build tools do not keep what they made before.
    A folder that is left empty stays, since it may be someone's working directory.
    """
    if is_file(draft := target + DRAFT):  # of a command that was killed
        os.remove(draft)
    if not is_file(source):
        if is_file(target):
            os.remove(target)
        return
    os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
    (shutil.copy if is_new else shutil.copy2)(source, draft, follow_symlinks=False)
    if not os.path.islink(draft) and sys.platform != "win32":  # which cannot, on a file to read
        with open(draft, "rb") as file:
            os.fsync(file.fileno())
    os.replace(draft, target)


def mirror(paths: Collection[str], folder: str) -> None:
    """Have the folder hold just these files, as they are now. What it has already is not copied."""
    for path in files_in(folder):
        if path not in paths or not is_file(path):
            os.remove(f"{folder}/{path}")
    for path in paths:
        if not are_same(path, target := f"{folder}/{path}"):
            shutil.rmtree(target, ignore_errors=True)  # it was a folder the last time
            copy(path, target)


def new_folder(where: Repo, label: str) -> str:
    """Return a folder for what is kept until the user deletes it. It outlasts every worktree."""
    os.makedirs(parent := state_path(where.common_dir, "kept"), exist_ok=True)
    return mkdtemp(prefix=f"{label.replace('/', '-')}-", dir=parent)


def keep_files(where: Repo, label: str, paths: Iterable[str], source: str = ".") -> Step:
    """Keep these files of the source folder. Return the step that puts them into the checkout."""
    folder = new_folder(where, label)
    for path in paths:
        copy(f"{source}/{path}", f"{folder}/{path}")
    return shell("cp", "-RPf", f"{folder}/.", where.root)


def keep_commits(where: Repo, label: str, tips: Iterable[str], base: str) -> Step:
    """Keep the commits that `base` lacks. Return the step that brings them back once pruned."""
    request = "".join(f"{each}\n" for each in (*tips, f"^{base}"))
    prefix = f"{new_folder(where, label)}/commits"
    name = process.run("pack-objects", "-q", "--revs", prefix, stdin=request)
    return shell("git", "unpack-objects", "-q", Shell("<"), f"{prefix}-{name}.pack")


def stashes() -> dict[str, str]:
    """Return the message of each entry of the stash, by its commit."""
    listing = ("log", "-g", "-z", "--no-show-signature", "--format=%H %gs", "--ignore-missing")
    return dict(each.partition(" ")[::2] for each in process.fields(*listing, "refs/stash", "--"))


def keep_stash(where: Repo, commit: str, message: str) -> Step:
    """Keep an entry that has left the stash. Return the step that puts it back there."""
    unpack = keep_commits(where, "stash", [commit], f"{commit}^")
    return unpack.then(shell("git", "stash", "store", "-m", message, commit))


def paths_in_stash(commit: str) -> list[str]:
    names = ("--include-untracked", "--name-only", "--no-renames", "-z")
    return process.fields("stash", "show", *names, commit)
