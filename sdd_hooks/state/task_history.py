"""What a line of history says about its tasks. It needs no ledger and no plan."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import FINAL, Change, Commit, Diff, Stretch
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task
from sdd_hooks.plans.places import is_plan_path, is_spec_path
from sdd_hooks.rules import ownership, task_diff
from sdd_hooks.rules.file_kinds import SET_UP
from sdd_hooks.rules.reviews import ReviewState
from sdd_hooks.store import diffs, history, merges


def diffs_of(groups: Sequence[tuple[Sequence[Commit], Collection[str]]]) -> list[Diff]:
    """The diff of each group of commits, less its plans. All share the same few git calls."""
    stretches = [task_diff.stretches(commits) for commits, _ in groups]
    changes = diffs.changes(each[1:] for some in stretches for each in some)
    parts = [[(each, changes[each[1:]]) for each in some] for some in stretches]
    edits = [task_diff.compose(some, plans) for some, (_, plans) in zip(parts, groups, strict=True)]
    deleted = [
        any(plan in files and not files[plan].new for _, files in some for plan in plans)
        for some, (_, plans) in zip(parts, groups, strict=True)
    ]
    return list(map(Diff, edits, diffs.fingerprints(edits), deleted))


def plans_of(commits: Iterable[Commit]) -> set[str]:
    return {commit.stamp.plan for commit in commits} - {""}


class TaskHistory:
    def __init__(self, commits: list[Commit], policy: Policy, plan: str = "") -> None:
        """`plan` is one in use that no commit may have named yet."""
        self.commits, self.policy = commits, policy
        self.by_sha = {commit.sha: commit for commit in commits}
        self.open = [commit for commit in commits if not commit.landed]
        self._plans = plans_of(commits) | {plan}
        self.logs, unowned = ownership.group_by_task(commits)
        self.unowned = [commit for commit in unowned if not commit.landed]
        self._tasks: dict[str, Task | None] = {}

    def is_plan(self, path: str) -> bool:
        return path in self._plans or is_plan_path(path, self.policy.plans)

    def is_free(self, path: str) -> bool:
        """Whether the path may be committed outside any task."""
        return self.is_plan(path) or path in SET_UP or is_spec_path(path)

    def since(self, base: str) -> list[Commit]:
        """The commits that are not on trunk, less the base and what came before it."""
        earlier = ownership.ancestors(base, self.by_sha)
        return [commit for commit in self.open if commit.sha not in earlier]

    def opening_of(self, stamped: Commit) -> Commit:
        """The first commit of this commit's task, which may be one that it adopted."""
        return next(log for log in self.logs.values() if stamped in log)[0]

    def counted(self, uids: Iterable[str]) -> dict[str, list[Commit]]:
        """Each task's commits. Those on trunk count only if their last fingerprint fits them."""
        logs = {uid: self.logs.get(uid, []) for uid in uids}
        landed = {uid: [each for each in log if each.landed] for uid, log in logs.items()}
        landed = {uid: log for uid, log in landed.items() if log}
        found = diffs_of([(log, plans_of(log)) for log in landed.values()])
        for (uid, log), diff in zip(landed.items(), found, strict=True):
            if log[-1].stamp.fingerprint != diff.fingerprint:
                logs[uid] = [commit for commit in logs[uid] if not commit.landed]
        return logs

    def tasks(self, uids: Iterable[str]) -> list[Task]:
        """Those of the tasks that have commits that count."""
        uids = list(uids)
        logs = self.counted(uid for uid in uids if uid not in self._tasks)
        found = diffs_of([(log, plans_of(log)) for log in logs.values()])
        for (uid, log), diff in zip(logs.items(), found, strict=True):
            last = next((each.stamp for each in reversed(log) if each.stamp.task_id), None)
            self._tasks[uid] = last and Task(
                last.task_id,
                uid.partition(f"{last.task_id} ")[2],
                last.plan,
                last.title,
                tuple(log),
                diff,
            )
        return [task for uid in uids if (task := self._tasks[uid])]

    @cached_property
    def local_tasks(self) -> list[Task]:
        """The tasks that have a commit which is not on trunk."""
        return self.tasks(uid for uid, log in self.logs.items() if not all(c.landed for c in log))

    def changes_of(self, commits: Sequence[Commit]) -> list[Mapping[str, Change]]:
        found = diffs.changes((commit.parent_tree, commit.tree) for commit in commits)
        return [found[commit.parent_tree, commit.tree] for commit in commits]

    def strays(self, candidates: Sequence[Commit], *, in_task: bool = False) -> list[Commit]:
        """Those of the unowned commits that are neither exempt nor excused."""
        is_free = self.is_plan if in_task else self.is_free
        return self.unexcused(
            [
                commit
                for commit, changes in zip(candidates, self.changes_of(candidates), strict=True)
                if ownership.needs_task(commit, changes, self.policy, is_free)
                or (commit.is_empty and commit.stamp.damage)
            ]
        )

    def unexcused(self, commits: list[Commit]) -> list[Commit]:
        """An excuse is for one commit's diff, so it survives a rebase and lapses on an amend."""
        excuses = [excuse for commit in self.open for excuse in commit.stamp.excused]
        if not (excuses and commits):
            return commits
        named = {excuse.sha for excuse in excuses}
        spare = [excuse.fingerprint for excuse in excuses if excuse.sha not in self.by_sha]
        left = []
        for commit, diff in zip(commits, diffs_of([([c], ()) for c in commits]), strict=True):
            if "excuse" in self.policy.deny and not commit.is_empty:
                left.append(commit)
            elif commit.sha in named:
                continue
            elif diff.fingerprint in spare:
                spare.remove(diff.fingerprint)
            else:
                left.append(commit)
        return left

    @cached_property
    def edited_merges(self) -> dict[Commit, list[str]]:
        """The unexcused merges that differ from git's own, with the files in which they do."""
        found = {}
        for merge in self.unexcused([commit for commit in self.open if commit.is_merge]):
            if paths := [path for path in merges.hand_edits(merge) if not self.is_plan(path)]:
                found[merge] = paths
        return found

    def evidence_for_tree(self, tree: str) -> Evidence:
        """What the last task commit was stamped with, if this is the very content that it had."""
        last = next((c for c in reversed(self.open) if c.stamp.task_id and not c.is_empty), None)
        task = last and next((each for each in self.local_tasks if last in each.commits), None)
        # A rebase keeps the stamp but not its base, and an edit without hooks not its fingerprint.
        if last and task and last.stamp in task.current_stamps and last.stamp.base == task.base_sha:
            changed = diffs.between(last.tree, tree)
            if all(map(self.is_plan, changed)):
                return last.stamp.evidence
        return Evidence()

    def has_plan_work(self) -> bool:
        """Whether these commits begin a task or add a plan."""
        return any(commit.stamp.task_id for commit in self.open) or bool(self.added_plans())

    def added_plans(self) -> list[str]:
        commits = [commit for commit in self.open if not (commit.is_merge or commit.is_empty)]
        return [
            path
            for changes in self.changes_of(commits)
            for path, change in changes.items()
            if not change.old and is_plan_path(path, self.policy.plans)
        ]

    def start_of_latest_plan(self) -> str | None:
        """The commit before the first that was made for the plan last worked on."""
        stamped = [commit for commit in self.open if commit.stamp.task_id]
        plan = next((each.stamp.plan for each in reversed(stamped) if each.stamp.plan), "")
        first = next((each for each in stamped if each.stamp.plan == plan), None)
        return self.opening_of(first).before if first else None

    def whole_diff(self, base: str, tip: str) -> Diff:
        """Everything between two commits but plans: what a final review covers."""
        stretch = Stretch(base, history.tree_of(base), history.tree_of(tip))
        changes = diffs.between(stretch.old_tree, stretch.new_tree)
        # Not the policy's places: this must come out the same under the base's policy.
        plans = plans_of(self.open) | {path for path in changes if is_plan_path(path, None)}
        edits = task_diff.compose([(stretch, changes)], plans)
        return Diff(edits, diffs.fingerprints([edits])[0])

    def final_task(self, base: str) -> Task | None:
        """The task that holds the final review of the work since `base`."""
        finals = [task for task in self.local_tasks if task.task_id == FINAL]
        if not finals or finals[-1].commits[-1].sha in ownership.ancestors(base, self.by_sha):
            return None
        return finals[-1]

    def has_final_approval(self, task: Task) -> bool:
        """Whether a final review passed with these fixes in it, whatever has come since."""
        passed = (stamp for stamp in task.current_stamps if stamp.verdicts)
        return any(
            not ReviewState(task, self.policy, each.branch_fingerprint).due for each in passed
        )
