"""The facts about the checked-out branch, for each gate that looks at all of it."""

from sdd_hooks.model.evidence import Evidence
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.judge import Gate
from sdd_hooks.rules.progress import may_wait
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import plan_checks, tested, work_facts
from sdd_hooks.state.facts.test_commands import policy_as_run
from sdd_hooks.state.task_list import TaskList


def of_strays(branch: Branch, *, but_adoptable: bool = False) -> Facts:
    """Return the facts about the branch's commits of no task."""
    adopted = branch.adoptable if but_adoptable else []
    return Facts(branch.policy, unowned=[e for e in branch.unowned if e.commit not in adopted])


def for_advancing(task_list: TaskList) -> Facts:
    """Return what must be settled before the branch moves on from the tasks that it has begun."""
    waiting = [entry.reviews for entry in task_list.unfinished if entry.reviews]
    if (started := task_list.started) and started not in waiting:
        waiting.append(started)
    facts = about_last_task(task_list)._replace(tasks=waiting, unowned=task_list.branch.unowned)
    return _less_what_may_wait(facts)


def _less_what_may_wait(facts: Facts) -> Facts:
    return facts._replace(tasks=[each for each in facts.tasks if not may_wait(each, facts.policy)])


def about_last_task(task_list: TaskList) -> Facts:
    """Return the facts about the latest task, once it may be left. A run may have failed since."""
    branch = task_list.branch
    facts, last = Facts(policy_as_run(branch)), task_list.started or task_list.last_worked_on
    is_waiting = last and may_wait(last, branch.policy)
    if not (last and last.task.is_open and (is_waiting or last.status == "complete")):
        return facts
    if is_waiting or branch.is_started(last.task):
        return facts._replace(work=[work_facts.of_task(branch, last.task)])
    return facts._replace(contents=[tested.of_task(branch, last.task)._replace(is_required=False)])


def for_starting(task_list: TaskList, uid: str, *, adopts: bool) -> Facts:
    """Return the facts of advancing, less what starting this very task is the way to settle."""
    branch, facts = task_list.branch, for_advancing(task_list)
    resumes = any(each.task.uid == uid for each in task_list.waiting)
    others = [each for each in facts.tasks if each.task.uid != uid]
    if resumes:  # two tasks can lapse at once. Each must be able to go first, or neither could
        others = [each for each in others if branch.is_started(each.task)]
    if resumes or any(each.due for each in others) or uid in branch.history.logs:
        return Facts(facts.policy, tasks=others, is_resuming=resumes)
    is_first = not any(task.is_open for task in branch.history.tasks_here)
    return facts._replace(tasks=others, unowned=() if adopts or is_first else facts.unowned)


def for_ending(task_list: TaskList) -> Facts:
    """Return what must be settled before the final review."""
    branch = task_list.branch
    return Facts(
        policy_as_run(branch),
        tasks=[entry.reviews for entry in task_list.unfinished if entry.reviews],
        # Under `start final`, the final review is what adopts them.
        unowned=of_strays(branch, but_adoptable=task_list.is_fixing_the_branch).unowned,
        to_do=[entry.task_id for entry in task_list.owed],
        removed=task_list.removed,
        has_commits=bool(branch.history.tasks_here or branch.whole_diff.edits),
    )


def for_final_fixes(task_list: TaskList) -> Facts:
    return _less_what_may_wait(for_ending(task_list))


def for_review(task_list: TaskList, reviews: Reviews) -> tuple[Facts, Gate]:
    """Return the facts and the gate of a verdict on a task, or on the whole branch."""
    branch, task = task_list.branch, reviews.task
    work = work_facts.for_review(branch, reviews)
    if not reviews.subject.is_branch:
        later = work_facts.unadopted_since(branch, task)
        return Facts(
            plan_checks.policy_for_review(branch, task), [work], [reviews], later
        ), Gate.REVIEW
    return for_ending(task_list)._replace(work=[work], final=reviews), Gate.FINAL_REVIEW


def for_testing_head(branch: Branch, *, again: bool = False) -> Facts:
    """Return HEAD as untested, if it needs a run, or one `again`, and files are in the way."""
    found = tested.of_head(branch)
    is_due = again or not evidence.suffices(found, policy_as_run(branch))
    untested = found._replace(evidence=Evidence(), is_required=True)
    contents = [untested] if is_due and tested.in_the_way(branch, found) else []
    return Facts(policy_as_run(branch), contents=contents)


def for_finishing(task_list: TaskList) -> Facts:
    branch = task_list.branch
    return for_ending(task_list)._replace(
        unowned=branch.unowned,
        contents=[tested.of_head(branch, is_required=False)],  # `finish` runs what is missing
        final=task_list.final,
        has_commits=bool(branch.history.tasks_here or task_list.final),
    )
