"""The tasks that a drive has before it, read afresh from history and the ledger."""

from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import BOTH, FINAL, TASK_STAGES
from sdd_hooks.model.task import Task
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import Entry, TaskList, names_final, require_started

DEFAULT_TIMEOUT = 1800.0
DEFAULT_SILENCE = 900.0  # Claude Code lets one command take ten minutes


class DriveOptions(NamedTuple):
    plan: str | None = None
    agent: str | None = None
    task: str | None = None
    reviews_only: bool = False
    allow_trunk: bool = False
    timeout: float = DEFAULT_TIMEOUT
    silence: float | None = None
    wait: float | None = None
    token_budget: int | None = None
    one_reviewer: bool = False
    jobs: int = 1

    def under(self, policy: Policy) -> "DriveOptions":
        return self._replace(one_reviewer=self.one_reviewer or policy.one_reviewer)


def open_task_list(options: DriveOptions) -> TaskList:
    branch = Branch.open()
    branch.require_settled()
    if options.plan:
        return TaskList(branch, plan_choice.choose_plan(branch, options.plan))
    return TaskList.of(branch)


def started_task(branch: Branch) -> Task:
    """Return it with the commits that its next stamp adopts."""
    return branch.as_next_stamped(Task.from_ledger(require_started(branch)))


def tasks_ahead(task_list: TaskList, options: DriveOptions) -> list[Entry]:
    if names_final(options.task):
        return []
    named = options.task and task_list.require(options.task)
    return [each for each in task_list.ahead if not named or each == named]


def is_final_review_ahead(task_list: TaskList, options: DriveOptions) -> bool:
    if options.task and not names_final(options.task):
        return False
    branch = task_list.branch
    is_due = task_list.final_outcome != "approved" or (branch.started and branch.adoptable)
    has_work = options.task or any(task.is_open for task in branch.history.tasks_here)
    return bool(tasks_ahead(task_list, options) or (has_work and is_due))


def place_of(task_list: TaskList, task_id: str) -> str:
    names = [each.task_id for each in task_list.shown]
    if task_id not in names:
        return "whole branch" if names_final(task_id) else "other plan"
    return f"task {names.index(task_id) + 1} of {len(names)}"


def outlook(task_list: TaskList, options: DriveOptions) -> dict[str, list[str]]:
    """Return what is left of each task, and of the final review, if nothing goes wrong."""
    found = {}
    for entry in tasks_ahead(task_list, options):
        if entry.reviews and entry.status not in ("pending", "in_progress"):
            found[entry.task_id] = _left_of(task_list.branch.to_record(entry.reviews), options)
        else:
            found[entry.task_id] = [
                *_work_by("implementer", options),
                *roles_for(TASK_STAGES, options),
            ]
    if is_final_review_ahead(task_list, options):
        final = task_list.reviews_of(FINAL)
        found[final.task.task_id] = _left_of(final, options)
    return found


def _left_of(reviews: Reviews, options: DriveOptions) -> list[str]:
    roles = reviewers_due(reviews, options)
    return [*_work_by("fixer", options), *roles] if reviews.needs_fix else [*roles]


def reviewers_due(reviews: Reviews, options: DriveOptions) -> tuple[str, ...]:
    return roles_for(reviews.stages[reviews.stages.index(reviews.next_stage) :], options)


def roles_for(stages: tuple[str, ...], options: DriveOptions) -> tuple[str, ...]:
    return (BOTH,) if options.one_reviewer and stages == TASK_STAGES else stages


def _work_by(role: str, options: DriveOptions) -> list[str]:
    return [] if options.reviews_only else [role, "checks", "prove", "commit"]
