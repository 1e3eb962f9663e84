"""What a line of history says about its tasks. It needs no ledger and no plan."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from sdd_hooks.model.diff import Change, Diff, Edit
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task
from sdd_hooks.rules import commit_graph, task_diff
from sdd_hooks.rules.facts import EditedMerge, Unowned
from sdd_hooks.state import plan_files
from sdd_hooks.store import diffs, merges
from sdd_hooks.store.repo import Repo


def diffs_of(groups: Sequence[tuple[Sequence[Commit], Collection[str]]]) -> list[Diff]:
    """Return the diff of each group of commits, less its plans. They share a few git calls."""
    stretches = [task_diff.stretches(commits) for commits, _ in groups]
    changes = diffs.changes(each[1:] for some in stretches for each in some)
    parts = [[(each, changes[each[1:]]) for each in some] for some in stretches]
    edits = [task_diff.compose(some, plans) for some, (_, plans) in zip(parts, groups, strict=True)]
    deleted = [
        any(plan in files and not files[plan].new for _, files in some for plan in plans)
        for some, (_, plans) in zip(parts, groups, strict=True)
    ]
    return list(map(Diff, edits, diffs.fingerprints(edits), deleted))


def edits_of(commits: Iterable[Commit]) -> tuple[Edit, ...]:
    """Return what these commits change, all in all."""
    stretches = task_diff.stretches(commits)
    changes = diffs.changes(each[1:] for each in stretches)
    return task_diff.compose([(each, changes[each[1:]]) for each in stretches], ())


def plans_of(commits: Iterable[Commit]) -> set[str]:
    return {commit.stamp.plan for commit in commits} - {""}


def with_commits(task: Task, commits: Sequence[Commit], diff: Diff) -> Task:
    """Return the task with these commits. A stamp for a line that has since moved is outdated."""
    stamps = []
    last_change = max((n for n, commit in enumerate(commits) if not commit.is_empty), default=0)
    for position, commit in enumerate(commits):
        stamp = commit.stamp
        if stamp.fingerprint == diff.fingerprint:
            later = edits_of(commits[position + 1 :]) if position < last_change else ()
            changed = bool(later) and not {edit.path for edit in later}.isdisjoint(diff.paths)
            version = diff.version_of(stamp.fingerprint, stamp.blobs, changed_since=changed)
            stamp = stamp if version == stamp.fingerprint else stamp._replace(fingerprint=version)
        if stamp.task_id:
            stamps.append(stamp)
    return task._replace(commits=tuple(commits), diff=diff, stamps=tuple(stamps))


class TaskHistory:
    def __init__(self, repo: Repo, commits: list[Commit], policy: Policy, plan: str = "") -> None:
        """`plan` is one in use that no commit may have named yet."""
        self.repo, self.commits, self.policy = repo, commits, policy
        self.by_sha = {commit.sha: commit for commit in commits}
        self.open = [commit for commit in commits if not commit.landed]
        self.plans = (plans_of(commits) | {plan}) - {""}
        self.logs, unowned = commit_graph.group_by_task(commits)
        self.unowned = [commit for commit in unowned if not commit.landed]
        self._tasks: dict[str, Task | None] = {}

    def since(self, base: str) -> list[Commit]:
        """Return the commits that are not on trunk, less the base and what came before it."""
        earlier = commit_graph.ancestors(base, self.by_sha)
        return [commit for commit in self.open if commit.sha not in earlier]

    def opening_of(self, stamped: Commit) -> Commit:
        """Return the first commit of this commit's task, which may be one that it adopted."""
        return next(log for log in self.logs.values() if stamped in log)[0]

    def counted(self, uids: Iterable[str]) -> dict[str, list[Commit]]:
        """Return each task's commits. Those on trunk count only if their last stamp fits them."""
        logs = {uid: self.logs.get(uid, []) for uid in uids}
        landed = {uid: [each for each in log if each.landed] for uid, log in logs.items()}
        landed = {uid: log for uid, log in landed.items() if log}
        found = diffs_of([(log, plans_of(log)) for log in landed.values()])
        for (uid, log), diff in zip(landed.items(), found, strict=True):
            if log[-1].stamp.fingerprint != diff.fingerprint:
                logs[uid] = [commit for commit in logs[uid] if not commit.landed]
        return logs

    def named(self, uid: str) -> Task:
        """Return the task as its last stamp names it, without asking git for its diff."""
        last: Stamp = self.logs[uid][-1].stamp
        return Task(uid, last.task_id, last.plan, last.title, stamps=(last,))

    def tasks(self, uids: Iterable[str]) -> list[Task]:
        """Return those of the tasks that have commits that count."""
        uids = list(uids)
        logs = self.counted(uid for uid in uids if uid not in self._tasks)
        found = diffs_of([(log, plans_of(log)) for log in logs.values()])
        for (uid, log), diff in zip(logs.items(), found, strict=True):
            self._tasks[uid] = with_commits(self.named(uid), log, diff) if log else None
        return [task for uid in uids if (task := self._tasks[uid])]

    @cached_property
    def _here(self) -> list[Task]:
        return self.tasks(uid for uid, log in self.logs.items() if not all(c.landed for c in log))

    @cached_property
    def tasks_here(self) -> list[Task]:
        """Return the tasks that have a commit which is not on trunk."""
        return [task for task in self._here if not task.is_final_fixes]

    @cached_property
    def fixes_here(self) -> list[Task]:
        """Return the commits of each final review: its records, and the fixes for it."""
        return [task for task in self._here if task.is_final_fixes]

    def owner_of(self, commit: Commit) -> Task | None:
        return next((task for task in self._here if commit in task.commits), None)

    def changes_of(self, commits: Sequence[Commit]) -> list[Mapping[str, Change]]:
        found = diffs.changes((commit.parent_tree, commit.tree) for commit in commits)
        return [found[commit.parent_tree, commit.tree] for commit in commits]

    def describe(self, commits: Sequence[Commit]) -> list[Unowned]:
        """Return the facts that decide whether each of these commits needs a task."""
        changes, excused = self.changes_of(commits), self._excused(commits)
        documents = plan_files.sort_out(changes, self.plans, self.policy.plans)
        return [
            Unowned(
                commit,
                paths,
                plans,
                notes,
                any(not paths[path].old for path in plans) or self._follows_plan_work(commit),
                is_excused=commit.sha in excused,
            )
            for commit, paths, (plans, notes) in zip(commits, changes, documents, strict=True)
        ]

    def _follows_plan_work(self, commit: Commit) -> bool:
        if self.policy.require_task == "always":
            return True  # it makes no difference, so a hook need not find out
        return not self._plan_work.isdisjoint(commit.parents)

    @cached_property
    def _plan_work(self) -> set[str]:
        """Return the commits that begin a task or add a plan, and all that come after one."""
        changes = self.changes_of(self.unowned)
        added = [{path: each for path, each in some.items() if not each.old} for some in changes]
        documents = plan_files.sort_out(added, self.plans, self.policy.plans)
        found = {c.sha for c, (plans, _) in zip(self.unowned, documents, strict=True) if plans}
        for commit in self.open:
            if commit.stamp.task_id or not found.isdisjoint(commit.parents):
                found.add(commit.sha)
        return found

    def _excused(self, commits: Sequence[Commit]) -> set[str]:
        """Return those that are excused: by id or, after a rebase, by their diff."""
        excuses = [excuse for commit in self.open for excuse in commit.stamp.excused]
        found = {excuse.sha for excuse in excuses}
        spare = [excuse.fingerprint for excuse in excuses if excuse.sha not in self.by_sha]
        others = [commit for commit in commits if spare and commit.sha and commit.sha not in found]
        for commit, diff in zip(others, diffs_of([([c], ()) for c in others]), strict=True):
            if diff.fingerprint in spare:
                spare.remove(diff.fingerprint)
                found.add(commit.sha)
        return found

    @cached_property
    def edited_merges(self) -> list[EditedMerge]:
        """Return the merges that differ from git's own, and that nobody has excused."""
        found = [each for each in self.open if each.is_merge and self._follows_plan_work(each)]
        excused = self._excused(found) if self.policy.allows("excuse") else set()
        return [
            EditedMerge(merge, paths)
            for merge in found
            if merge.sha not in excused
            if (paths := [p for p in merges.hand_edits(self.repo, merge) if p not in self.plans])
        ]

    def evidence_for_tree(self, tree: str) -> Evidence:
        """Return the last task commit's evidence, if this is the very content that it had."""
        last = next((c for c in reversed(self.open) if c.stamp.task_id and not c.is_empty), None)
        task = last and self.owner_of(last)
        # A rebase keeps the stamp but not its base, and an edit without hooks not its fingerprint.
        if last and task and last.stamp in task.current_stamps and last.stamp.base == task.base_sha:
            changed = diffs.between(last.tree, tree)
            if plan_files.sort_out([changed], self.plans, self.policy.plans)[0].plans >= {*changed}:
                return last.stamp.evidence
        return Evidence()

    def start_of_plan(self, plan: str | None = None) -> str | None:
        """Return the commit before the first one made for this plan, or for the latest plan."""
        stamped = [commit for commit in self.open if commit.stamp.task_id]
        if plan is None:
            plan = next((each.stamp.plan for each in reversed(stamped) if each.stamp.plan), "")
        first = next((each for each in stamped if each.stamp.plan == plan), None)
        return self.opening_of(first).before if first else None
