"""What history says about the work, as lines of plain text."""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from textwrap import indent

from sdd_hooks.agents.briefs.subject import Subject
from sdd_hooks.model.evidence import Outcome
from sdd_hooks.model.history import Commit
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import listed, one_line, shown
from sdd_hooks.rules import exceptions
from sdd_hooks.store import merges

_MOST_FILES = 12
_NEIGHBOURS = 20
_TICK = re.compile(r"\[[xX]\]")
_OUR_TRAILER = re.compile(r"(?im)^Sdd-[\w-]+:.*\n?")


def outline(subject: Subject) -> Iterator[str]:
    """The tasks around this one, with what those that have commits delivered."""
    entries = subject.task_list.shown
    ids = [entry.task_id for entry in entries]
    here = ids.index(subject.task.task_id) if subject.task.task_id in ids else len(ids)
    first, last = (0, len(ids)) if subject.is_final else (here - _NEIGHBOURS, here + _NEIGHBOURS)
    if first > 0:
        yield f"({first} earlier tasks)"
    for position, entry in enumerate(entries[max(first, 0) : last], max(first, 0)):
        state = "THIS TASK" if position == here else entry.status
        yield f"{entry.task_id} ({state}): {one_line(entry.title)}"
        if position != here and entry.task and entry.task.diff.paths:
            subjects = [one_line(commit.subject) for commit in entry.task.work]
            yield f"    changed: {_some(entry.task.diff.paths)}"
            yield f"    commits: {'; '.join(subjects[:_MOST_FILES])}"
    if later := len(entries[last:]):
        yield f"({later} later tasks)"


def _some(paths: Sequence[str]) -> str:
    more = len(paths[_MOST_FILES:])
    return listed(paths[:_MOST_FILES]) + f" and {more} more" * bool(more)


def messages(commits: Sequence[Commit]) -> Iterator[str]:
    for commit in commits:
        if not commit.is_record:
            owner = f" ({commit.stamp.task_id})" if commit.stamp.task_id else ""
            message = _OUR_TRAILER.sub("", commit.message).strip()
            yield f"commit {commit.sha[:12]}{owner}\n{indent(message, '    ')}"


def files(subject: Subject) -> Iterator[str]:
    is_new = {edit.path: not edit.change.old for edit in reversed(subject.diff.edits)}
    is_gone = {edit.path: not edit.change.new for edit in subject.diff.edits}
    for path in subject.diff.paths:
        what = "deleted" if is_gone[path] else "added" if is_new[path] else "changed"
        yield f"{what} {shown(path)}"


def runs(subject: Subject) -> list[str]:
    evidence = subject.evidence
    return [
        *(_outcome(each) for each in evidence.outcomes),
        *(f"before the code was written, {_outcome(each)}" for each in evidence.red),
    ] or ["No run is recorded for this content."]


def _outcome(outcome: Outcome) -> str:
    counts = " ({} passed, {} failed, {} skipped)".format(*outcome.counts) if outcome.counts else ""
    return f"{'succeeded' if outcome.passed else 'failed'}{counts}: {outcome.command}"


def departures(subject: Subject) -> tuple[str, ...]:
    """Every exception, those that no stamp has yet included."""
    branch, lines = subject.branch, list[str]()
    for task in subject.tasks:
        evidence = subject.evidence if task is subject.task else task.evidence
        lines += (whose(subject, task) + e for e in exceptions.task_exceptions(task, evidence))
    lines += exceptions.branch_exceptions(subject.since_base)
    unstamped = branch.strays() if subject.is_final else branch.adoptable
    lines += (
        f"commit {commit.sha[:7]} ({one_line(commit.subject)}) was made without the hooks"
        for commit in unstamped
        if commit in subject.commits
    )
    for merge in subject.commits:
        if merge.is_merge and (paths := merges.hand_edits(merge)):
            name = f"merge {merge.sha[:7]} ({one_line(merge.subject)})"
            lines.append(f"{name} was resolved by hand in {listed(paths)}")
    lines += (f"{path} is changed, and it configures the checks" for path in subject.changes_checks)
    return distinct(lines)


def revision(subject: Subject) -> list[str]:
    """How the task's text differs from what it was at the base, ticked boxes aside."""
    if not subject.planned or (before := subject.text_at_base) is None:
        return []
    old, new = (_TICK.sub("[ ]", text).splitlines() for text in (before, subject.planned.text))
    return list(unified_diff(old, new, n=1, lineterm=""))[2:]


def whose(subject: Subject, task: Task) -> str:
    return f"{task.task_id}: " if subject.is_final else ""
