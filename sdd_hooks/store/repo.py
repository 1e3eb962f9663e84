"""Where we are: the repository, its branch and its HEAD."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.step import Blank, shell
from sdd_hooks.store import git, objects

DETACHED = "HEAD"  # no branch can have this name
PUT_BACK_LIST = "sdd-hooks/prove/list.json"  # in the git directory, while `prove` has files out
JJ_RUNS_NO_HOOKS = "jj runs no git hooks, so commits made with it are neither checked nor stamped"
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
_asked: list[tuple[git.Call, git.Call, git.Call]] = []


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

    def has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self.git_dir, name))


_entered: dict[str, Repo] = {}


def look_ahead() -> None:
    """Have git answer the next `enter` now, while the rest of the command is being imported."""
    _asked.append(_ask_where())


def _ask_where() -> tuple[git.Call, git.Call, git.Call]:
    git.forget()
    layout = git.Call(
        *(("-c", f"core.hooksPath={os.devnull}") if has_hooks_off() else ()),
        *("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir"),
        *("--git-common-dir", "--git-path", "hooks", "--is-shallow-repository"),
        *("--show-object-format", "--show-prefix", "-q", "--verify", "HEAD"),
    )
    return layout, git.Call("symbolic-ref", "-q", "HEAD"), git.Call("config", "-z", "--list")


def enter() -> Repo:
    """Find the repository and make its root the working directory, as git's own commands do."""
    layout, branch, settings = _asked.pop() if _asked else _ask_where()
    ref = branch.finish(1, 128)[1].strip()
    try:
        lines = layout.finish(1)[1].split("\n")
    except CannotRunError as error:
        from pathlib import Path

        is_jj = any((folder / ".jj").is_dir() for folder in (Path.cwd(), *Path.cwd().parents))
        cause = JJ_RUNS_NO_HOOKS if is_jj else error
        raise CannotRunError(
            f"sdd-hooks needs a git repository with a working tree ({cause})",
            shell("cd", Blank("your repository")),
        ) from error
    root, git_dir, common_dir, hooks_dir, shallow, object_format, prefix, head = lines[:8]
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
        branch=ref.removeprefix("refs/heads/") or None,
        config=dict(entry.partition("\n")[::2] for entry in settings.finish()[1].split("\0")),
    )
    if where.has(PUT_BACK_LIST):
        from sdd_hooks.store.put_back import recover

        recover(where)
        git.forget()  # a `git status` that was started early has seen the files as they were
    return where


def has_hooks_off() -> bool:
    """Tell whether the environment empties `core.hooksPath`, as Gemini CLI's shell does.

    Git then runs no hook, and cannot say where the hooks are.
    """
    keys = (key for key, name in os.environ.items() if name.lower() == "core.hookspath")
    return any(os.environ.get(key.replace("_KEY_", "_VALUE_")) == "" for key in keys)


def as_last_entered() -> Repo:
    """Return the repository for the sake of its folders: its HEAD and settings may be stale."""
    return _entered.get(os.getcwd()) or enter()


def with_new_head(repo: Repo) -> Repo:
    return repo._replace(head=objects.id_of("HEAD"))


def prefix() -> str:
    """Return the user's own directory, from the root. Valid after `enter`."""
    return os.environ["GIT_PREFIX"]


def resolve_commit(revision: str) -> str | None:
    if re.fullmatch(r"[\w./-]+", revision):  # a form such as `@{9}` could end the shared reader
        return objects.id_of(f"{revision}^{{commit}}")
    return git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def worktrees() -> list[tuple[str, str]]:
    """Return the folder and branch of each worktree, the main one first. HEAD if detached."""
    listings = git.run("worktree", "list", "--porcelain", "-z").split("\0\0")
    facts = [dict(line.partition(" ")[::2] for line in each.split("\0")) for each in listings]
    return [
        (each["worktree"], each.get("branch", DETACHED).removeprefix("refs/heads/"))
        for each in facts
        if "HEAD" in each
    ]


def local_branches() -> list[str]:
    return git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()


def former_names(branch: str) -> list[str]:
    """Return what the branch was called before, latest first."""
    walk = ("log", "--walk-reflogs", "--no-show-signature", "--encoding=UTF-8", "--format=%gs")
    entries = git.run(*walk, f"refs/heads/{branch}", "--").split("\n")
    renames = (each.split() for each in entries if each.startswith("Branch: renamed refs/heads/"))
    return [words[2].removeprefix("refs/heads/") for words in renames]


def is_commit_all() -> bool:
    """Tell whether we are a hook of `git commit -a`, by the index that git made for it."""
    return _index_name() == "index.lock"


def is_commit_of_paths() -> bool:
    return _index_name().startswith("next-index")


def _index_name() -> str:
    return os.path.basename(os.environ.get("GIT_INDEX_FILE", ""))


def uncommitted_paths(revision: str = "HEAD") -> list[str]:
    """Return the tracked files that the working tree or the index does not have as it does."""
    names = ("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--no-relative")
    return sorted({*git.fields(*names, revision, "--"), *git.fields(*names, "--cached", revision)})


def files_among(revision: str, paths: Sequence[str]) -> set[str]:
    """Return those of the paths that the commit has."""
    listing = ("--literal-pathspecs", "ls-tree", "-rz", "--name-only", revision, "--")
    return set(git.fields(*listing, *paths)) if paths else set()


def lines_with(tree: str, words: Sequence[str], places: Sequence[str]) -> str:
    """Return the lines of a tree's text files, in these places, that hold one of the words."""
    return _grep("-h", tree, words, places)


def files_with(tree: str, words: Sequence[str], places: Sequence[str]) -> list[str]:
    return [each.partition(":")[2] for each in _grep("-lz", tree, words, places).split("\0")[:-1]]


def _grep(layout: str, tree: str, words: Sequence[str], places: Sequence[str]) -> str:
    patterns = "".join(f"{word}\n" for word in words if "\n" not in word)
    options = ("-I", "-F", "--no-color", "--no-textconv", "--no-recurse-submodules", "-f", "-")
    search = git.Call("grep", layout, *options, tree, "--", *places, stdin=patterns)
    return search.finish(1, 128)[1]  # 128: there were no words


@contextmanager
def scratch_objects(repo: Repo) -> Iterator[None]:
    """Have git write new objects elsewhere for now, so that judging changes no repository."""
    from tempfile import TemporaryDirectory

    own = os.environ.get(git.OBJECT_FOLDER)
    with TemporaryDirectory() as folder:
        os.mkdir(os.path.join(folder, "info"))
        with open(os.path.join(folder, "info", "alternates"), "wb") as file:
            file.write(os.fsencode(own or f"{repo.common_dir}/objects"))
        os.environ[git.OBJECT_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[git.OBJECT_FOLDER]
            os.environ.update({git.OBJECT_FOLDER: own} if own else {})
