"""What history says about the work, as lines of plain text."""

import re
from collections.abc import Iterator, Sequence

from sdd_hooks.agents.briefs.material import Material
from sdd_hooks.git import merges
from sdd_hooks.model.evidence import Outcome
from sdd_hooks.model.history import Commit
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import cut, listed, one_line, shown, start_of
from sdd_hooks.next import plan_warnings
from sdd_hooks.rules.ownership import exemption
from sdd_hooks.scope.admission import PROTECTED
from sdd_hooks.state.history import plan_revisions
from sdd_hooks.store import stamps
from sdd_hooks.summary import notices

_MOST_FILES = 12
_MOST_PLAN_LINES = 150
_MOST_TEST_LINES = 6
_NEIGHBOURS = 20
_OUR_TRAILER = re.compile(r"(?im)^Sdd-[\w-]+:.*(?:\n[ \t].*)*\n?")
_MOST_CHARS = 1500  # of one lesson, lest it crowd out all that are older


def outline(material: Material) -> Iterator[str]:
    """Yield the tasks around this one, with what they delivered. A final review has all that."""
    entries = material.task_list.shown
    ids = [entry.task_id for entry in entries]
    here = ids.index(material.task.task_id) if material.task.task_id in ids else len(ids)
    first, last = (0, len(ids)) if material.is_final else (here - _NEIGHBOURS, here + _NEIGHBOURS)
    if first > 0:
        yield f"({first} earlier tasks)"
    for position, entry in enumerate(entries[max(first, 0) : last], max(first, 0)):
        state = "THIS TASK" if position == here else entry.status
        yield f"{entry.task_id} ({state}): {one_line(entry.title)}"
        if position != here and entry.task and entry.task.diff.paths and not material.is_final:
            subjects = [commit.subject for commit in entry.task.work]
            yield f"    changed: {listed(entry.task.diff.paths, _MOST_FILES)}"
            yield f"    commits: {'; '.join(subjects[:_MOST_FILES])}"
    if later := len(entries[last:]):
        yield f"({later} later tasks)"


def messages(commits: Sequence[Commit]) -> Iterator[str]:
    for commit in commits:
        if not commit.is_record:
            owner = f" ({commit.stamp.task_id})" if commit.stamp.task_id else ""
            message = stamps.without_findings(_OUR_TRAILER.sub("", commit.message))
            lines = (line and f"    {line}" for line in message.splitlines())
            yield "\n".join([f"commit {commit.sha[:12]}{owner}", *lines])


def files(material: Material) -> Iterator[str]:
    is_new = {edit.path: not edit.change.old for edit in reversed(material.diff.edits)}
    is_gone = {edit.path: not edit.change.new for edit in material.diff.edits}
    for path in material.diff.paths:
        what = "deleted" if is_gone[path] else "added" if is_new[path] else "changed"
        yield f"{what} {shown(path)}"


def runs(material: Material) -> list[str]:
    evidence, trial, left_out = material.evidence, material.evidence.trial, material.left_out
    return [
        *(_outcome(each) for each in evidence.outcomes),
        *(f"without the task's code, {_outcome(each)}" for each in evidence.red),
        *([f"that failure was: {trial.cause}"] if trial and trial.cause else ()),
        *([f"beside these uncommitted files: {listed(left_out, 5)}"] if left_out else ()),
    ] or ["No run is recorded for this content."]


def signals(material: Material) -> Iterator[str]:
    history = material.branch.history
    tasks = [(t, material.evidence if t is material.task else t.evidence) for t in material.tasks]
    unowned = [commit for commit in history.unowned if commit in material.since_base]
    for each in notices.signals_in(history, tasks, unowned):
        sides = (("was", each.signal.before), ("now", each.signal.after)) if each.signal else ()
        lines = (
            f"    {word}: {line}" for word, some in sides for line in cut(some, _MOST_TEST_LINES)
        )
        yield "\n".join([_line(material, each), *lines])


def _line(material: Material, notice: notices.Notice) -> str:
    is_own = notice.about == material.task.task_id and not material.is_final
    return notice.text if is_own else str(notice)


def _outcome(outcome: Outcome) -> str:
    return f"{'succeeded' if outcome.passed else 'failed'}{outcome.counts_shown}: {outcome.command}"


def departures(material: Material) -> tuple[str, ...]:
    """Return every exception, those that no stamp has yet included."""
    branch, lines = material.branch, list[str]()
    for task in material.tasks:
        evidence = material.evidence if task is material.task else task.evidence
        lines += (_line(material, each) for each in notices.of_task(task, evidence))
    lines += notices.of_plan(material.task_list.removed)
    lines += plan_warnings.left_undone(material.task_list)
    since = {commit.sha for commit in material.since_base}
    unowned = [each for each in branch.unowned if each.commit.sha in since]
    lines += map(str, notices.of_commits(unowned, branch.policy))
    lines += (
        f"{each.commit.name} was made without the hooks"
        for each in unowned
        if each.commit in material.commits and not exemption(each, branch.policy)
    )
    for merge in material.commits:
        if merge.is_merge and (paths := merges.hand_edits(branch.repo, merge)):
            lines.append(f"{merge.name} was resolved by hand in {listed(paths)}")
    protected = (path for path in material.diff.paths if path in PROTECTED)
    lines += (f"{path} is changed, and it configures the checks" for path in protected)
    if material.is_final and material.plan:
        boxes = (
            f"line {box.line} of the plan is an open box in no task: {one_line(box.text)}"
            for box in material.plan.loose_boxes
        )
        lines += cut(boxes)
    return distinct(lines)


def revision(material: Material) -> list[str]:
    """Return what the branch has done to its plans, committed or not."""
    branch, plan = material.branch, material.plan
    edits = plan_revisions.edits(branch.history, branch.base, branch.tip)
    if plan and (outset := material.task_list.outset):
        edits |= plan_revisions.uncommitted_edits(branch.history, branch.base, outset, plan)
    is_plain = plan and [*edits] == [plan.path]
    named = (lines if is_plain else [f"--- {path}", *lines] for path, lines in edits.items())
    return cut((line for lines in named for line in lines), _MOST_PLAN_LINES)


def whose(material: Material, task: Task) -> str:
    return f"{task.task_id}: " if material.is_final else ""


def of(task: Task) -> Iterator[str]:
    said = [
        *(f"Q: {q.text} A: {q.answer}" for q in task.questions if q.answer and not q.by_agent),
        *(f"A ruling by {by or 'a person'}: {reason}" for reason, by in task.rulings),
        *(f"Concern: {concern}" for concern in task.concerns),
    ]
    for words in map(one_line, said):
        cut = start_of(words, _MOST_CHARS)
        yield f"{task.task_id}: {cut}"


def for_brief(material: Material, more: Sequence[str]) -> tuple[str, ...]:
    """Return `more` and the other tasks' lessons, the latest first: a budget cuts the end."""
    others = (
        e.task for e in material.task_list.shown if e.task and e.task.uid != material.task.uid
    )
    return distinct([*reversed(more), *(each for task in [*others][::-1] for each in of(task))])
