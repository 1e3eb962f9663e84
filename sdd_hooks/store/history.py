"""Reading commits: all that are not on trunk, and a bounded look back along trunk."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.history import Commit, Mark, Stamp
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import one_line
from sdd_hooks.store import git, objects, reports, stamps
from sdd_hooks.store.repo import Repo

LOOK_BACK = 1000
ALL_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"
_FORMAT = "--format=%m%x00%H%x00%T%x00%P%x00%ae%x00%at%x00%B%x00"
_UNSTAMPED = Stamp()
_trees: dict[str, str] = {}  # of the commits that were read, each of which spares a git process
_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")

# Commits never change, and `drive` asks for the same ones many times over between two commits.
_last_read: dict[tuple[str, ...], list[Commit]] = {}
_merge_bases: dict[tuple[str, ...], str] = {}


def read_history(
    repo: Repo, tip: str | None, trunks: Sequence[str], floor: str = ""
) -> list[Commit]:
    """Return the commits up to `tip`, parents first. `floor` and its ancestors are left out."""
    if tip is None:
        return []
    if repo.shallow or not _are_ids(filter(None, [tip, floor, *trunks])):
        return _walk(repo, tip, trunks, floor)
    if (key := (repo.common_dir, tip, floor, *trunks)) not in _last_read:
        _last_read.clear()
        _last_read[key] = _walk(repo, tip, trunks, floor)
    return [*_last_read[key]]


def _are_ids(names: Iterable[str]) -> bool:
    return all(map(_ID.fullmatch, names))


def look_ahead(tip: str, trunks: Sequence[str]) -> None:
    """Have git begin on the commits that `read_history` is going to be asked for."""
    if trunks:
        git.start_early(*_listing([tip, *(f"^{trunk}" for trunk in trunks)]))


def _walk(repo: Repo, tip: str, trunks: Sequence[str], floor: str) -> list[Commit]:
    if not (trunks or floor):
        return _parents_first(_look_back(repo, [tip], [], landed=False))
    below = [f"^{floor}"] if floor else []
    rows, edges = _rows([tip, *below, *(f"^{trunk}" for trunk in trunks)])
    tips = [edge for edge in (edges if rows else [tip]) if edge != floor] if trunks else []
    if not tips:
        return _parents_first(_commits(repo, rows))
    if len(tips) == 1 and not (floor or repo.shallow) and _are_ids([tip, *trunks]):
        _merge_bases.setdefault((tip, *trunks), tips[0])  # all that they share is below it
    git.start_early(*_listing([f"--max-count={LOOK_BACK}", *tips, *below]))
    found = _commits(repo, rows)
    return _parents_first(found + _look_back(repo, [*tips, *below], found, landed=True))


def read_commit(repo: Repo, sha: str) -> Commit:
    return _commits(repo, _rows(["--max-count=1", sha])[0], landed=True)[0]


def missing_history() -> CannotRunError:
    return CannotRunError(
        "this clone is shallow, and the commits that are missing cannot be judged",
        shell("git", "fetch", "--unshallow", "origin", ALL_BRANCHES),
    )


def require_whole(repo: Repo, commits: Iterable[Commit]) -> None:
    """Stop at the last commits of a shallow clone: with no parents, they seem to add every file."""
    if repo.shallow:
        with open(os.path.join(repo.common_dir, "shallow")) as file:
            if not set(file.read().split()).isdisjoint(commit.sha for commit in commits):
                raise missing_history()


def _look_back(repo: Repo, revisions: list[str], later: list[Commit], landed: bool) -> list[Commit]:
    """Read on for as long as the commits still belong to the plan that was last worked on."""
    limit = LOOK_BACK
    while True:
        rows, edges = _rows([f"--max-count={limit}", *revisions])
        found = _commits(repo, rows, landed)
        if len(found) < limit or not edges:
            return found
        plan = next((each.stamp.plan for each in (*later, *found) if each.stamp.plan), None)
        near, far = found[: -LOOK_BACK // 2], found[-LOOK_BACK // 2 :]
        if all(commit.stamp.plan != plan for commit in far):
            # Tasks at the edge are cut in two. Like landed ones, they must block nothing.
            return near + (far if landed else [each._replace(landed=True) for each in far])
        limit *= 4


def _listing(revisions: list[str]) -> tuple[str, ...]:
    options = ("--ignore-missing", "--no-commit-header", "--boundary", "--encoding=UTF-8", _FORMAT)
    return "rev-list", *options, *revisions, "--"


def _rows(revisions: list[str]) -> tuple[list[tuple[str, ...]], list[str]]:
    """Return each commit's fields, newest first, and the parents at which the walk stopped."""
    fields = git.fields(*_listing(revisions))
    _trees.update(zip(fields[1::7], fields[2::7], strict=True))
    rows = list(zip(*[iter(fields)] * 7, strict=True))
    return [r for r in rows if r[0][-1:] != "-"], [r[1] for r in rows if r[0][-1:] == "-"]


