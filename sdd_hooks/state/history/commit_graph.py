"""Finding commits in a history, and grouping them by task."""

from collections.abc import Mapping, Sequence

from sdd_hooks.model.history import Commit, Mark, task_uid
from sdd_hooks.plans.identity import plain_key


def find_mark(mark: Mark, commits: Sequence[Commit]) -> Commit | None:
    """Return the marked commit or, after a rebase, the latest with its author date and subject."""
    alike = [commit for commit in commits if commit.time == mark.time]
    same = [commit for commit in alike if commit.sha == mark.sha]
    found = same or [commit for commit in alike if commit.subject == mark.subject]
    return found[-1] if found else None


def find_since(mark: Mark, line: Sequence[Commit]) -> str | None:
    """Return where the mark stands on, or just before, a line of first parents."""
    if not mark.sha or (line and line[0].before == mark.sha):
        return mark.sha
    found = find_mark(mark, line)
    return found.sha if found else None


def group_by_task(commits: Sequence[Commit]) -> tuple[dict[str, list[Commit]], list[Commit]]:
    """Return each task's commits by uid, and the commits of no task. Merges are in neither."""
    stamps = [commit.stamp for commit in commits if commit.stamp.task_id]
    keys = {(stamp.task_id, stamp.plan): stamp.key for stamp in stamps if stamp.key}
    owner: dict[str, str] = {}
    honoured: set[tuple[str, Mark]] = set()
    unowned: list[Commit] = []
    for commit in commits:
        stamp = commit.stamp
        if not stamp.task_id:
            if not commit.is_merge:
                unowned.append(commit)
            continue
        key = stamp.key or keys.get((stamp.task_id, stamp.plan)) or plain_key(stamp.plan)
        uid = task_uid(stamp.task_id, key)
        owner[commit.sha] = uid
        # Every stamp repeats the task's adoptions, so that an amend cannot drop them.
        for mark in stamp.adopts:
            if (uid, mark) not in honoured and (adopted := find_mark(mark, unowned)):
                honoured.add((uid, mark))
                unowned.remove(adopted)
                owner[adopted.sha] = uid
    tasks: dict[str, list[Commit]] = {}
    for commit in commits:
        if commit.sha in owner:
            tasks.setdefault(owner[commit.sha], []).append(commit)
    return tasks, unowned


def ancestors(sha: str, commits: Mapping[str, Commit]) -> set[str]:
    """Return the commit and those before it, as far as they are known."""
    seen, waiting = set(), [sha]
    while waiting:
        if (each := waiting.pop()) not in seen:
            seen.add(each)
            waiting += commits[each].parents if each in commits else ()
    return seen


def first_parents(tip: str | None, commits: Mapping[str, Commit]) -> list[Commit]:
    """Return the branch's own line of commits that are not on trunk, oldest first."""
    line = []
    while tip and tip in commits and not commits[tip].landed:
        line.append(commits[tip])
        tip = line[-1].before
    return line[::-1]
