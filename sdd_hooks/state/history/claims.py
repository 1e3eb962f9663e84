"""Which tasks declare the files that a commit changes outside any task."""

import os
from collections.abc import Iterator, Sequence

from sdd_hooks.git import commits, objects
from sdd_hooks.model.patterns import names_exactly
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.task import Subject
from sdd_hooks.plans.identity import PlanOutline
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules.facts import Claim, Unowned
from sdd_hooks.rules.reviews import FINISHED, Reviews
from sdd_hooks.scope.admission import owners
from sdd_hooks.state.history import plan_files
from sdd_hooks.state.history.tasks import TaskHistory

_MOST_FILES = 200


def with_claims(
    history: TaskHistory, unowned: list[Unowned], tree: str, in_use: Plan | None = None
) -> list[Unowned]:
    """Add the claims on each `Sdd-No-Task` commit, from the plans in `tree` and the one in use."""
    declared = [each for each in unowned if each.commit.stamp.no_task]
    if not (names := {os.path.basename(path) for each in declared for path in each.paths}):
        return unowned
    globs = history.policy.plans
    paths = [p for p in commits.paths_in(tree) if p in history.plans or is_plan_path(p, globs)]
    texts = dict(zip(paths, objects.read_blobs([f"{tree}:{p}" for p in paths]), strict=True))
    words = [os.fsencode(name) for name in sorted(names)[:_MOST_FILES]]
    paths = [path for path, text in texts.items() if text and any(word in text for word in words)]
    contents = map(texts.get, paths)
    plans = {plan.path: plan for plan in [*map(plan_files.parsed, paths, contents), in_use] if plan}
    under_way = [(plan, ids) for plan in plans.values() if (ids := _open_tasks(history, plan))]
    return [
        each._replace(claims=tuple(_claims(history, each, under_way)))
        if each.commit.stamp.no_task
        else each
        for each in unowned
    ]


def _open_tasks(history: TaskHistory, plan: Plan) -> set[str]:
    outline = PlanOutline(plan)
    uids = [uid for uid in history.logs if history.named(uid).plan == plan.path]
    finished = [
        task
        for task in history.tasks(uids)
        if not task.is_open or Reviews(Subject.of(task), history.policy).status in FINISHED
    ]
    done = map(outline.task_for, [*finished, *history.shipped_tasks])
    return {task.task_id for task in plan.tasks if not task.ticked} - {t.task_id for t in done if t}


def _claims(
    history: TaskHistory, unowned: Unowned, plans: Sequence[tuple[Plan, set[str]]]
) -> Iterator[Claim]:
    (changes,) = history.changes_of([unowned.commit])
    for plan, open_ids in plans:
        tasks = {task.task_id: task for task in plan.tasks}
        for path in list(changes)[:_MOST_FILES]:
            for task in (tasks[name] for name in owners(plan, path)):
                # A file that is not there yet is the task's to create, whatever verb it uses.
                is_named = any(names_exactly(each, path) for each in task.files)
                creates = is_named and not changes[path].old and task.task_id in open_ids
                yield Claim(path, task.task_id, plan.path, creates)
