"""Branches, other refs, worktrees and settings."""

import os
import re

from sdd_hooks.git import objects, process

DETACHED = "HEAD"  # no branch can have this name


def resolve_commit(revision: str) -> str | None:
    if re.fullmatch(r"[\w./-]+", revision):  # a form such as `@{9}` could end the shared reader
        return objects.id_of(f"{revision}^{{commit}}")
    return process.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def worktrees() -> list[tuple[str, str]]:
    """Return the folder and branch of each worktree, the main one first. HEAD if detached."""
    listings = process.run("worktree", "list", "--porcelain", "-z").split("\0\0")
    facts = [dict(line.partition(" ")[::2] for line in each.split("\0")) for each in listings]
    return [
        (each["worktree"], each.get("branch", DETACHED).removeprefix("refs/heads/"))
        for each in facts
        if "HEAD" in each
    ]


def local_branches() -> list[str]:
    return process.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()


def former_names(branch: str) -> list[str]:
    """Return what the branch was called before, latest first."""
    walk = ("log", "--walk-reflogs", "--no-show-signature", "--encoding=UTF-8", "--format=%gs")
    entries = process.run(*walk, f"refs/heads/{branch}", "--").split("\n")
    renames = (each.split() for each in entries if each.startswith("Branch: renamed refs/heads/"))
    return [words[2].removeprefix("refs/heads/") for words in renames]


def point(ref: str, commit: str | None) -> None:
    """Point a ref at a commit or, given none, delete it."""
    process.run("update-ref", *([ref, commit] if commit else ["-d", ref]))


def any_in(folder: str, containing: str = "") -> bool:
    """Tell whether a folder of refs has any or, given a commit, any that has that."""
    only = ["--contains", containing] if containing else []
    return bool(process.run("for-each-ref", "--count=1", *only, folder))


def set_setting(key: str, value: str) -> None:
    process.run("config", "--replace-all", key, value)


def git_dir_of(folder: str) -> str:
    return process.run("rev-parse", "--resolve-git-dir", os.path.join(folder, ".git"))
