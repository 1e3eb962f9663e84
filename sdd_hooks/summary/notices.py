"""Each departure from the default path, in words for reviewers and for whoever merges."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sdd_hooks.git import diffs
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.file_kinds import is_configuration, is_source
from sdd_hooks.model.history import Commit, RemovedTask
from sdd_hooks.model.policy import POLICY_FILE, Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import UNVERIFIED
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import cut, listed, one_line, shown
from sdd_hooks.rules.facts import Unowned
from sdd_hooks.rules.ownership import exemption, is_declared
from sdd_hooks.signals.signal import Signal
from sdd_hooks.state import ranges
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.history import plan_revisions, signals
from sdd_hooks.state.history.tasks import TaskHistory

_MOST_QUOTED = 100  # characters
# In the order in which a summary shows them. It leaves out those that are routine.
KINDS = ("tests", "signal", "plan", "policy", "scope", "skip", "ruling", "commit", UNVERIFIED)


class Notice(NamedTuple):
    kind: str
    text: str
    about: str = ""  # a task's id, or a commit
    signal: Signal | None = None

    def __str__(self) -> str:
        return f"{self.about}: {self.text}" if self.about else self.text

    def document(self, about: Sequence[str]) -> dict[str, Any]:
        signal = self.signal and self.signal._asdict()
        return {"kind": self.kind, "about": [*about], "text": self.text, "signal": signal}


def of_plan(removed: Iterable[RemovedTask]) -> list[str]:
    return [
        f"{name} ({one_line(title)}) was taken out of the plan, undone" for name, title in removed
    ]


def of_task(task: Task, evidence: Evidence) -> list[Notice]:
    said = [
        *(("scope", text) for text in _of_scope(task)),
        *(("tests", text) for text in _of_evidence(evidence)),
        *_of_decisions(task),
    ]
    return [Notice(kind, text, task.task_id) for kind, text in distinct(said)]


def _of_scope(task: Task) -> Iterator[str]:
    widened = [each for each in task.additions if not each.is_stated]
    for path in distinct(each.path for each in widened):
        reasons = "; ".join(each.reason for each in widened if each.path == path)
        yield f"scope widened to {shown(path)}: {reasons}"
    if stated := [shown(each.path) for each in task.additions if each.is_stated]:
        yield f"names no file, and stated its own scope: {', '.join(stated)}"
    if task.is_ad_hoc and (wide := _patterns_that_are_no_files(task)):
        yield f"is in no plan, and chose its own scope: {listed(wide)}"
    if task.commits and not (task.diff.edits or task.is_final_fixes or task.is_skipped):
        yield "changes no file"
    if apart := task.diff.bookkeeping:
        yield f"changes bookkeeping, which no review covers: {listed(e.path for e in apart)}"


def _of_decisions(task: Task) -> Iterator[tuple[str, str]]:
    for commit in task.commits:
        if commit.stamp.wip:
            yield "commit", f"{commit.name} went in as work in progress: {commit.stamp.wip}"
        if commit.stamp.skip:
            yield "skip", f"skipped{_by(*commit.stamp.by[:1])}: {commit.stamp.skip}"
    for asked in (each for each in task.questions if each.by_agent):
        exchange = f"Q: {asked.text} A: {asked.answer}"
        yield "ruling", f"an agent answered, which overrides nothing: {exchange}"
    for reason, by in task.rulings:
        yield "ruling", f"ruling{_by(by)}: {reason}"
    for mark in task.adoptions:
        yield "commit", f"adopted commit {mark.sha[:7]} ({mark.subject}), made without the hooks"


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


def of_commits(unowned: Iterable[Unowned], policy: Policy) -> Iterator[Notice]:
    """Yield each commit that needed no task, and each excuse."""
    for each in unowned:
        stamp = each.commit.stamp
        if each.paths and not each.is_excused and (why := exemption(each, policy)):
            is_paperwork = {*each.paths} <= {*each.plans, *each.notes, *each.bookkeeping}
            text = f"{each.commit.name} {why}. It changes {listed(each.paths)}"
            yield Notice("routine" if is_paperwork else "commit", text)
        for line in _of_declared(each) if is_declared(each, policy) else ():
            yield Notice("commit", f"commit {each.commit.sha[:7]} {line}")
        for sha, _, reason in stamp.excused:
            yield Notice("commit", f"commit {sha[:7]} was excused{_by(*stamp.by[:1])}: {reason}")


def _of_declared(unowned: Unowned) -> Iterator[str]:
    evidence = unowned.commit.stamp.evidence
    if claims := [f"{claim.path} ({claim.task_id} of {claim.plan})" for claim in unowned.claims]:
        yield f"changes what a task declares: {listed(claims)}"
    if not (evidence.outcomes or evidence.no_tests) and any(map(is_source, unowned.paths)):
        yield "has no test run on record"
    yield from _of_evidence(evidence)


def _by(name: str = "") -> str:
    return f" by {name}" if name else ""


def of_range(found: RangeFacts) -> Iterator[Notice]:
    """Yield every exception, and whatever else went in without a review."""
    span, history, facts = found.range, found.history, found.facts
    for caveat in ranges.caveats(history.repo, span.onto, facts.policy) if span.onto else ():
        yield Notice("commit", caveat)
    tasks = [(work.task, work.tested.evidence) for work in facts.work]
    yield from signals_in(history, tasks, [each.commit for each in facts.unowned])
    yield from of_commits(facts.unowned, facts.policy)
    for merge, paths in history.early_edited_merges:
        why = "needs no review, since no plan was under way. It differs from git's own merge in"
        yield Notice("commit", f"{merge.name} {why} {listed(paths)}")
    if facts.final and not facts.final.due:  # until then, the merge is what waits
        for merge, paths in history.edited_merges:
            why = "which only the final review has seen"
            yield Notice("commit", f"{merge.name} has edits by hand, {why}: {listed(paths)}")
    for path in filter(is_configuration, diffs.between_commits(found.base, span.tip)):
        what = "policy" if path == POLICY_FILE else "hooks"
        yield Notice("policy", f"this work changes the {what}: {path}")
    edits = plan_revisions.edits(history, found.base, span.tip)
    yield from (Notice("plan", text) for text in (*of_plan(facts.removed), *of_plan_edits(edits)))
    for task in (*(each.task for each in facts.tasks), *history.fixes_here):
        yield from of_task(task, task.evidence)
    for task in history.tasks_here:
        if not task.is_open:
            why = "its code has already landed, or was dropped"
            yield Notice("commit", f"{task.task_id} has only its reviews here: {why}")
    if not history.open:
        yield Notice("routine", f"the range {span} has no commits")


def signals_in(
    history: TaskHistory, tasks: Sequence[tuple[Task, Evidence]], unowned: Sequence[Commit]
) -> Iterator[Notice]:
    names = [*(task.task_id for task, _ in tasks), *(f"commit {c.sha[:7]}" for c in unowned)]
    found = [*signals.of_tasks(history, tasks), *signals.of_commits(history, unowned)]
    for name, some in zip(names, found, strict=True):
        yield from (Notice("signal", str(each), name, each) for each in some)


def of_plan_edits(edits: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for path, lines in edits.items():
        changed = [
            one_line(line)[:_MOST_QUOTED] for line in lines if line[1:].strip() and line[0] in "+-"
        ]
        yield f"the plan {shown(path)} was changed: {' | '.join(cut(changed, 4))}"
