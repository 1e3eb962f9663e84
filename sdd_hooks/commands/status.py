"""The state of the work in a few lines, for a controller that has lost its context."""

from typing import Any

from sdd_hooks.model.history import FINAL
from sdd_hooks.model.text import listed, one_line, shown
from sdd_hooks.rules import scope_check, status
from sdd_hooks.rules.reviews import ReviewState, fix_step
from sdd_hooks.state.program import runnable
from sdd_hooks.state.task_list import TaskList

_MOST_LISTED = 5


def _waiting(task_list: TaskList) -> list[ReviewState]:
    entries = [*task_list.unfinished, *filter(None, [task_list.final])]
    if task_list.branch.started:
        return [
            task_list.in_hand(),
            *(
                e.standing
                for e in entries
                if e.task and e.standing and not task_list.branch.is_started(e.task)
            ),
        ]
    return [entry.standing for entry in entries if entry.standing]


def who_must_act(task_list: TaskList) -> list[str]:
    lines = []
    for standing in _waiting(task_list):
        name = standing.task.task_id
        rejected = "the branch" if name == FINAL else name
        if question := status.open_question(standing.task):
            who = (
                "the plan's owner must revise it"
                if question.revise_plan
                else "a person must answer"
            )
            lines.append(f"{name} is blocked, and {who}: {question.text}")
        elif standing.capped:
            lines.append(
                f"{name} is blocked at the {standing.capped} review's cap, and a person must rule"
            )
        elif standing.due and standing.is_unfixed(standing.due):
            lines.append(
                f"the {standing.due} review rejected {rejected}, and the implementer must fix:"
            )
            findings = [each for verdict in standing.rejections for each in verdict.findings]
            lines += (f"  {str(finding)[:200]}" for finding in findings[:_MOST_LISTED])
            if more := len(findings[_MOST_LISTED:]):
                lines.append(f"  and {more} more: `{runnable(fix_step(name))}`")
    return lines


def recap(task_list: TaskList, document: dict[str, Any]) -> list[str]:
    """`document` is the status, whose `next` is left for the caller to print."""
    done = sum(row["status"] in status.FINISHED for row in document["tasks"])
    plan = shown(document["plan"] or "no plan")
    lines = [f"{plan}: {done} of {len(document['tasks'])} tasks done, on {task_list.branch.name}"]
    for standing in _waiting(task_list)[:1]:
        task = standing.task
        title = one_line(task.title)[:80]
        span = "..".join(sha[:7] for sha in (task.base_sha, task.head_sha) if sha)
        lines.append(f"{task.task_id} ({title}): {status.status_of(standing)} {span}".rstrip())
        if task_list.branch.is_started(task):
            patterns = scope_check.scope_of(task, task_list.branch.policy).patterns
            lines.append(
                f"scope: {listed(patterns[:_MOST_LISTED])}{', ...' * bool(patterns[_MOST_LISTED:])}"
            )
        if standing.due:
            role = "fixer" if standing.is_unfixed(standing.due) else standing.due
            role = role if task.commits else "implementer"
            lines.append(f"brief: {runnable(f'sdd-hooks brief {role} {task.task_id}')}")
    return [*lines, *who_must_act(task_list), *(f"warning: {each}" for each in document["notices"])]
