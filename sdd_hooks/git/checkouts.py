"""Checkouts within ours: submodules, and linked worktrees that come and go."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import chdir, suppress

from sdd_hooks.git import process, trees
from sdd_hooks.git.trees import ASIDE
from sdd_hooks.model.diff import is_submodule

# For a watcher that outlives us: it prints HEAD's commit and ref.
PRINT_HEAD = "git rev-parse HEAD --symbolic-full-name HEAD"


def commit_command(subject: str, body: str) -> tuple[str, ...]:
    """Return `git commit` as a user runs it, hooks and all, for a caller that supervises it."""
    return ("git", "commit", "-m", subject, "-m", body)


def is_checkout(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git")


def head_of(folder: str) -> str:
    return process.run("rev-parse", "HEAD", cwd=folder)


def _entries() -> Iterator[tuple[str, str, str]]:
    """Yield the flag, state and path of each entry of the index."""
    for entry in process.fields("ls-files", "-zv", "--stage"):
        details, _, path = entry.partition("\t")
        yield details[0], details[2:-2], path


def submodules() -> list[str]:
    """Return the folders of those that are checked out, at any depth."""
    found = []
    for _, state, path in _entries():
        if is_submodule(state) and is_checkout(path):
            with chdir(path):
                found += [path, *(f"{path}/{inner}" for inner in submodules())]
    return found


def uncommitted_files() -> list[str]:
    """Return each file that git does not ignore and could not give back.

    That includes what `git status` does not show: flagged edits, and the files in submodules.
    """
    status = ("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=all")
    found = [entry[3:] for entry in process.fields(*status) if not entry.endswith("/")]
    flagged = {}
    for flag, state, path in _entries():
        if is_submodule(state) and is_checkout(path):
            with chdir(path):
                found += (f"{path}/{inner}" for inner in uncommitted_files())
        elif flag != "H" and os.path.lexists(path):
            flagged[path] = state
    return [*found, *trees.differing(flagged)]


def has_commit(folder: str, commit: str) -> bool:
    return (
        process.ask("rev-parse", "-q", "--verify", f"{commit}^{{commit}}", cwd=folder) is not None
    )


def is_shared(commit: str) -> bool:
    """Tell whether a tag or a second branch has the commit, here or on a remote."""
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    return len(process.run("for-each-ref", "--contains", commit, *kinds).splitlines()) > 1


def fetch(folder: str, commit: str) -> bool:
    """Tell whether the submodule has the commit, once its remote has been asked if need be."""
    for what in ((), ("origin", commit)):
        if not has_commit(folder, commit):
            process.Call("fetch", "-q", *what, cwd=folder).finish(1, 128)
    return has_commit(folder, commit)


def own_commits(folder: str) -> list[str]:
    """Return the newest of the commits that were made in a submodule, and pushed nowhere."""
    walk = ("rev-list", "--parents", "--all", "--reflog", "--not", "--remotes", "--tags")
    rows = [line.split() for line in process.run(*walk, cwd=folder).splitlines()]
    return sorted({row[0] for row in rows} - {parent for row in rows for parent in row[1:]})


def send(commits: Collection[str], source: str, target: str) -> None:
    """Give a repository the commits of another, under refs that keep them from being pruned."""
    if commits := [each for each in commits if not has_commit(target, each)]:
        wanted = (f"{commit}:{ASIDE}/{commit[:12]}" for commit in commits)
        options = ("-q", "--no-tags", "--no-recurse-submodules", "--update-shallow")
        allowed = ("-c", "protocol.file.allow=always", "-c", "protocol.version=2")
        process.run(*allowed, "fetch", *options, os.path.abspath(source), *wanted, cwd=target)


def new_repository(folder: str, like: str) -> None:
    kind = process.run("rev-parse", "--show-object-format", cwd=like)
    process.run("init", "-q", "--bare", "--template=", f"--object-format={kind}", folder)


def add_worktree(folder: str, branch: str, commit: str, settings: Mapping[str, str]) -> None:
    no_hooks = process.hooks_off(os.getcwd())
    process.run(*no_hooks, "worktree", "add", "-q", "-B", branch, folder, commit)
    for key, value in settings.items():
        process.run("config", key, value)


def remove_worktree(folder: str, branch: str) -> None:
    """Remove it and its branch, in whatever state a kill has left them."""
    shutil.rmtree(folder, ignore_errors=True)
    process.Call("worktree", "remove", "--force", "--force", folder).finish(128, 255)
    process.Call("branch", "-q", "-D", branch).finish(1)


def unlock(*files: str) -> None:
    """Remove the locks that a git which was killed held on these files."""
    for file in files:
        with suppress(OSError):
            os.remove(f"{file}.lock")
