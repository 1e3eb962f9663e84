"""The working tree as a git tree, so that what was done to it can be seen, kept and undone."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from sdd_hooks.git import diffs, process
from sdd_hooks.git.worktree import PLAIN_INDEX
from sdd_hooks.model.diff import Change

ASIDE = "refs/sdd-hooks/aside"


def between(old: str, new: str) -> dict[str, Change]:
    return diffs.changes([(old, new)]).get((old, new), {})


def _listing(paths: Iterable[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


@contextmanager
def _scratch_index(tree: str) -> Iterator[dict[str, str]]:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        process.run(*PLAIN_INDEX, "read-tree", tree, env=env)
        yield env


def stage(paths: Collection[str], env: Mapping[str, str] | None = None) -> None:
    """Make the index have these paths as the working tree has them, or lacks them."""
    update = (*(PLAIN_INDEX if env else ()), "update-index", "-z")
    gone = set(filter(_is_gone, paths))
    for flags, some in ((["--force-remove"], gone), (["--add", "--replace"], set(paths) - gone)):
        if some:
            process.run(*update, *flags, "--stdin", stdin=_listing(some), env=env)


def _is_gone(path: str) -> bool:
    """Tell whether it is gone. To git, so is one that became a folder, or lies behind a link."""
    folder = os.path.dirname(os.path.abspath(path))
    if not os.path.lexists(path) or os.path.realpath(folder) != folder:
        return True
    return os.path.isdir(path) and not (os.path.islink(path) or os.path.exists(f"{path}/.git"))


def tree_with(base: str, paths: Collection[str]) -> str:
    """Return the base tree, with these files as they are now."""
    if not paths:
        return base
    with _scratch_index(base) as env:
        stage(paths, env)
        return process.run(*PLAIN_INDEX, "write-tree", env=env)


def with_paths_of(source: str, tree: str, paths: Collection[str]) -> str:
    """Return the tree, with these files as the source has them, or lacks them."""
    if not paths:
        return tree
    with _scratch_index(tree) as env:
        restore_index(source, paths, env)
        return process.run(*PLAIN_INDEX, "write-tree", env=env)


def index_tree() -> str:
    """Return the index as a tree, or nothing if it has conflicts."""
    return process.Call("write-tree").finish(128)[1].strip()


def restore_index(
    source: str, paths: Collection[str], env: Mapping[str, str] | None = None
) -> None:
    if paths:
        from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
        reset = ("--literal-pathspecs", "reset", "-q", source, *from_stdin)
        process.run(*reset, stdin=_listing(paths), env=env)


def restore_files(tree: str, changes: Mapping[str, Change]) -> None:
    """Undo changes that lead from the tree to the working tree."""
    for path in (path for path, change in changes.items() if not change.old):
        os.remove(path)
        with suppress(OSError):
            os.removedirs(os.path.dirname(path))
    if paths := [path for path, change in changes.items() if change.old]:
        with _scratch_index(tree) as env:
            command = (*PLAIN_INDEX, "checkout-index", "-fz", "--stdin")
            process.run(*command, stdin=_listing(paths), env=env)


def export(tree: str, paths: Collection[str], folder: str) -> None:
    """Write into the folder those of the files that the tree has, as a checkout would."""
    with _scratch_index(tree) as env:
        there = set(process.fields(*PLAIN_INDEX, "ls-files", "-z", env=env)).intersection(paths)
        command = (*PLAIN_INDEX, "checkout-index", "-z", f"--prefix={folder}", "--stdin")
        process.run(*command, stdin=_listing(there), env=env)


def set_aside(tree: str, parent: str, subject: str) -> str:
    """Keep a tree, and the commits up to its parent, under a ref that no ordinary push sends."""
    return hold(process.run("commit-tree", "--no-gpg-sign", "-p", parent, "-m", subject, tree))


def hold(commit: str) -> str:
    """Return a new ref to the commit."""
    ref = f"{ASIDE}/{commit[:12]}"
    process.run("update-ref", ref, commit)
    return ref


def files_among(revision: str, paths: Sequence[str]) -> set[str]:
    """Return those of the paths that the commit has."""
    listing = ("--literal-pathspecs", "ls-tree", "-rz", "--name-only", revision, "--")
    return set(process.fields(*listing, *paths)) if paths else set()


def lines_with(tree: str, words: Sequence[str], places: Sequence[str]) -> str:
    """Return the lines of a tree's text files, in these places, that hold one of the words."""
    return _grep("-h", tree, words, places)


def files_with(tree: str, words: Sequence[str], places: Sequence[str]) -> list[str]:
    return [each.partition(":")[2] for each in _grep("-lz", tree, words, places).split("\0")[:-1]]


def _grep(layout: str, tree: str, words: Sequence[str], places: Sequence[str]) -> str:
    patterns = "".join(f"{word}\n" for word in words if "\n" not in word)
    options = ("-I", "-F", "--no-color", "--no-textconv", "--no-recurse-submodules", "-f", "-")
    search = process.Call("grep", layout, *options, tree, "--", *places, stdin=patterns)
    return search.finish(1, 128)[1]  # 128: there were no words


def staged_tree() -> str:
    return process.run("write-tree")
