"""`resolve`: a ruling, a dismissed finding, or an excuse for commits. None approves anything."""

from collections.abc import Sequence

from sdd_hooks.commands import records
from sdd_hooks.commands.stamping import naming
from sdd_hooks.git import refs
from sdd_hooks.model import steps
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.history import Commit, Excuse, Stamp
from sdd_hooks.model.review import FINAL, Dismissal
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed, plural
from sdd_hooks.next.ways_out import require_allowed
from sdd_hooks.rules import ownership
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history import commit_graph
from sdd_hooks.state.history.diffing import diffs_of
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.state.typist import as_named, require_a_person
from sdd_hooks.summary import findings


def resolve(reason: str, name: str | None = None, actor: str | None = None) -> str:
    """Record a ruling, which lifts the cap and `unfixed`."""
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        reviews = (None if name else task_list.rejected_final) or task_list.in_hand(name)
        return _rule_on(branch, reviews, reason, actor)


def dismiss(names: Sequence[str], reason: str, actor: str | None = None) -> str:
    """Close findings unfixed. To close the last that blocks a task is a ruling on that task."""
    require_a_person("dismiss a finding", sdd("summary"))
    with Branch.editing() as branch:
        branch.require_settled()
        left = {name: each for name, each in findings.of_branch(branch).items() if each.is_open}
        ids = distinct(name.strip().capitalize() for name in names)
        if unknown := [name for name in ids if name not in left]:
            raise UsageError(f"this branch has no open finding {listed(unknown)}", sdd("summary"))
        by = branch.actor(actor)
        owners = {each.uid for name in ids if (each := left.pop(name)).finding.blocks}
        stamp = Stamp(dismissed=tuple(Dismissal(name, by, reason) for name in ids))
        (commit,) = records.append(branch, [(f"dismiss {plural(len(ids), 'finding')}", stamp)])
        for uid in sorted(owners - {each.uid for each in left.values() if each.finding.blocks}):
            now = branch.reopened()
            for task in now.history.tasks({uid} & now.history.logs.keys()):
                commit = _rule_on(now, now.reviews(task), reason, actor)
        return commit


def _rule_on(branch: Branch, reviews: Reviews, reason: str, actor: str | None) -> str:
    task = reviews.task
    if not (reviews.cycles.total() or damage_in(task)):
        cause = f"{task.task_id} has no rejection and no damaged record to rule on"
        raise UsageError(cause, steps.STATUS)
    stamp = naming(task, task.base_sha or branch.tip)
    stamp = stamp._replace(rulings=(reason,), by=(as_named(branch.actor(actor)),))
    (commit,) = records.append(branch, [("record a ruling", records.without_repeats(stamp, task))])
    records.forget_rejections(branch, [reviews])
    return commit


def excuse(revisions: Sequence[str], reason: str, actor: str | None = None) -> str:
    """Excuse commits that have no task, or merges' resolutions."""
    with Branch.editing() as branch:
        branch.require_settled()
        commits = [commit for revision in revisions for commit in _named(branch, revision)]
        for commit in commits:
            if owner := branch.history.owner_of(commit):
                if commit.stamp.damage and len(commits) == 1:
                    return _rule_on(branch, branch.reviews(owner), reason, actor)
                cause = f"{commit.name} belongs to {owner.task_id}, whose reviews cover it"
                raise UsageError(cause, steps.STATUS)
            way = steps.review(FINAL) if commit.is_merge else steps.adopt(commit)
            exception = steps.excuse_commits([commit]).exception
            require_allowed(branch.policy, exception, "excusing a commit", way)
        diffs = zip(commits, diffs_of([([commit], ()) for commit in commits]), strict=True)
        excused = tuple(Excuse(commit.sha, diff.fingerprint, reason) for commit, diff in diffs)
        what = plural(len(commits), "commit") if commits[1:] else f"commit {commits[0].sha[:7]}"
        stamp = Stamp(excused=excused, by=(as_named(branch.actor(actor)),))
        return records.append(branch, [(f"excuse {what}", stamp)])[0]


def _named(branch: Branch, revision: str) -> list[Commit]:
    """Return one commit or, for `A..B`, those in that range which need an excuse."""
    history = branch.history
    first, dots, last = revision.rpartition("..")
    commit = history.by_sha.get(refs.resolve_commit(last) or "")
    if commit and not dots:
        return [commit]
    if commit and (base := refs.resolve_commit(first)):
        inside = commit_graph.ancestors(commit.sha, history.by_sha)
        inside -= commit_graph.ancestors(base, history.by_sha)
        strays = (e.commit for e in branch.unowned if not ownership.exemption(e, branch.policy))
        merges = (merge.commit for merge in history.edited_merges)
        if found := [each for each in (*strays, *merges) if each.sha in inside]:
            return found
    raise UsageError(f"{revision} names no commit of this branch to excuse", steps.LOG)
