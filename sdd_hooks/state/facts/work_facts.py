"""The facts about one task's diff, and about a commit that is being made."""

from collections.abc import Sequence

from sdd_hooks.git import diffs, repo
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.diff import Diff
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.step import Step
from sdd_hooks.model.task import Task
from sdd_hooks.rules.facts import Facts, Progress, Tested, Unowned, Work
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.ownership import adopt_step, exemption
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.test_commands import policy_as_run
from sdd_hooks.state.history import commit_graph
from sdd_hooks.state.history.tasks import TaskHistory


def from_history(repo: Repo, policy: Policy, task: Task) -> Work:
    """Return the facts about a task's diff that its commits give."""
    found = task_scope.admissions(repo, policy, task, task.diff.paths)
    known = [each for stamp in task.stamps for each in stamp.outcomes]
    is_required = bool(task.diff.edits) or not task.is_final_fixes
    tested = Tested(task.task_id, task.diff.paths, task.evidence, known, is_required, task.head_sha)
    return Work(task, found, _reformatted(task, found), tested, steps.start(task.task_id))


def _reformatted(task: Task, found: Sequence[Admission]) -> list[str]:
    if any(s.implementers or s.verdicts for s in task.current_stamps):  # a gate has looked
        return []
    loose = {each.path for each in found if each.allowed and not each.exact}
    edits = [edit for edit in task.diff.edits if edit.path in loose]
    # A file that the task changed in several stretches must be cosmetic in all of them.
    cosmetic = set(diffs.whitespace_only(edits))
    return sorted({e.path for e in cosmetic} - {e.path for e in edits if e not in cosmetic})


def with_overtaken(work: Work, history: TaskHistory) -> Work:
    """Add the refused files that no further commit can take out of the task's diff."""
    if not (refused := {each.path for each in work.admissions if not each.allowed}):
        return work
    last = work.task.commits[-1]
    tip = history.commits[-1].tree if last.sha else last.tree
    edits = [edit for edit in work.task.diff.edits if edit.path in refused]
    firsts = {edit.path: edit.stretch.new_tree for edit in reversed(edits)}
    since = diffs.changes((tree, tip) for tree in firsts.values())
    return work._replace(overtaken=[p for p, tree in firsts.items() if p in since[tree, tip]])


def without_runs(branch: Branch, task: Task) -> Work:
    """Return the facts about a task's diff on this branch, but for the ledger's runs."""
    work = from_history(branch.repo, branch.policy, task)
    work = with_overtaken(work, branch.history)
    found = task_scope.with_owners(branch.repo, task, list(work.admissions))
    if branch.is_started(task):
        return work._replace(admissions=found, take_up=None, adopts=branch.adoptable)
    take_up = steps.start(task.task_id).after(steps.STOP if branch.started else None)
    return work._replace(admissions=found, take_up=take_up)


def of_task(branch: Branch, task: Task) -> Work:
    """Return the facts about a task's diff, with the ledger's runs on HEAD."""
    from sdd_hooks.state.facts import tested

    return without_runs(branch, task)._replace(tested=tested.of_task(branch, task))


def unadopted_since(branch: Branch, task: Task) -> list[Unowned]:
    """Return the commits of no task that may undo or add to a task which is not started."""
    if branch.is_started(task) or not task.commits:
        return []
    earlier = commit_graph.ancestors(task.commits[0].sha, branch.history.by_sha)
    earlier |= {commit.sha for commit in branch.adoptable}
    later = [each for each in branch.unowned if each.commit.sha not in earlier]
    first = next((each.commit for each in later if not exemption(each, branch.policy)), None)
    stop = steps.STOP if branch.started else None
    ways = (adopt_step(first, task.task_id).after(stop),) if first else ()
    return [each._replace(ways=ways) for each in later]


def lacks_a_published_run(branch: Branch, task: Task) -> bool:
    """Tell whether a plain clone would find the task untested, or not know what `prove` saw."""
    trials = [run.trial for run in branch.ledger.runs if run.trial and run.task_uid == task.uid]
    if trials and trials[-1] != task.evidence.trial:
        return True
    stamped = from_history(branch.repo, branch.policy, task).tested
    return bool(judge(Facts(policy_as_run(branch), contents=[stamped]), Gate.REVIEW))


def evidence_to_show(branch: Branch, work: Work) -> Evidence:
    """Return a task's evidence for its report. Runs since it was left are of later work."""
    task = work.task
    is_left = task.evidence.outcomes and not (branch.is_started(task) or task.is_final_fixes)
    known = work.tested.evidence
    return task.evidence._replace(red=known.red, trial=known.trial) if is_left else known


def of_edit(branch: Branch, task: Task, path: str) -> Work:
    """Return the facts about an edit that the started task is about to make."""
    found = task_scope.admissions(branch.repo, branch.policy, task, [path])
    is_done = task.commits and not branch.reviews(task).due
    return Work(
        task._replace(diff=Diff()),
        task_scope.with_owners(branch.repo, task, found),
        reformatted=(),
        tested=Tested(task.task_id, [path], Evidence()),
        hand_over=steps.ADVANCE if is_done else None,
    )


def of_staged(branch: Branch, staged: Commit) -> Work:
    """Return the facts about the started task's diff, with the commit that is being made."""
    assert branch.started
    task = branch.as_next_stamped(Task.from_ledger(branch.started), staged)
    work = without_runs(branch, task)._replace(is_commit_all=repo.is_commit_all())
    if all(each.allowed for each in work.admissions):
        return work
    return work._replace(hand_over=_hand_over(branch, work, staged))


def _hand_over(branch: Branch, work: Work, staged: Commit) -> Step | None:
    """Return the way on for someone who has gone on to another task without closing this one."""
    assert branch.started
    paths = diffs.between(staged.parent_tree, staged.tree)
    found = [each for each in work.admissions if each.path in paths]
    refused = [each for each in work.admissions if not each.allowed]
    owner = next((each.owners[0] for each in refused if each.owners), None)
    # The next task's new test may be about this task's files too.
    has_own = any((each.allowed and each.pattern != each.path) or each.exact for each in found)
    if not owner or has_own or work.overtaken or any(each.path not in paths for each in refused):
        return None
    return _close_and_start(branch, branch.task_of(branch.started), owner)


def _close_and_start(branch: Branch, task: Task, owner: str) -> Step | None:
    reviews = branch.reviews(task)
    if not task.work or reviews.needs_fix or reviews.blocked_by:
        return None
    if reviews.due and lacks_a_published_run(branch, reviews.task):
        return None  # the review needs a run, and the next task's files are in the way of one
    return steps.start(owner).after(steps.REVIEW if reviews.due else None)


def of_commit(branch: Branch, staged: Commit) -> Facts:
    """Return the facts about a commit of the started task."""
    from sdd_hooks.state.facts import tested

    work = of_staged(branch, staged)
    work = work._replace(tested=tested.of_task(branch, work.task, staged.tree))
    return Facts(policy_as_run(branch), [work], [Progress(branch.reviews(work.task))])
