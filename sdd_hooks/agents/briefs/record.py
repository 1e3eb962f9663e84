"""What history says about the work, as lines of plain text."""

import re
from collections.abc import Iterator, Sequence

from sdd_hooks.agents.briefs.subject import Subject
from sdd_hooks.git import merges
from sdd_hooks.model.evidence import Outcome
from sdd_hooks.model.history import Commit
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import cut, listed, one_line, shown
from sdd_hooks.next import plan_warnings
from sdd_hooks.rules.ownership import exemption
from sdd_hooks.state.history.signals import of_tasks
from sdd_hooks.summary import notices

_MOST_FILES = 12
_NEIGHBOURS = 20
_TICK = re.compile(r"\[[xX]\]")
_OUR_TRAILER = re.compile(r"(?im)^Sdd-[\w-]+:.*\n?")


def outline(subject: Subject) -> Iterator[str]:
    """Yield the tasks around this one, with what those that have commits delivered."""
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
            subjects = [commit.subject for commit in entry.task.work]
            yield f"    changed: {listed(entry.task.diff.paths, _MOST_FILES)}"
            yield f"    commits: {'; '.join(subjects[:_MOST_FILES])}"
    if later := len(entries[last:]):
        yield f"({later} later tasks)"


def messages(commits: Sequence[Commit]) -> Iterator[str]:
    for commit in commits:
        if not commit.is_record:
            owner = f" ({commit.stamp.task_id})" if commit.stamp.task_id else ""
            message = _OUR_TRAILER.sub("", commit.message).strip()
            lines = (line and f"    {line}" for line in message.splitlines())
            yield "\n".join([f"commit {commit.sha[:12]}{owner}", *lines])


def files(subject: Subject) -> Iterator[str]:
    is_new = {edit.path: not edit.change.old for edit in reversed(subject.diff.edits)}
    is_gone = {edit.path: not edit.change.new for edit in subject.diff.edits}
    for path in subject.diff.paths:
        what = "deleted" if is_gone[path] else "added" if is_new[path] else "changed"
        yield f"{what} {shown(path)}"


def runs(subject: Subject) -> list[str]:
    evidence, trial = subject.evidence, subject.evidence.trial
    return [
        *(_outcome(each) for each in evidence.outcomes),
        *(f"without the task's code, {_outcome(each)}" for each in evidence.red),
        *([f"that failure was: {trial.text}"] if trial and not trial.passed else ()),
    ] or ["No run is recorded for this content."]


def signals(subject: Subject) -> Iterator[str]:
    tasks = [(t, subject.evidence if t is subject.task else t.evidence) for t in subject.tasks]
    for task, found in zip(subject.tasks, of_tasks(subject.branch.history, tasks), strict=True):
        yield from (f"{whose(subject, task)}{each}" for each in found)


def _outcome(outcome: Outcome) -> str:
    return f"{'succeeded' if outcome.passed else 'failed'}{outcome.counts_shown}: {outcome.command}"


def departures(subject: Subject) -> tuple[str, ...]:
    """Return every exception, those that no stamp has yet included."""
    branch, lines = subject.branch, list[str]()
    for task in subject.tasks:
        evidence = subject.evidence if task is subject.task else task.evidence
        lines += (whose(subject, task) + each for each in notices.of_task(task, evidence))
    lines += notices.of_plan(subject.task_list.removed)
    lines += plan_warnings.left_undone(subject.task_list)
    since = {commit.sha for commit in subject.since_base}
    unowned = [each for each in branch.unowned if each.commit.sha in since]
    lines += notices.of_commits(unowned, branch.policy)
    lines += (
        f"{each.commit.name} was made without the hooks"
        for each in unowned
        if each.commit in subject.commits and not exemption(each, branch.policy)
    )
    for merge in subject.commits:
        if merge.is_merge and (paths := merges.hand_edits(branch.repo, merge)):
            lines.append(f"{merge.name} was resolved by hand in {listed(paths)}")
    lines += (f"{path} is changed, and it configures the checks" for path in subject.changes_checks)
    if subject.is_final and subject.plan:
        boxes = (
            f"line {box.line} of the plan is an open box in no task: {one_line(box.text)}"
            for box in subject.plan.loose_boxes
        )
        lines += cut(boxes)
    return distinct(lines)


def revision(subject: Subject) -> list[str]:
    """Return how the task's text differs from what it was at the base, ticked boxes aside."""
    if not subject.planned or (before := subject.text_at_base) is None:
        return []
    old, new = (_TICK.sub("[ ]", text).splitlines() for text in (before, subject.planned.text))
    if old == new:
        return []
    from difflib import unified_diff

    return list(unified_diff(old, new, n=1, lineterm=""))[2:]


def whose(subject: Subject, task: Task) -> str:
    return f"{task.task_id}: " if subject.is_final else ""
