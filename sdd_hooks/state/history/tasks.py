"""What a line of history says about its tasks. It needs no ledger and no plan."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby

from sdd_hooks.git import diffs, merges
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.diff import Change
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.file_kinds import is_bookkeeping
from sdd_hooks.model.history import Commit, Shipped
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.task import Task
from sdd_hooks.rules.facts import EditedMerge, Unowned
from sdd_hooks.rules.ownership import exemption
from sdd_hooks.rules.progress import works_ahead
from sdd_hooks.state.history import commit_graph, plan_files
from sdd_hooks.state.history.diffing import diffs_of, plans_of, with_commits


def _ends_a_plan(commit: Commit) -> bool:
    return any(verdict.is_final and verdict.passed for verdict in commit.stamp.verdicts)


class TaskHistory:
    def __init__(
        self,
        repo: Repo,
        commits: list[Commit],
        policy: Policy,
        plan: str = "",
        *,
        is_trunk: bool = False,
    ) -> None:
        """`plan` is in use, though no commit may name it yet. `is_trunk` if with no remote."""
        self._is_trunk = is_trunk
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
        for task in with_commits(
            [(self.named(uid), log) for uid, log in landed.items()], self.policy
        ):
            if task.commits[-1].stamp.fingerprint != task.diff.fingerprint:
                logs[task.uid] = [commit for commit in logs[task.uid] if not commit.landed]
        return logs

    def named(self, uid: str) -> Task:
        """Return the task as its last full stamp names it, without asking git for its diff."""
        log = self.logs[uid]
        last = next((each.stamp for each in reversed(log) if each.stamp.is_whole), log[-1].stamp)
        return Task(uid, last.task_id, last.plan, last.title, stamps=(last,))

    def tasks(self, uids: Iterable[str]) -> list[Task]:
        """Return those of the tasks that have commits that count."""
        uids = list(uids)
        logs = self.counted(uid for uid in uids if uid not in self._tasks)
        found = with_commits([(self.named(u), log) for u, log in logs.items() if log], self.policy)
        self._tasks |= dict.fromkeys(logs) | {
            task.uid: self._as_overwritten(task) for task in found
        }
        return [task for uid in uids if (task := self._tasks[uid])]

    def _as_overwritten(self, task: Task) -> Task:
        if not (any(s.verdicts for s in task.stamps) and (fixes := self.overwriting(task))):
            return task
        stamped = (each for each in task.commits if each.stamp.task_id)
        earlier = commit_graph.ancestors(fixes[-1].sha, self.by_sha)
        stamps = (
            stamp._replace(fingerprint=f"{stamp.fingerprint} before {fixes[-1].sha}")
            if stamp.verdicts and commit.sha in earlier
            else stamp
            for commit, stamp in zip(stamped, task.stamps, strict=True)
        )
        return task._replace(stamps=tuple(stamps))

    def overwriting(self, task: Task) -> list[Commit]:
        """Return the other tasks' late fixes that change its lines, and so lapse its verdicts."""
        if not (works_ahead(self.policy) and task.is_open and self._late_fixes):
            return []
        from sdd_hooks.state.history.overwrites import overwrites

        found = []
        for fix in (each for each in self._late_fixes if each not in task.commits):
            earlier = commit_graph.ancestors(fix.sha, self.by_sha)
            own = (each for each in task.work if each.sha in earlier)
            if any(overwrites(fix, each, task.diff.paths) for each in own):
                found.append(fix)
        return found

    @cached_property
    def _late_fixes(self) -> list[Commit]:
        """Return the work on tasks that were taken up again after others."""
        owner = {c.sha: uid for uid, log in self.logs.items() for c in log if not c.is_empty}
        work = (each for each in self.open if each.sha in owner and each.stamp.task_id != FINAL)
        found, left = list[Commit](), set[str]()
        for uid, stretch in groupby(work, lambda commit: owner[commit.sha]):
            found += stretch if uid in left else ()
            left.add(uid)
        return found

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

    @property
    def all_here(self) -> list[Task]:
        return [*self.tasks_here, *self.fixes_here]

    @property
    def has_final_review(self) -> bool:
        return bool(self.fixes_here) or any(c.stamp.branch_fingerprint for c in self.open)

    @cached_property
    def shipped(self) -> dict[str, Shipped]:
        """Return the tasks that a squash has brought to trunk, by uid."""
        found = [
            each
            for each in self.commits
            if each.landed or each.stamp.squash or self._is_trunk
            # A commit's own stamp names one task at most.
            if each.message.count("Sdd-Task:") > bool(each.stamp.task_id)
            or "Sdd-Shipped:" in each.message
        ]
        if not found:
            return {}
        from sdd_hooks.state.history import squashes  # few commits are, and hooks pay for imports

        return squashes.shipped(found, self.policy)

    @property
    def shipped_tasks(self) -> list[Task]:
        return [
            Task(uid, each.task_id, each.plan, each.title) for uid, each in self.shipped.items()
        ]

    @cached_property
    def rejections(self) -> list[Rejection]:
        """Return the tasks' rejections here that no ruling has lifted."""
        found: list[Rejection] = []
        for uid, log in self.logs.items():
            own: list[Rejection] = []
            for stamp in (each.stamp for each in log if not each.landed):
                own = [] if stamp.rulings else own
                failed = (v for v in stamp.verdicts if not (v.passed or v.is_final))
                own += (Rejection.of(uid, v, stamp.fingerprint, stamp.blobs) for v in failed)
            found += own
        return found

    def rejections_besides(self, task: Task) -> list[Rejection]:
        """Return other tasks' rejections of this task's very diff."""
        same = (each for each in self.rejections if each.fingerprint == task.diff.fingerprint)
        return [each for each in same if each.uid != task.uid]

    def owner_of(self, commit: Commit) -> Task | None:
        return next((task for task in self._here if commit in task.commits), None)

    def changes_of(self, commits: Sequence[Commit]) -> list[Mapping[str, Change]]:
        found = diffs.changes((commit.parent_tree, commit.tree) for commit in commits)
        return [found[commit.parent_tree, commit.tree] for commit in commits]

    def describe(self, commits: Sequence[Commit]) -> list[Unowned]:
        """Return the facts that decide whether each of these commits needs a task."""
        changes, excused = self.changes_of(commits), self._excused(commits)
        documents = plan_files.sort_out(changes, self.plans, self.policy.plans)
        found = [
            Unowned(
                commit,
                paths,
                plans,
                notes,
                any(not paths[path].old for path in plans) or self._follows_plan_work(commit),
                is_excused=commit.sha in excused,
                bookkeeping=set(filter(self.is_bookkeeping, paths)),
            )
            for commit, paths, (plans, notes) in zip(commits, changes, documents, strict=True)
        ]
        return [self.with_kind(each) if each.commit.sha else each for each in found]

    def is_bookkeeping(self, path: str) -> bool:
        return is_bookkeeping(path, self.plans, self.policy.bookkeeping)

    def is_paperwork(self, path: str) -> bool:
        return path in self.plans or self.is_bookkeeping(path)

    def with_kind(self, unowned: Unowned) -> Unowned:
        """Add what ordinary kind of commit it is, if nothing cheaper to find out exempts it."""
        if not unowned.paths or exemption(unowned, self.policy):
            return unowned
        from sdd_hooks.state.history.ordinary_commits import kind_of

        unlanded = {commit.sha for commit in self._unlanded}
        earlier = commit_graph.ancestors(unowned.commit.before, self.by_sha) - unlanded
        landed = [commit for commit in self.commits if commit.sha in earlier]
        (changes,) = self.changes_of([unowned.commit])
        kind = kind_of(self.repo, unowned.commit, changes, unlanded, landed, self.policy)
        return unowned._replace(kind=kind)

    @cached_property
    def _unlanded(self) -> list[Commit]:
        """Return the tasks' commits since a final review. What it passed may land at any time."""
        ends = (n for n, commit in enumerate(self.open) if _ends_a_plan(commit))
        return [c for c in self.open[max(ends, default=-1) + 1 :] if c.stamp.task_id]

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
            if self._is_trunk and _ends_a_plan(commit):  # there, finished work has landed
                continue
            begins = commit.stamp.task_id and not (self._is_trunk and commit.stamp.skip)
            if begins or not found.isdisjoint(commit.parents):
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
        return self._with_edits([merge for merge in found if merge.sha not in excused])

    @cached_property
    def early_edited_merges(self) -> list[EditedMerge]:
        """Return those that differ too, and need no review, since no plan was under way."""
        return self._with_edits(
            [each for each in self.open if each.is_merge and not self._follows_plan_work(each)]
        )

    def _with_edits(self, found: Sequence[Commit]) -> list[EditedMerge]:
        edits = (merges.hand_edits(self.repo, merge) for merge in found)
        work = ([path for path in paths if not self.is_paperwork(path)] for paths in edits)
        return [EditedMerge(*each) for each in zip(found, work, strict=True) if each[1]]

    def evidence_for_tree(self, tree: str) -> Evidence:
        """Return the run that was published for this very content, or the last task commit's."""
        for commit in reversed(self.open):
            stamp, tested = commit.stamp, self.by_sha.get(commit.stamp.head)
            is_whole = stamp.task_id == FINAL and stamp.base and not stamp.decides
            if is_whole and tested and tested.tree == tree:
                return stamp.evidence
        last = next((c for c in reversed(self.open) if c.stamp.task_id and not c.is_empty), None)
        task = last and self.owner_of(last)
        # A rebase keeps the stamp but not its base, and an edit without hooks not its fingerprint.
        if last and task and last.stamp in task.current_stamps and last.stamp.base == task.base_sha:
            changed = diffs.between(last.tree, tree)
            plans, _ = plan_files.sort_out([changed], self.plans, self.policy.plans)[0]
            if all(path in plans or self.is_bookkeeping(path) for path in changed):
                return last.stamp.evidence
        return Evidence()

    def start_of_plan(self, plan: str | None = None) -> str | None:
        """Return the commit before the first one made for this plan, or for the latest plan."""
        stamped = [commit for commit in self.open if commit.stamp.is_whole]
        if plan is None:
            plan = next((each.stamp.plan for each in reversed(stamped) if each.stamp.plan), "")
        first = next((each for each in stamped if each.stamp.plan == plan), None)
        return self.opening_of(first).before if first else None
