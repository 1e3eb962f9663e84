"""`status`: every task, what holds them up, and the one command to run next."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sdd_hooks.git import repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import sdd
from sdd_hooks.model.text import cut, listed, one_line, shown
from sdd_hooks.next import plan_warnings
from sdd_hooks.next.printing import runnable
from sdd_hooks.next.task_due import Due
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import FINISHED
from sdd_hooks.scope.admission import scope_of
from sdd_hooks.state import ranges
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts, range_facts
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import hook_detection
from sdd_hooks.summary import findings, notices, points
from sdd_hooks.summary.document import proof_of, task_row

_MOST_LISTED = 5


def document(task_list: TaskList, due: Due) -> dict[str, Any]:
    rows = [task_row(e.task_id, e.title, e.status, e.reviews) for e in task_list.shown]
    for row in rows:
        if row["status"] == "in_progress" and not row["base_sha"]:
            row["base_sha"] = task_list.branch.repo.empty_tree
    return {
        "plan": task_list.plan and task_list.plan.path,
        "current": task_list.started and task_list.started.task.task_id,
        "next": due.step,
        "tasks": rows,
        "final_review": task_list.final_outcome,
        "final_proof": proof_of(task_list.final, FINAL),
        "counts": counts(task_list.branch),
        "notices": [*set_up_notices(task_list.branch), *_notices(task_list)],
    }


def counts(branch: Branch) -> dict[str, int]:
    """Return how much the branch's summary has for whoever merges."""
    with suppress(CannotRunError):  # as in a shallow clone, where the tasks can still be shown
        if any(commit.stamp.task_id for commit in branch.history.open):
            return points.of_range(range_facts.gather(branch.repo, branch.range)).counts
    return points.Points([], [], {}).counts


def counts_line(counted: dict[str, int]) -> str:
    """Return the counts, and how to see what they count. Nothing, if all are zero."""
    words = points.phrase(counted)
    return words and f"{words}: see `{runnable(sdd('summary'))}`"


def set_up_notices(branch: Branch) -> list[str]:
    notices = []
    if repo.has_hooks_off():
        notices.append("git runs no hooks in this shell, so its commits are checked at the review")
    elif dead := hook_detection.dead_hooks(branch.repo):
        notices.append(
            f"git does not run our hooks ({', '.join(dead)}): run `{runnable(steps.INSTALL)}`"
        )
    if branch.policy_has_changed():
        reload = runnable(steps.RELOAD)
        notices.append(f"the policy has changed since the task started: `{reload}` applies it")
    return notices + ranges.policy_caveats(branch.trunk, branch.landed, branch.policy)


def _notices(task_list: TaskList) -> Iterator[str]:
    branch = task_list.branch
    if branch.trunk.is_missing:
        yield f"the policy's trunk, {branch.trunk.name}, is no branch here"
    yield from ranges.caveats(branch.repo, branch.trunk, branch.policy)
    for entry in task_list.unfinished:
        if entry.task and entry not in task_list.shown:
            plan = entry.task.plan or "no plan"
            yield f"{entry.task_id} of {plan} is unfinished ({entry.status})"
        yield from (refusal.message for refusal in (damage_in(entry.task) if entry.task else ()))
    yield from cut(
        (each.message for each in judge(branch_facts.of_strays(branch), Gate.ADVANCE)), _MOST_LISTED
    )
    yield from (
        each.message for each in judge(branch_facts.about_last_task(task_list), Gate.ADVANCE)
    )
    yield from cut(notices.of_plan(task_list.removed), _MOST_LISTED)
    yield from elsewhere_notices(task_list)
    yield from plan_warnings.left_undone(task_list)


def elsewhere_notices(task_list: TaskList) -> list[str]:
    places = plan_warnings.places_of_this_plan(task_list) + plan_warnings.places_of_other_plans(
        task_list
    )
    return cut(plan_warnings.under_way(places), _MOST_LISTED)


def last_word(task_list: TaskList) -> str:
    """Return what to say where no command comes next."""
    if any(plan_warnings.left_undone(task_list)) or elsewhere_notices(task_list):
        return "No task is left here, but see the warnings."
    return "Nothing is left to do."


def who_must_act(task_list: TaskList) -> Iterator[str]:
    for reviews in task_list.waiting:
        name = reviews.task.task_id
        if question := reviews.open_question:
            who = (
                "the plan's owner must revise it"
                if question.revise_plan
                else "a person must answer"
            )
            yield f"{name} is blocked, and {who}: {question.text}"
        elif reviews.capped:
            yield f"{name} has failed its {reviews.capped} review too often, so a person must rule"
        elif reviews.needs_fix:
            yield f"the {reviews.due} review rejected {reviews.name}, and the implementer must fix:"
            known = findings.of_branch(task_list.branch)
            dismissed = {each.finding.id for each in known.values() if each.dismissal}
            left = [f for v in reviews.rejections for f in v.findings if f.id not in dismissed]
            yield from (f"  {str(finding)[:200]}" for finding in left[:_MOST_LISTED])
            if more := len(left[_MOST_LISTED:]):
                yield f"  and {more} more: `{runnable(steps.brief('fixer', name))}`"


def recap(task_list: TaskList, due: Due, status: dict[str, Any]) -> list[str]:
    """Return a few lines for a controller that has lost its context. `next` is left to print."""
    branch = task_list.branch
    done = sum(row["status"] in FINISHED for row in status["tasks"])
    plan = shown(status["plan"] or "no plan")
    lines = [f"{plan}: {done} of {len(status['tasks'])} tasks done, on {branch.name}"]
    for reviews in task_list.waiting[:1]:
        task = reviews.task
        title = one_line(task.title)[:80]
        span = "..".join(sha[:7] for sha in (task.base_sha, task.head_sha) if sha)
        lines.append(f"{task.task_id} ({title}): {reviews.status} {span}".rstrip())
        if branch.is_started(task):
            lines.append(f"scope: {listed(scope_of(task, branch.policy).patterns, _MOST_LISTED)}")
        if due.role:
            lines.append(f"brief: {runnable(steps.brief(due.role, task.task_id))}")
    return [*lines, *who_must_act(task_list), *(f"warning: {each}" for each in status["notices"])]
