"""The facts about one task's diff, and about a commit that is being made."""

from collections.abc import Sequence

from sdd_hooks.git import diffs
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.diff import Diff
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.task import Task
from sdd_hooks.model.white_space import is_only_reformatted
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Facts, Tested, Unowned, Work
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.scope.admission import scope_of
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import tested
from sdd_hooks.state.facts.test_commands import policy_as_run
from sdd_hooks.state.history import commit_graph


def from_history(repo: Repo, policy: Policy, task: Task) -> Work:
    """Return the facts about a task's diff that its commits give."""
    found = task_scope.admissions(repo, policy, task, task.diff.paths)
    return Work(task, found, _reformatted(task, found), tested.as_stamped(task))


def _reformatted(task: Task, found: Sequence[Admission]) -> list[str]:
    if any(s.implementers or s.verdicts for s in task.current_stamps):  # a gate has looked
        return []
    loose = {each.path for each in found if each.allowed and not each.exact}
    edits = [edit for edit in task.diff.edits if edit.path in loose]
    # A file that the task changed in several stretches must be cosmetic in all of them.
    cosmetic = {e for e, old, new in diffs.versions(edits) if is_only_reformatted(e.path, old, new)}
    return sorted({e.path for e in cosmetic} - {e.path for e in edits if e not in cosmetic})


def without_runs(branch: Branch, task: Task) -> Work:
    """Return the facts about a task's diff on this branch, but for the ledger's runs."""
    work = from_history(branch.repo, branch.policy, task)
    return work._replace(admissions=task_scope.with_owners(branch.repo, task, [*work.admissions]))


def of_task(branch: Branch, task: Task) -> Work:
    """Return the facts about a task's diff, with the ledger's runs on HEAD."""
    return without_runs(branch, task)._replace(tested=tested.of_task(branch, task))


def for_review(branch: Branch, reviews: Reviews) -> Work:
    """Return the work that a verdict answers for. The branch's includes hand edits in merges."""
    work = of_task(branch, reviews.task)
    has_merges = reviews.subject.is_branch and bool(branch.history.edited_merges)
    if has_merges or (reviews.subject.is_branch and not reviews.task.diff.edits):
        return work._replace(tested=tested.of_head(branch, is_required=has_merges))
    return work


def unadopted_since(branch: Branch, task: Task) -> list[Unowned]:
    """Return the commits of no task that may undo or add to a task which is not started."""
    if branch.is_started(task) or not task.commits:
        return []
    earlier = commit_graph.ancestors(task.commits[0].sha, branch.history.by_sha)
    earlier |= {commit.sha for commit in branch.adoptable}
    return [each for each in branch.unowned if each.commit.sha not in earlier]


def lacks_a_published_run(branch: Branch, task: Task) -> bool:
    """Tell whether a plain clone would find the task untested, or not know what `prove` saw."""
    trial, stamped = tested.last_trial(branch, task), task.evidence.trial
    if trial and not (stamped and stamped.passed == trial.passed):
        return True
    return not evidence.suffices(tested.as_stamped(task), policy_as_run(branch))


def lacks_a_published_merge(branch: Branch) -> bool:
    """Tell whether a plain clone would find what was done by hand in merges untested."""
    if not branch.history.edited_merges:
        return False
    return not evidence.suffices(tested.head_as_stamped(branch), policy_as_run(branch))


def evidence_to_show(branch: Branch, work: Work) -> Evidence:
    """Return a task's evidence for its report. Runs since it was left are of later work."""
    task = work.task
    is_left = task.evidence.outcomes and not (branch.is_started(task) or task.is_final_fixes)
    known = work.tested.evidence
    return task.evidence._replace(red=known.red, trial=known.trial) if is_left else known


def of_edit(branch: Branch, task: Task, path: str) -> Work:
    """Return the facts about an edit that the started task is about to make."""
    found = task_scope.admissions(branch.repo, branch.policy, task, [path])
    found = task_scope.with_owners(branch.repo, task, found)
    return Work(task._replace(diff=Diff()), found, (), Tested(task.task_id, [path], Evidence()))


def of_commit(branch: Branch, work: Work) -> Facts:
    """Return the facts about the commit that is being made, and that ends this work."""
    work = work._replace(tested=tested.of_task(branch, work.task, work.task.commits[-1].tree))
    return Facts(policy_as_run(branch), [work], [branch.reviews(work.task)])


def uncommitted_work(branch: Branch, task: Task) -> list[str]:
    """Return the task's files that differ from HEAD, less paperwork and what runs have made."""
    named, outputs = scope_of(task, branch.policy).patterns, branch.ledger.outputs
    paths = [
        path
        for path in branch.working_tree.content.files
        if path in named or not (branch.history.is_paperwork(path) or path in outputs)
    ]
    return task_scope.allowed(branch.repo, branch.policy, task, paths)


def of_staged(branch: Branch, staged: Commit) -> Work:
    """Return the facts about the started task's diff, with the commit that is being made."""
    assert branch.started
    return without_runs(branch, branch.as_next_stamped(Task.from_ledger(branch.started), staged))
