"""Each departure from the default path, in words for reviewers and for whoever merges."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from sdd_hooks.git import diffs
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.file_kinds import CONFIGURATION_PLACES, is_source
from sdd_hooks.model.history import Commit, RemovedTask
from sdd_hooks.model.policy import POLICY_FILE, Policy
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import cut, listed, one_line, shown
from sdd_hooks.rules.facts import Unowned
from sdd_hooks.rules.ownership import exemption, is_declared
from sdd_hooks.state import ranges
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.history import plan_revisions, signals
from sdd_hooks.state.history.tasks import TaskHistory

_MOST_QUOTED = 100  # characters


def of_plan(removed: Iterable[RemovedTask]) -> list[str]:
    return [
        f"{name} ({one_line(title)}) was taken out of the plan, undone" for name, title in removed
    ]


def of_task(task: Task, evidence: Evidence) -> list[str]:
    widened = (each for each in task.additions if not each.is_stated)
    lines = [f"scope widened to {shown(path)}: {reason}" for path, reason in widened]
    if stated := [shown(each.path) for each in task.additions if each.is_stated]:
        lines.append(f"names no file, and stated its own scope: {', '.join(stated)}")
    if task.is_ad_hoc and (wide := _patterns_that_are_no_files(task)):
        lines.append(f"is in no plan, and chose its own scope: {listed(wide)}")
    if task.commits and not (task.diff.edits or task.is_final_fixes or task.is_skipped):
        lines.append("changes no file")
    lines += _of_evidence(evidence)
    if apart := task.diff.bookkeeping:
        lines.append(
            f"changes bookkeeping, which no review covers: {listed(e.path for e in apart)}"
        )
    for commit in task.commits:
        if commit.stamp.wip:
            lines.append(f"{commit.name} went in as work in progress: {commit.stamp.wip}")
        if commit.stamp.skip:
            lines.append(f"skipped{_by(*commit.stamp.by[:1])}: {commit.stamp.skip}")
    lines += (
        f"an agent answered, which overrides nothing: Q: {each.text} A: {each.answer}"
        for each in task.questions
        if each.by_agent
    )
    lines += (f"ruling{_by(by)}: {reason}" for reason, by in task.rulings)
    lines += (
        f"adopted commit {mark.sha[:7]} ({mark.subject}), made without the hooks"
        for mark in task.adoptions
    )
    return list(distinct(lines))


def _of_evidence(evidence: Evidence) -> Iterator[str]:
    if evidence.no_tests:
        yield f"declared to need no tests: {evidence.no_tests}"
    if evidence.excuse:
        yield f"failing runs excused: {evidence.excuse}"
    if evidence.instead_of:
        others = ", ".join(f"`{each.command}`" for each in evidence.outcomes if each.is_test)
        yield f"was tested with {others}, and not with the project's `{evidence.instead_of}`"
    yield from evidence.notices
    if evidence.left_out:
        yield f"was tested beside what is not committed: {evidence.left_out}"


def _patterns_that_are_no_files(task: Task) -> list[str]:
    files = set(task.diff.paths)
    return [pattern for pattern in task.stamped_patterns if pattern not in files] if files else []


def of_commits(unowned: Iterable[Unowned], policy: Policy) -> list[str]:
    """Return a line for each commit that needed no task, and for each excuse."""
    lines = []
    for each in unowned:
        stamp = each.commit.stamp
        if each.paths and not each.is_excused and (why := exemption(each, policy)):
            lines.append(f"{each.commit.name} {why}. It changes {listed(each.paths)}")
        if is_declared(each, policy):
            lines += (f"commit {each.commit.sha[:7]} {line}" for line in _of_declared(each))
        lines += (
            f"commit {sha[:7]} was excused{_by(*stamp.by[:1])}: {reason}"
            for sha, _, reason in stamp.excused
        )
    return lines


def _of_declared(unowned: Unowned) -> Iterator[str]:
    evidence = unowned.commit.stamp.evidence
    if claims := [f"{claim.path} ({claim.task_id} of {claim.plan})" for claim in unowned.claims]:
        yield f"changes what a task declares: {listed(claims)}"
    if not (evidence.outcomes or evidence.no_tests) and any(map(is_source, unowned.paths)):
        yield "has no test run on record"
    yield from _of_evidence(evidence)


def _by(name: str = "") -> str:
    return f" by {name}" if name else ""


def of_range(found: RangeFacts) -> Iterator[str]:
    """Yield every exception, and whatever else went in without a review."""
    span, history, facts = found.range, found.history, found.facts
    if span.onto:
        yield from ranges.caveats(history.repo, span.onto, facts.policy)
    tasks = [(work.task, work.tested.evidence) for work in facts.work]
    for (task, _), some in zip(tasks, signals.of_tasks(history, tasks), strict=True):
        yield from (f"{task.task_id}: {each}" for each in some)
    yield from signals_in(history, [each.commit for each in facts.unowned])
    yield from of_commits(facts.unowned, facts.policy)
    for merge, paths in history.early_edited_merges:
        why = "needs no review, since no plan was under way"
        yield f"{merge.name} {why}. It differs from git's own merge in {listed(paths)}"
    for path in diffs.changed_among(found.base, span.tip, CONFIGURATION_PLACES):
        yield f"the range changes the {'policy' if path == POLICY_FILE else 'hooks'}: {path}"
    yield from of_plan(facts.removed)
    yield from of_plan_edits(plan_revisions.edits(history, found.base, span.tip))
    for task in (*(each.task for each in facts.tasks), *history.fixes_here):
        yield from (f"{task.task_id}: {line}" for line in of_task(task, task.evidence))
    for task in history.tasks_here:
        if not task.is_open:
            why = "its code has already landed, or was dropped"
            yield f"{task.task_id} has only records here: {why}"
    if not history.open:
        yield f"the range {span} has no commits"


def signals_in(history: TaskHistory, unowned: Sequence[Commit]) -> Iterator[str]:
    for commit, found in zip(unowned, signals.of_commits(history, unowned), strict=True):
        yield from (f"commit {commit.sha[:7]}: {each}" for each in found)


def of_plan_edits(edits: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for path, lines in edits.items():
        changed = [
            one_line(line)[:_MOST_QUOTED] for line in lines if line[1:].strip() and line[0] in "+-"
        ]
        yield f"the plan {shown(path)} was changed: {' | '.join(cut(changed, 4))}"
