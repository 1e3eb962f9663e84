"""Whose each commit is: a task's, exempt, excused, or nobody's (`no-task`)."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import Commit, Mark, task_uid
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.text import one_line
from sdd_hooks.rules.identity import plain_key


def is_exempt_author(author: str, policy: Policy) -> bool:
    return any(fnmatchcase(author.lower(), pattern.lower()) for pattern in policy.exempt_authors)


def mark_of(commit: Commit) -> Mark:
    return Mark(commit.sha, commit.time, one_line(commit.subject))


def find_mark(mark: Mark, commits: Sequence[Commit]) -> Commit | None:
    """The marked commit or, after a rebase, the latest with its author date and subject."""
    alike = [commit for commit in commits if commit.time == mark.time]
    same = [commit for commit in alike if commit.sha == mark.sha]
    found = same or [commit for commit in alike if one_line(commit.subject) == mark.subject]
    return found[-1] if found else None


def find_since(mark: Mark, line: Sequence[Commit]) -> str | None:
    """Where the mark stands on, or just before, a line of first parents."""
    if not mark.sha or (line and line[0].before == mark.sha):
        return mark.sha
    found = find_mark(mark, line)
    return found.sha if found else None


def group_by_task(commits: Sequence[Commit]) -> tuple[dict[str, list[Commit]], list[Commit]]:
    """Each task's commits by uid, and the commits of no task. Merges are in neither."""
    stamps = [commit.stamp for commit in commits if commit.stamp.task_id]
    keys = {(stamp.task_id, stamp.plan): stamp.key for stamp in stamps if stamp.key}
    owner: dict[str, str] = {}
    honoured: set[tuple[str, Mark]] = set()
    unowned: list[Commit] = []
    for commit in commits:
        stamp = commit.stamp
        if not stamp.task_id:
            unowned += [] if commit.is_merge else [commit]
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
    """The commit and those before it, as far as they are known."""
    seen, waiting = set(), [sha]
    while waiting:
        if (each := waiting.pop()) not in seen:
            seen.add(each)
            waiting += commits[each].parents if each in commits else ()
    return seen


def first_parents(tip: str | None, commits: Mapping[str, Commit]) -> list[Commit]:
    """The branch's own line of commits that are not on trunk, oldest first."""
    line = []
    while tip and tip in commits and not commits[tip].landed:
        line.append(commits[tip])
        tip = line[-1].before
    return line[::-1]


def needs_task(
    commit: Commit,
    paths: Collection[str],
    policy: Policy,
    is_free: Callable[[str], bool],
) -> bool:
    """`is_free` tells the paths that anyone may commit."""
    declared = commit.stamp.no_task and "no-task" not in policy.deny
    return not (declared or is_exempt_author(commit.author, policy) or all(map(is_free, paths)))


def check_unowned(strays: Iterable[Commit], policy: Policy, started: str = "") -> list[Refusal]:
    """`started` is the command with which the started task would adopt them."""
    refusals = []
    for commit in strays:
        name = f"commit {commit.sha[:7]} ({one_line(commit.subject)})"
        steps = (
            *filter(None, [started]),
            *excuse_step(commit, policy),
            f"sdd-hooks start <task> --base {commit.before[:12]}",
        )
        if commit.stamp.no_task:
            cause = f"{name} says Sdd-No-Task, which the policy denies"
            refusals.append(Refusal("no-task", cause, steps, commit.sha))
        elif commit.is_empty:
            cause = f"{name} is damaged: {'; '.join(commit.stamp.damage)}"
            refusals.append(Refusal("bad-trailer", cause, steps, commit.sha))
        else:
            cause = f"{name} belongs to no task: it was made without the hooks"
            refusals.append(Refusal("no-task", cause, steps, commit.sha))
    return refusals


def excuse_step(commit: Commit, policy: Policy) -> tuple[str, ...]:
    allowed = "excuse" not in policy.deny or commit.is_empty
    return (f'sdd-hooks resolve --commit {commit.sha[:12]} --reason "<why>"',) * allowed
