"""`resolve` and `skip`: decisions that approve nothing, written to history as records."""

from collections.abc import Sequence

from sdd_hooks.commands.review import append_decisions, task_under_review, unbegun
from sdd_hooks.commands.stamping import naming
from sdd_hooks.model.errors import Refusal, RefusedError, UsageError, refuse_if_any
from sdd_hooks.model.history import FINAL, Excuse, Stamp
from sdd_hooks.model.task import Task
from sdd_hooks.rules import ownership, status
from sdd_hooks.rules.exceptions import denied
from sdd_hooks.rules.reviews import ReviewState, review_step
from sdd_hooks.state import next_step as progress
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_history import diffs_of
from sdd_hooks.state.task_list import Entry, TaskList
from sdd_hooks.store import repo


def forget_rejections(branch: Branch, uids: Sequence[str]) -> None:
    kept = tuple(each for each in branch.ledger.rejections if each.uid not in uids)
    branch.save(book=branch.ledger._replace(rejections=kept))


def _bare_stamp(branch: Branch, task: Task, actor: str | None) -> Stamp:
    base = task.base_sha or branch.repo.head or branch.repo.empty_tree
    return naming(task, base)._replace(by=branch.actor(actor))


def resolve(reason: str, name: str | None = None, actor: str | None = None) -> str:
    """Record a ruling. It lifts the cap and `unfixed`, and approves nothing."""
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        standing = (None if name else task_list.rejected_final) or task_list.in_hand(name)
        return _rule_on(branch, standing, reason, actor)


def _rule_on(branch: Branch, standing: ReviewState, reason: str, actor: str | None) -> str:
    task = standing.task
    if not (standing.cycles.total() or status.check_undamaged(task)):
        cause = f"{task.task_id} has no rejection and no damaged record to rule on"
        raise UsageError(cause, "sdd-hooks status")
    stamp = _bare_stamp(branch, task, actor)._replace(rulings=(reason,))
    (commit,) = append_decisions(branch, [("record a ruling", stamp)])
    forget_rejections(branch, [task.uid])
    return commit


def excuse(revision: str, reason: str, actor: str | None = None) -> str:
    """Excuse one commit that has no task, or one merge's resolution."""
    with Branch.editing() as branch:
        branch.require_settled()
        book = branch.history
        commit = book.by_sha.get(repo.resolve_commit(revision) or "")
        if not commit:
            raise UsageError(f"{revision} is not a commit of this branch", "git log --oneline")
        if owner := next((task for task in book.local_tasks if commit in task.commits), None):
            if commit.stamp.damage:
                return _rule_on(branch, branch.standing(owner), reason, actor)
            cause = f"commit {commit.sha[:7]} belongs to {owner.task_id}, whose reviews cover it"
            raise UsageError(cause, "sdd-hooks status")
        if not ownership.excuse_step(commit, branch.policy):
            adopt = f"sdd-hooks start <task> --base {commit.before[:12]}"
            step = review_step(FINAL, FINAL) if commit.is_merge else adopt
            raise RefusedError([denied("excuse", "excusing a commit", step)])
        fingerprint = diffs_of([([commit], ())])[0].fingerprint
        stamp = Stamp(excused=(Excuse(commit.sha, fingerprint, reason),), by=branch.actor(actor))
        return append_decisions(branch, [(f"excuse commit {commit.sha[:7]}", stamp)])[0]


def skip(names: Sequence[str], reason: str, actor: str | None = None) -> list[str]:
    """Record that tasks with no net change here are dropped, or were done elsewhere."""
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        entries = {entry.task_id: entry for entry in map(task_list.require, names)}
        tasks = [_task_to_skip(task_list, e) for e in entries.values() if e.status != "skipped"]
        refuse_if_any(_has_changes(branch, task) for task in tasks if status.has_changes_here(task))
        decisions = []
        for task in tasks:
            adopts = tuple(ownership.mark_of(c) for c in task.commits if c in branch.adoptable)
            stamp = _bare_stamp(branch, task, actor)._replace(skip=reason, adopts=adopts)
            decisions.append(("skip the task", stamp))
        if decisions:
            append_decisions(branch, decisions)
        gone = {task.uid for task in tasks}
        if any(map(branch.assignment, gone)):
            started = branch.started if branch.started and branch.started.uid not in gone else None
            stopped = tuple(each for each in branch.state.stopped if each.uid not in gone)
            branch.save(branch.state._replace(started=started, stopped=stopped))
        return list(entries)


def _task_to_skip(task_list: TaskList, entry: Entry) -> Task:
    if entry.task:
        return task_under_review(task_list, entry.task_id == FINAL, entry.task_id)
    assert task_list.plan and entry.planned
    return unbegun(
        entry.task_id, task_list.key_for(entry.planned), entry.title, task_list.plan.path
    )


def _has_changes(branch: Branch, task: Task) -> Refusal:
    cause = f"{task.task_id} has changes here, so it must be reviewed, or reverted and then skipped"
    commits = " ".join(each.sha[:12] for each in reversed(task.work) if not each.is_empty)
    revert = f"sdd-hooks start {task.task_id} && git revert --no-edit {commits}"
    return Refusal("task-open", cause, (revert, progress.step_for(branch, branch.standing(task))))
