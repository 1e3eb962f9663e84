"""Where we are: the repository, its branch and its HEAD."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.store import git

_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}


class Repo(NamedTuple):
    root: str
    git_dir: str  # this worktree's own
    common_dir: str
    hooks_dir: str  # follows core.hooksPath
    shallow: bool
    empty_tree: str
    head: str | None  # None before the first commit
    branch: str | None  # None when HEAD is detached

    @property
    def rebasing(self) -> bool:
        return self.has("rebase-merge") or self.has("rebase-apply")

    @property
    def merging(self) -> bool:
        return self.has("MERGE_HEAD")

    def has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self.git_dir, name))


def enter() -> Repo:
    """Find the repository and make its root the working directory, as git's own commands do."""
    branch = git.Call("symbolic-ref", "-q", "HEAD")
    layout = git.Call(
        *("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir"),
        *("--git-common-dir", "--git-path", "hooks", "--is-shallow-repository"),
        *("--show-object-format", "--show-prefix", "-q", "--verify", "HEAD"),
    )
    ref = branch.finish(1, 128)[1].strip()
    try:
        lines = layout.finish(1)[1].split("\n")
    except CannotRunError as error:
        raise CannotRunError(
            f"sdd-hooks needs a git repository with a working tree ({error})",
            "cd <your repository>",
        ) from error
    root, git_dir, common_dir, hooks_dir, shallow, object_format, prefix, head = lines[:8]
    os.environ.setdefault("GIT_PREFIX", prefix)
    os.chdir(root)
    return Repo(
        root=root,
        git_dir=git_dir,
        common_dir=common_dir,
        hooks_dir=hooks_dir,
        shallow=shallow == "true",
        empty_tree=_EMPTY_TREES[object_format],
        head=head or None,
        branch=ref.removeprefix("refs/heads/") or None,
    )


def prefix() -> str:
    """The user's own directory, from the root. Valid after `enter`."""
    return os.environ["GIT_PREFIX"]


def resolve_commit(revision: str) -> str | None:
    return git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def worktrees() -> list[tuple[str, str]]:
    """The folder of each worktree that is on a branch, with that branch."""
    listings = git.run("worktree", "list", "--porcelain", "-z").split("\0\0")
    facts = [dict(line.partition(" ")[::2] for line in each.split("\0")) for each in listings]
    return [
        (each["worktree"], each["branch"].removeprefix("refs/heads/"))
        for each in facts
        if "branch" in each
    ]


def local_branches() -> list[str]:
    return git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()


def former_names(branch: str) -> list[str]:
    """What the branch was called before, latest first."""
    walk = ("log", "--walk-reflogs", "--no-show-signature", "--encoding=UTF-8", "--format=%gs")
    entries = git.run(*walk, f"refs/heads/{branch}", "--").split("\n")
    renames = (each.split() for each in entries if each.startswith("Branch: renamed refs/heads/"))
    return [words[2].removeprefix("refs/heads/") for words in renames]


def config(key: str) -> str | None:
    return git.ask("config", "--get", key)


def differs_from_checkout(revision: str) -> bool:
    """Whether any tracked file in the working tree is not as that commit has it."""
    return git.ask("diff", "--quiet", "--no-ext-diff", revision, "--") is None


def files_among(revision: str, paths: Sequence[str]) -> set[str]:
    """Those of the paths that the commit has."""
    listing = ("--literal-pathspecs", "ls-tree", "-rz", "--name-only", revision, "--")
    return set(git.fields(*listing, *paths)) if paths else set()


def read_file(revision: str, path: str) -> bytes | None:
    """A file as it was committed."""
    blob = git.ask("rev-parse", "-q", "--verify", f"{revision}:{path}")
    return None if blob is None else os.fsencode(git.Call("cat-file", "blob", blob).finish()[1])
