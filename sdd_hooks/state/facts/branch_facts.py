"""The facts about the checked-out branch, for each gate that looks at all of it."""

from collections.abc import Sequence

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.step import Step
from sdd_hooks.rules import ownership
from sdd_hooks.rules.facts import Facts, Progress, Unowned
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.reviews import FINISHED, FinalReview, ReviewState
from sdd_hooks.state import ranges
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import tested, work_facts
from sdd_hooks.state.facts.task_step import step_for
from sdd_hooks.state.facts.test_commands import policy_as_run
from sdd_hooks.state.history import plan_revisions
from sdd_hooks.state.task_list import TaskList


def unowned(branch: Branch) -> list[Unowned]:
    """Return the branch's commits of no task, each with how the started task can adopt it."""
    onto = way_onto(branch)
    strays = [
        each.commit for each in branch.unowned if not ownership.exemption(each, branch.policy)
    ]
    if not strays:
        return [each._replace(onto=onto) for each in branch.unowned]
    if not branch.started:
        begun = (task for task in branch.history.tasks_here if task.is_open)
        # While one task is unfinished, no other can be started.
        due = next((task for task in begun if branch.reviews(task).status not in FINISHED), None)
        ways = (ownership.adopt_step(strays[0], due.task_id),) if due else ()
        return [each._replace(ways=ways, onto=onto) for each in branch.unowned]
    reviews = branch.reviews(branch.task_of(branch.started))
    record = review = tested.test_step(branch).then(reviews.review_step())
    adopted = branch.as_next_stamped(reviews.task)
    if adopted.work and not (adopted.diff.edits or adopted.is_final_fixes):  # it was reverted
        record = steps.skip(adopted.task_id)
    elif branch.adoptable and (
        refusals := judge(
            Facts(branch.policy, [work_facts.without_runs(branch, adopted)]), Gate.WIP
        )
    ):
        record = refusals[0].next[0]  # no review would take them as they are
    adoptable = {commit.sha for commit in branch.adoptable}

    def way(stray: Unowned) -> Step:
        if stray.commit.sha in adoptable:
            return record
        return ownership.adopt_step(strays[0], reviews.task.task_id).then(review)

    return [each._replace(ways=(way(each),), onto=onto) for each in branch.unowned]


def way_onto(branch: Branch) -> Step | None:
    """Return the step that names the branch's real base, if it seems to have another."""
    here = branch.history.tasks_here
    task_id = branch.started.task_id if branch.started else here[-1].task_id if here else steps.TASK
    return ranges.way_onto(branch.repo, branch.trunk, branch.policy, branch.unowned, task_id)


def strays(branch: Branch, *, but_adoptable: bool = False) -> list[Refusal]:
    """Return the refusals of the branch's commits that have no task, and need one."""
    found = unowned(branch)
    if but_adoptable:
        found = [each for each in found if each.commit not in branch.adoptable]
    return judge(Facts(branch.policy, unowned=found), Gate.ADVANCE)


def _progress(branch: Branch, reviews: ReviewState) -> Progress:
    return Progress(reviews, step_for(branch, reviews) if reviews.due else None)


def for_advancing(task_list: TaskList) -> Facts:
    """Return what must be settled before the branch moves on from the tasks that it has begun."""
    branch = task_list.branch
    waiting = [entry.reviews for entry in task_list.unfinished if entry.reviews]
    if (started := task_list.started) and all(started.task.uid != e.task.uid for e in waiting):
        waiting.append(started)
    return about_last_task(task_list)._replace(
        tasks=[_progress(branch, reviews) for reviews in waiting], unowned=unowned(branch)
    )


def about_last_task(task_list: TaskList) -> Facts:
    """Return the facts about the latest task, once approved. A run may have failed since."""
    branch = task_list.branch
    facts, last = Facts(policy_as_run(branch)), task_list.started or task_list.last_worked_on
    if not last or last.status != "complete" or not last.task.is_open:
        return facts
    if branch.is_started(last.task):
        return facts._replace(work=[work_facts.of_task(branch, last.task)])
    return facts._replace(contents=[tested.of_task(branch, last.task)._replace(is_required=False)])


def for_starting(task_list: TaskList, uid: str, *, adopts: bool) -> Facts:
    """Return the facts of advancing, less what starting this very task is the way to settle."""
    branch, facts = task_list.branch, for_advancing(task_list)
    resumes = any(each.reviews.task.uid == uid for each in facts.tasks)
    others = []
    for each in facts.tasks:
        task, is_started = each.reviews.task, branch.is_started(each.reviews.task)
        # Two tasks can lapse at once. Each must be able to go first, or neither could.
        if task.uid != uid and (is_started or not resumes):
            is_idle = resumes or not task.is_open or task.is_final_fixes
            others.append(each._replace(can_leave=is_started and is_idle))
    if resumes or _any_is_due(others) or uid in branch.history.logs:
        return Facts(facts.policy, tasks=others)
    is_first = not any(task.is_open for task in branch.history.tasks_here)
    return facts._replace(tasks=others, unowned=() if adopts or is_first else facts.unowned)


def _any_is_due(tasks: Sequence[Progress]) -> bool:
    return any(each.reviews.due for each in tasks)


def for_ending(task_list: TaskList) -> Facts:
    """Return what must be settled before the final review, and before its fixes."""
    branch = task_list.branch
    waiting = (entry.reviews for entry in task_list.unfinished if entry.reviews)
    # Under `start final`, the final review is what adopts them.
    adopted = branch.adoptable if isinstance(task_list.started, FinalReview) else []
    return Facts(
        policy_as_run(branch),
        tasks=[_progress(branch, reviews) for reviews in waiting],
        unowned=[each for each in unowned(branch) if each.commit not in adopted],
        to_do=[entry.task_id for entry in task_list.owed],
        removed=task_list.removed,
        put_back=plan_revisions.way_back(branch.history, branch.base, task_list.revisions),
        has_commits=bool(branch.history.tasks_here or branch.whole_diff.edits),
    )


def for_review(task_list: TaskList, reviews: ReviewState) -> tuple[Facts, Gate]:
    """Return the facts and the gate of a verdict on a task, or on the whole branch."""
    branch, task = task_list.branch, reviews.task
    work = work_facts.of_task(branch, task)
    if isinstance(reviews, FinalReview):
        # It also answers for what was done by hand in merges, which no hook tested.
        if (has_merges := bool(branch.history.edited_merges)) or not task.diff.edits:
            work = work._replace(tested=tested.of_head(branch, is_required=has_merges))
        ending = for_ending(task_list)
        return ending._replace(work=[work], final=Progress(reviews)), Gate.FINAL_REVIEW
    later = work_facts.unadopted_since(branch, task)
    return Facts(policy_as_run(branch), [work], [Progress(reviews)], later), Gate.REVIEW


def unless_committed(branch: Branch) -> list[Refusal]:
    """Refuse to run the suite for HEAD while the working tree has other source than that."""
    untested = tested.before_any_run(branch)
    policy = policy_as_run(branch)
    return judge(Facts(policy, contents=[untested]), Gate.COMMIT) if untested.uncommitted else []


def for_finishing(task_list: TaskList) -> Facts:
    branch, final = task_list.branch, task_list.final
    facts = for_ending(task_list)
    return facts._replace(
        unowned=unowned(branch),
        contents=[tested.of_head(branch, is_required=False)],  # `finish` runs what is missing
        final=_progress(branch, final) if final else None,
        has_commits=bool(branch.history.tasks_here or final),
    )
