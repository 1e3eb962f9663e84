"""From what the judge objects to, to refusals that each say what to do."""

from collections.abc import Iterable

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, Violation, refuse_if_any
from sdd_hooks.model.history import name_for_skipping
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.task import Task
from sdd_hooks.next import commit_ways, task_due, task_ways, test_ways
from sdd_hooks.next.task_ways import View
from sdd_hooks.rules.facts import EditedMerge, Facts
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.rules.scope import denied
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList


def require(facts: Facts, gate: Gate, view: View) -> None:
    refuse_if_any(refusals(facts, gate, view))


def refusals(facts: Facts, gate: Gate, view: View) -> list[Refusal]:
    return with_ways_out(judge(facts, gate), facts, view)


def with_ways_out(violations: Iterable[Violation], facts: Facts, view: View) -> list[Refusal]:
    return [_refusal(each, facts, view).as_offered(facts.policy) for each in violations]


def require_allowed(policy: Policy, exception: str, what: str, instead: Step) -> None:
    refuse_if_any(each.with_ways(instead) for each in denied(policy, exception, what))


def _refusal(violation: Violation, facts: Facts, view: View) -> Refusal:
    match violation.rule, violation.about, view:
        case "review-missing" | "review-stale" | "task-open", Reviews() as reviews, Branch():
            return violation.with_ways(*_ways_to_finish(violation, reviews, facts, view))
        case "task-open", Task() as task, Branch():  # which is to be skipped
            commits = (each.sha[:12] for each in reversed(task.work) if not each.is_empty)
            undo = shell("git", "revert", "--no-edit", *commits, gloss="undo the task's commits")
            revert = steps.start(task.task_id).then(undo)
            return violation.with_ways(revert, task_due.of_task(view, view.reviews(task)).step)
        case _, EditedMerge(), _:
            run = test_ways.step_by_history(facts.policy, [work.task for work in facts.work])
            excuse = steps.excuse_commits([merge.commit for merge in facts.merges])
            review = run.then(steps.review(FINAL))
            return violation.with_ways(review, excuse._replace(exception="excuse"))
        case _, None, _:
            return _about_the_branch(violation, facts, view)
    return task_ways.refusal(violation, facts, view)


def _ways_to_finish(
    violation: Violation, reviews: Reviews, facts: Facts, branch: Branch
) -> list[Step | None]:
    """Return the very next command, and then the reviews that are still owed."""
    task, ways = reviews.task, list[Step | None]()
    is_idle = facts.is_resuming or not task.is_open or reviews.subject.is_branch
    if violation.rule == "task-open" and branch.is_started(task) and is_idle:
        ways.append(steps.STOP)
    if reviews.due:
        ways.append(first := task_due.of_task(branch, reviews).step)
        if not (first and first.calls("review")):
            ways += task_ways.refusal(violation, facts, branch).next
    if violation.rule == "task-open" and damage_in(task):
        ways.append(steps.resolve(task.task_id))
    return ways


def _about_the_branch(violation: Violation, facts: Facts, view: View) -> Refusal:
    match violation.rule:
        case "hook-missing":
            return violation.with_ways(steps.INSTALL)
        case "task-open":
            is_held = isinstance(view, Branch) and TaskList.of(view).has_unreviewed_fixes
            start = steps.start(facts.to_do[0]).after(steps.STOP if is_held else None)
            return violation.with_ways(start, steps.skip(*facts.to_do))
        case "denied":
            revisions = (TaskList.of(view) if isinstance(view, Branch) else view).revisions
            put_back = commit_ways.way_back(view.history, view.base, revisions) or steps.STATUS
            skip = steps.skip(*map(name_for_skipping, facts.removed))
            return violation.with_ways(put_back, skip, more=". Put that back, or say why it goes")
        case "review-missing":
            has_work = facts.has_commits or facts.tasks
            return violation.with_ways(steps.review(FINAL) if has_work else steps.LOG)
    return violation.with_ways(steps.STATUS)
