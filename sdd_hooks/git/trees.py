"""The working tree as a git tree, so that what was done to it can be seen, kept and undone."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sdd_hooks.git import diffs, process
from sdd_hooks.git.worktree import PLAIN_INDEX
from sdd_hooks.model.diff import Change, is_submodule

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


def differing(states: Mapping[str, str]) -> list[str]:
    """Return the files that are not in their "mode blob", whatever flags the index has for them."""
    files = {path: state for path, state in states.items() if state and not is_submodule(state)}
    if not files:
        return [*states]
    with _scratch_index("--empty") as env:
        entries = _listing(f"{state}\t{path}" for path, state in files.items())
        process.run(*PLAIN_INDEX, "update-index", "-z", "--index-info", stdin=entries, env=env)
        changed = process.fields(*PLAIN_INDEX, "ls-files", "-z", "--modified", env=env)
    return [*changed, *(states.keys() - files.keys())]


def staged_paths() -> list[str]:
    return process.fields("diff-index", "--cached", "--name-only", "-z", "HEAD", "--")


def export(tree: str, paths: Collection[str], folder: str) -> None:
    """Write into the folder those of the files that the tree has, as a checkout would."""
    with _scratch_index(tree) as env:
        there = set(process.fields(*PLAIN_INDEX, "ls-files", "-z", env=env)).intersection(paths)
        command = (*PLAIN_INDEX, "checkout-index", "-z", f"--prefix={folder}", "--stdin")
        process.run(*command, stdin=_listing(there), env=env)


def own_commit(tree: str, parent: str, subject: str) -> str:
    """Return a commit that is only for our own use, and so is not signed."""
    return process.run("commit-tree", "--no-gpg-sign", "-p", parent, "-m", subject, tree)


def return_head(branch: str, commit: str, why: str) -> None:
    """Put HEAD on the branch, or on none, and both at the commit. No file changes."""
    ref, message = f"refs/heads/{branch}" if branch else "HEAD", ("-m", f"sdd-hooks: {why}")
    process.run("update-ref", *message, "--no-deref", ref, commit)
    if branch:
        process.run("symbolic-ref", *message, "HEAD", ref)


def hold(commit: str) -> str:
    """Return a new ref to the commit."""
    ref = f"{ASIDE}/{commit[:12]}"
    process.run("update-ref", ref, commit)
    return ref


def files_among(revision: str, paths: Sequence[str]) -> set[str]:
    """Return those of the paths that the commit has."""
    listing = ("--literal-pathspecs", "ls-tree", "-rz", "--name-only", revision, "--")
    return set(process.fields(*listing, *paths)) if paths else set()
