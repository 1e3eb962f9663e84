"""Reading commits: all that are not on trunk, and a bounded look back along trunk."""

import re
from collections.abc import Sequence

from sdd_hooks.git.commits import last_message_with, merge_base, messages_elsewhere, walk
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.store import reports, stamps

LOOK_BACK = 1000
_UNSTAMPED = Stamp()
_TASK = re.compile(r"\nSdd-Task: (\S+)")
_FIXED = re.compile(r"\^?[0-9a-f]{40,}|--max-count=\d+")  # no ref, which could move
_WALKS_KEPT = 6

_Walk = tuple[list[Commit], list[str]]  # the commits, and the parents at which it stopped
_walks: dict[tuple[object, ...], _Walk] = {}


def read_history(
    repo: Repo, tip: str | None, trunks: Sequence[str], floor: str = ""
) -> list[Commit]:
    """Return the commits up to `tip`, parents first. `floor` and its ancestors are left out."""
    if tip is None:
        return []
    if not (trunks or floor):
        return _parents_first(_look_back(repo, [tip], [], landed=False))
    below = [f"^{floor}"] if floor else []
    found, edges = _stamped(repo, [tip, *below, *(f"^{trunk}" for trunk in trunks)], landed=False)
    if trunks and (tips := [edge for edge in (edges if found else [tip]) if edge != floor]):
        found = found + _look_back(repo, [*tips, *below], found, landed=True)
    return _parents_first(found)


def fork_point(repo: Repo, tip: str, trunks: Sequence[str]) -> str | None:
    """Return the merge base. The walk that `read_history` makes has mostly come to it."""
    found, edges = _stamped(repo, [tip, *(f"^{trunk}" for trunk in trunks)], landed=False)
    return edges[0] if found and len(edges) == 1 else merge_base(tip, trunks)


def read_commit(repo: Repo, sha: str) -> Commit:
    return _stamped(repo, ["--max-count=1", sha], landed=True)[0][0]


def _look_back(repo: Repo, revisions: list[str], later: list[Commit], landed: bool) -> list[Commit]:
    """Read on for as long as the commits still belong to the plan that was last worked on."""
    limit = LOOK_BACK
    while True:
        found, edges = _stamped(repo, [f"--max-count={limit}", *revisions], landed)
        if len(found) < limit or not edges:
            return found
        plan = next((each.stamp.plan for each in (*later, *found) if each.stamp.plan), None)
        near, far = found[: -LOOK_BACK // 2], found[-LOOK_BACK // 2 :]
        if all(commit.stamp.plan != plan for commit in far):
            # Tasks at the edge are cut in two. Like landed ones, they must block nothing.
            return near + (far if landed else [each._replace(landed=True) for each in far])
        limit *= 4


def _read_stamp(commit: Commit, landed: bool) -> Stamp:
    # A merge is never a task's, whatever its message says.
    if commit.is_merge or "\nsdd-" not in commit.message.lower():
        return _UNSTAMPED
    if not landed and (version := stamps.newer_version(commit.message)):
        raise CannotRunError(
            f"commit {commit.sha[:7]} was stamped by a newer sdd-hooks (v{version}): upgrade"
        )
    if len(set(_TASK.findall(commit.message))) > 1:
        return _UNSTAMPED  # a squash, which ends with the last of the messages that it quotes
    stamp = stamps.read(commit.message)
    if not (stamp.base or stamp.fingerprint or stamp.decides):
        return stamp._replace(task_id="")  # typed, and never seen by the hook
    if landed or stamp.damage or not (faults := reports.faults_on_record(stamp)):
        return stamp
    return stamp._replace(damage=tuple(faults))


def stamped_base(tip: str, trunks: Sequence[str]) -> str:
    """Return what the branch's own commits last said that it is based on."""
    return stamps.read(last_message_with("^Sdd-Onto: ", tip, trunks)).onto


def stamped_elsewhere(plan: str, here: Sequence[str]) -> list[tuple[str, Stamp]]:
    """Return this plan's stamps, or any plan's, that `here` lacks, each with a ref that has it."""
    messages = messages_elsewhere(f"Sdd-Plan: {plan}", here)
    found = ((ref, stamps.read(message)) for ref, message in messages)
    return [(ref, stamp) for ref, stamp in found if stamp.task_id and plan in ("", stamp.plan)]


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


def _stamped(repo: Repo, revisions: list[str], landed: bool) -> _Walk:
    """Walk history, unless this command has just done so. The lists are shared: change neither."""
    if known := _walks.get(key := (repo.common_dir, repo.shallow, landed, *revisions)):
        return known
    found, edges = walk(repo, revisions)
    found = [Commit(*each[:7], _read_stamp(each, landed), landed) for each in found]
    if all(map(_FIXED.fullmatch, revisions)):
        _walks[key] = found, edges
        if len(_walks) > _WALKS_KEPT:
            del _walks[next(iter(_walks))]
    return found, edges
