"""Reading commits, as git has them. What their trailers say is for `store`."""

import os
from collections.abc import Iterable, Sequence

from sdd_hooks.git import objects, process
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.history import Commit, Mark
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.text import one_line

ALL_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"
_FORMAT = "--format=%m%x00%H%x00%T%x00%P%x00%ae%x00%at%x00%B%x00"
_WALK = ("rev-list", "--ignore-missing", "--no-commit-header", "--boundary", "--encoding=UTF-8")
_rows: dict[str, tuple[str, ...]] = {}  # of the commits that were read: each spares a git process


def missing_history() -> CannotRunError:
    return CannotRunError(
        "this clone is shallow, and the commits that are missing cannot be judged",
        shell(
            "git", "fetch", "--unshallow", "origin", ALL_BRANCHES, gloss="fetch the whole history"
        ),
    )


def require_whole(repo: Repo, commits: Iterable[Commit]) -> None:
    """Stop at the last commits of a shallow clone: with no parents, they seem to add every file."""
    if repo.shallow:
        with open(os.path.join(repo.common_dir, "shallow")) as file:
            if not set(file.read().split()).isdisjoint(commit.sha for commit in commits):
                raise missing_history()


def not_on_remote(tip: str, remote: str, known: str | None) -> set[str]:
    """Return the commits up to `tip` that the remote lacks. `known` is one that it has."""
    theirs = [f"--remotes={remote}", known] if known else [f"--remotes={remote}"]
    return set(process.run("rev-list", tip, "--not", *theirs, "--").split())


def dated_message(sha: str) -> tuple[int, str]:
    *_, time, message = _rows.get(sha) or _read(["--max-count=1", sha])[0]
    return int(time or 0), message


def mark(sha: str | None) -> Mark:
    if sha is None:
        return Mark()
    time, message = dated_message(sha)
    return Mark(sha, time, one_line(message.partition("\n")[0]))


def merge_base(tip: str, others: Sequence[str]) -> str | None:
    code, output = process.Call("merge-base", tip, *others).finish(1, 128)  # 128: one is pruned
    return None if code else output.strip()


def way_to_fetch(remote: str = "origin") -> Step:
    branches = ALL_BRANCHES.replace("origin", remote)
    return shell("git", "fetch", remote, branches, gloss="fetch every branch")


def tree_of(revision: str) -> str:
    if revision in _rows:
        return _rows[revision][2]
    tree = f"{revision}^{{tree}}"
    return objects.id_of(tree) or process.run("rev-parse", tree)  # which says why there is none


def walk(repo: Repo, revisions: Sequence[str]) -> tuple[list[Commit], list[str]]:
    """Return the commits, newest first, and the parents at which the walk stopped."""
    found, edges = [], []
    for side, sha, tree, listed, author, time, message in _read(revisions):
        if side.endswith("-"):
            edges.append(sha)
            continue
        parents = tuple(listed.split())
        parent_tree = tree_of(parents[0]) if parents else repo.empty_tree
        found.append(Commit(sha, tree, parents, parent_tree, author, int(time or 0), message))
    return found, edges


def _read(revisions: Sequence[str]) -> list[tuple[str, ...]]:
    fields = process.fields(*_WALK, _FORMAT, *revisions, "--")
    rows = list(zip(*[iter(fields)] * 7, strict=True))
    _rows.update((row[1], row) for row in rows)
    return rows


def messages_elsewhere(text: str, here: Sequence[str]) -> list[tuple[str, str]]:
    """Return the messages with this text that `here` lacks, each after a ref that has it."""
    search = ("--fixed-strings", f"--grep={text}", "--max-count=1000", "--reverse")
    layout = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%S%x00%B")
    refs = ("--glob=refs/heads", "--exclude=*/HEAD", "--glob=refs/remotes", "--not", *here, "--")
    fields = process.fields("log", *search, *layout, *refs)
    return list(zip(fields[::2], fields[1::2], strict=True))


def last_message_with(pattern: str, tip: str, others: Sequence[str]) -> str:
    """Return the latest such message on the line of first parents that the others lack."""
    search = ("--max-count=1", "--first-parent", f"--grep={pattern}", tip, "--not", *others)
    return next((row[-1] for row in _read(search) if not row[0].endswith("-")), "")


def paths_in(tree: str) -> list[str]:
    return process.fields("ls-tree", "-rz", "--name-only", tree)
