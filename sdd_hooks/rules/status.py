"""How far a task has come, and what holds it up."""

from typing import Any

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.review import Question
from sdd_hooks.model.task import Task
from sdd_hooks.rules.reviews import ReviewState, resolve_step

FINISHED = ("complete", "skipped")
ANSWER_STEP = 'sdd-hooks answer "<the answer>"'


def is_skipped(task: Task) -> bool:
    return bool(task.stamps and task.stamps[-1].skip) and not has_changes_here(task)


def has_changes_here(task: Task) -> bool:
    return bool(task.diff.edits) and task.is_open


def status_of(standing: ReviewState) -> str:
    task = standing.task
    if is_skipped(task):
        return "skipped"
    if standing.due is None:
        return "complete"
    if standing.approval("spec"):
        return "quality_review"
    ready = any(not stamp.wip or stamp.evidence.outcomes for stamp in task.stamps)
    return "spec_review" if ready or standing.latest else "in_progress"


def open_question(task: Task) -> Question | None:
    return next((question for question in task.questions if not question.answer), None)


def blocked_by(standing: ReviewState) -> str | None:
    if question := open_question(standing.task):
        return "plan-revision" if question.revise_plan else "question"
    return "review-cap" if standing.capped else None


def task_row(task_id: str, title: str, state: str, standing: ReviewState | None) -> dict[str, Any]:
    return {
        "task_id": task_id,
        "title": title,
        "status": state,
        "base_sha": standing and standing.task.base_sha,
        "head_sha": standing and standing.task.head_sha,
        "spec_review_cycles": standing.cycles["spec"] if standing else 0,
        "quality_review_cycles": standing.cycles["quality"] if standing else 0,
        "blocked": standing and blocked_by(standing),
    }


def check_unblocked(standing: ReviewState) -> list[Refusal]:
    refusals = standing.check_cap()
    if question := open_question(standing.task):
        needs = "the plan is revised" if question.revise_plan else "its question is answered"
        cause = f"{standing.task.task_id} is blocked until {needs}: {question.text}"
        refusals.append(Refusal("blocked", cause, (ANSWER_STEP,)))
    return refusals


def check_undamaged(task: Task) -> list[Refusal]:
    """Damaged trailers fail their own task, until a ruling on it comes after them."""
    refusals: list[Refusal] = []
    for commit in task.commits:
        if commit.stamp.task_id and commit.stamp.damage and not commit.landed:
            faults = "; ".join(commit.stamp.damage)
            cause = f"commit {commit.sha[:7]} of {task.task_id} is damaged: {faults}"
            refusals.append(
                Refusal("bad-trailer", cause, (resolve_step(task.task_id),), commit.sha)
            )
        elif commit.stamp.rulings:
            refusals.clear()
    return refusals


def final_state(standing: ReviewState | None) -> str:
    if not (standing and standing.latest):
        return "missing"
    return "approved" if not standing.due else "rejected" if standing.rejections else "stale"