def _commits(repo: Repo, rows: list[tuple[str, ...]], landed: bool = False) -> list[Commit]:
    commits = []
    for _, sha, tree, listed, author, time, message in rows:
        parents = tuple(listed.split())
        parent_tree = _trees[parents[0]] if parents else repo.empty_tree
        # A merge is never a task's, whatever its message says.
        stamp = _read_stamp(sha, message, landed) if len(parents) < 2 else _UNSTAMPED
        commits.append(
            Commit(sha, tree, parents, parent_tree, author, int(time or 0), message, stamp, landed)
        )
    return commits


@cache
def _read_stamp(sha: str, message: str, landed: bool) -> Stamp:
    if "\nsdd-" not in message.lower():
        return _UNSTAMPED
    if not landed and (version := stamps.newer_version(message)):
        raise CannotRunError(
            f"commit {sha[:7]} was stamped by a newer sdd-hooks (v{version}): upgrade"
        )
    stamp = stamps.read(message)
    if not (stamp.base or stamp.fingerprint or stamp.decides):
        return stamp._replace(task_id="")  # typed, and never seen by the hook
    if landed or stamp.damage or not (faults := reports.faults(stamp)):
        return stamp
    return stamp._replace(damage=tuple(faults))


def _parents_first(commits: list[Commit]) -> list[Commit]:
    """Sort the commits. Git's own topological order would walk the whole history first."""
    waiting = {commit.sha: commit for commit in commits}
    ordered = []
    for newest in commits:
        stack = [newest] if waiting.pop(newest.sha, None) else []
        while stack:
            parent = next((sha for sha in stack[-1].parents if sha in waiting), None)
            if parent:
                stack.append(waiting.pop(parent))
            else:
                ordered.append(stack.pop())
    return ordered


def stamped_elsewhere(plan: str, here: Sequence[str]) -> list[tuple[str, Stamp]]:
    """Return this plan's stamps, or any plan's, that `here` lacks, each with a ref that has it."""
    search = ("--fixed-strings", f"--grep=Sdd-Plan: {plan}", "--max-count=1000", "--reverse")
    layout = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%S%x00%B")
    refs = ("--glob=refs/heads", "--exclude=*/HEAD", "--glob=refs/remotes", "--not", *here, "--")
    fields = git.fields("log", *search, *layout, *refs)
    found = zip(fields[::2], map(stamps.read, fields[1::2]), strict=True)
    return [(ref, stamp) for ref, stamp in found if stamp.task_id and plan in ("", stamp.plan)]


def not_on_remote(tip: str, remote: str, known: str | None) -> set[str]:
    """Return the commits up to `tip` that the remote lacks. `known` is one that it has."""
    theirs = [f"--remotes={remote}", known] if known else [f"--remotes={remote}"]
    return set(git.run("rev-list", tip, "--not", *theirs, "--").split())


def dated_message(sha: str) -> tuple[int, str]:
    read = (commit for commits in _last_read.values() for commit in reversed(commits))
    if known := next((commit for commit in read if commit.sha == sha), None):
        return known.time, known.message
    options = ("--no-commit-header", "--encoding=UTF-8", "--format=%at %B")
    time, _, message = git.run("rev-list", "-1", *options, sha, "--").partition(" ")
    return int(time or 0), message


def mark(sha: str | None) -> Mark:
    if sha is None:
        return Mark()
    time, message = dated_message(sha)
    return Mark(sha, time, one_line(message.partition("\n")[0]))


def merge_base(tip: str, others: Sequence[str]) -> str | None:
    if (key := (tip, *others)) in _merge_bases:
        return _merge_bases[key]
    code, output = git.Call("merge-base", *key).finish(1, 128)  # 128: one has been pruned
    if not code and _are_ids(key):
        _merge_bases[key] = output.strip()
    return None if code else output.strip()


def tree_of(revision: str) -> str:
    tree = f"{revision}^{{tree}}"  # where there is none, rev-parse says why
    return _trees.get(revision) or objects.id_of(tree) or git.run("rev-parse", tree)
