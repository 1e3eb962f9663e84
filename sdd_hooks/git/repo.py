"""Where we are: the repository, its branch and its HEAD."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sdd_hooks.git import process
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import Blank, shell

PUT_BACK_LIST = "sdd-hooks/prove/list.json"  # in the git directory, while `prove` has files out
JJ_RUNS_NO_HOOKS = "jj runs no git hooks, so commits made with it are neither checked nor stamped"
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
    config: dict[str, str]  # each of git's settings, with its last value

    @property
    def rebasing(self) -> bool:
        return self.has("rebase-merge") or self.has("rebase-apply")

    @property
    def merging(self) -> bool:
        return self.has("MERGE_HEAD")

    @property
    def main_worktree(self) -> str | None:
        """Return the clone's own folder, if this is a linked worktree."""
        folder, name = os.path.split(self.common_dir)
        return folder if self.git_dir != self.common_dir and name == ".git" else None

    @property
    def remotes(self) -> dict[str, str]:
        """Return each remote's URL."""
        keys = (key for key in self.config if key.startswith("remote.") and key.endswith(".url"))
        return {key.removeprefix("remote.").removesuffix(".url"): self.config[key] for key in keys}

    def has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self.git_dir, name))


_entered: dict[str, Repo] = {}


def find() -> Repo:
    """Find the repository and make its root the working directory, as git's own commands do."""
    process.forget()
    layout = process.Call(
        *(("-c", f"core.hooksPath={os.devnull}") if has_hooks_off() else ()),
        *("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir"),
        *("--git-common-dir", "--git-path", "hooks", "--is-shallow-repository"),
        *("--show-object-format", "--show-prefix"),
        *("--revs-only", "HEAD", "--symbolic-full-name", "HEAD", "--"),
    )
    settings = process.Call("config", "-z", "--list")
    lines = layout.finish(128)[1].split("\n")
    if not lines[7:]:
        raise _no_repository()
    root, git_dir, common_dir, hooks_dir, shallow, object_format, prefix, head, *rest = lines
    # Before the first commit, HEAD is no revision. Nor is it a plain one beside a tag of that name.
    ref = rest[0] if head and rest[0] else process.ask("symbolic-ref", "-q", "HEAD") or ""
    os.environ.setdefault("GIT_PREFIX", prefix)
    os.chdir(root)
    where = _entered[root] = Repo(
        root=root,
        git_dir=git_dir,
        common_dir=common_dir,
        hooks_dir=hooks_dir,
        shallow=shallow == "true",
        empty_tree=_EMPTY_TREES[object_format],
        head=head or None,
        branch=ref.removeprefix("refs/heads/") if ref.startswith("refs/") else None,
        config=dict(entry.partition("\n")[::2] for entry in settings.finish()[1].split("\0")),
    )
    return where


def has_hooks_off() -> bool:
    """Tell whether the environment empties `core.hooksPath`, as Gemini CLI's shell does.

    Git then runs no hook, and cannot say where the hooks are.
    """
    keys = (key for key, name in os.environ.items() if name.lower() == "core.hookspath")
    return any(os.environ.get(key.replace("_KEY_", "_VALUE_")) == "" for key in keys)


def as_last_entered() -> Repo:
    """Return the repository for the sake of its folders: its HEAD and settings may be stale."""
    return _entered.get(os.getcwd()) or find()


def prefix() -> str:
    """Return the user's own directory, from the root. Valid after `find`."""
    return os.environ["GIT_PREFIX"]


def is_commit_all() -> bool:
    """Tell whether we are a hook of `git commit -a`, by the index that git made for it."""
    return _index_name() == "index.lock"


def is_commit_of_paths() -> bool:
    return _index_name().startswith("next-index")


def _index_name() -> str:
    return os.path.basename(os.environ.get("GIT_INDEX_FILE", ""))


@contextmanager
def scratch_objects(repo: Repo) -> Iterator[None]:
    """Have git write new objects elsewhere for now, so that judging changes no repository."""
    from tempfile import TemporaryDirectory

    own = os.environ.get(process.OBJECT_FOLDER)
    with TemporaryDirectory() as folder:
        os.mkdir(os.path.join(folder, "info"))
        with open(os.path.join(folder, "info", "alternates"), "wb") as file:
            file.write(os.fsencode(own or f"{repo.common_dir}/objects"))
        os.environ[process.OBJECT_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[process.OBJECT_FOLDER]
            os.environ.update({process.OBJECT_FOLDER: own} if own else {})


def _no_repository() -> CannotRunError:
    from pathlib import Path

    cause = process.Call("rev-parse", "--show-toplevel").complaint()
    if any((folder / ".jj").is_dir() for folder in (Path.cwd(), *Path.cwd().parents)):
        cause = JJ_RUNS_NO_HOOKS
    return CannotRunError(
        f"sdd-hooks needs a git repository with a working tree ({cause})",
        shell("cd", Blank("your repository")),
    )
