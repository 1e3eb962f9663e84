"""The checked-out branch: its history together with what the ledger knows of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from sdd_hooks.git import merges
from sdd_hooks.git.commits import merge_base, require_whole, tree_of
from sdd_hooks.git.entry import enter
from sdd_hooks.git.refs import DETACHED
from sdd_hooks.git.repo import Repo
from sdd_hooks.git.trunk import Trunk
from sdd_hooks.model.diff import Diff
from sdd_hooks.model.errors import CannotRunError, require_filled_in
from sdd_hooks.model.history import Commit
from sdd_hooks.model.ledger import BranchState, Ledger, StartedTask
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import TYPE_CHECKING
from sdd_hooks.model.step import Blank, shell
from sdd_hooks.model.task import Subject, Task
from sdd_hooks.model.text import one_line
from sdd_hooks.rules.facts import Unowned
from sdd_hooks.rules.ownership import exemption
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state import runs
from sdd_hooks.state.history import commit_graph, final_review
from sdd_hooks.state.history.diffing import with_commits
from sdd_hooks.state.history.tasks import TaskHistory
from sdd_hooks.state.ranges import Range, find_base, stamped_base
from sdd_hooks.store import ledger
from sdd_hooks.store.history import fork_point, read_history
from sdd_hooks.store.policy import committed_policy, denies_declared, read_policy

if TYPE_CHECKING:
    from sdd_hooks.git.worktree import Snapshot


def declared_actor(typed: str | None = None) -> str:
    name = one_line(typed or "") or one_line(os.environ.get("SDD_ACTOR", ""))
    require_filled_in([name])
    return name


class Branch:
    """A snapshot: open it again after anything has changed."""

    def __init__(self, where: Repo, *, narrow: bool = False) -> None:
        """`narrow` reads history only back to the started task's base: all that a hook needs."""
        self.repo, self.name = where, where.branch or DETACHED
        self.ledger = ledger.read_ledger(where)
        self._narrow = narrow

    @property
    def state(self) -> BranchState:
        return ledger.state_of(self.repo, self.ledger)

    @property
    def started(self) -> StartedTask | None:
        return self.state.started

    @classmethod
    def open(cls) -> "Branch":
        return cls(enter())

    def reopened(self) -> "Branch":
        return Branch(enter(), narrow=self._narrow)

    @classmethod
    @contextmanager
    def editing(cls) -> Iterator["Branch"]:
        """Yield the branch as it is once other writers are held off."""
        with ledger.locked(enter()):
            yield cls.open()

    @contextmanager
    def editing_runs(self) -> Iterator[None]:
        """Hold off other writers, and take in what they wrote. Runs change nothing in history."""
        with ledger.locked(self.repo):
            self.ledger = ledger.read_ledger(self.repo)
            yield

    def save(self, state: BranchState | None = None, whole: Ledger | None = None) -> None:
        whole = whole or self.ledger
        if state is not None:
            whole = whole._replace(branches=whole.branches | {self.name: state})
        if whole != self.ledger:
            ledger.write_ledger(self.repo, whole)
            self.ledger = whole

    def state_with(self, changed: StartedTask) -> BranchState:
        if self.started and self.started.uid == changed.uid:
            return self.state._replace(started=changed)
        stopped = (changed if each.uid == changed.uid else each for each in self.state.stopped)
        return self.state._replace(stopped=tuple(stopped))

    @cached_property
    def policy(self) -> Policy:
        return self.started.policy if self.started else read_policy()

    def by_committed_policy(self) -> "Branch":
        """Return the branch as HEAD's own policy has it, whatever was edited or read at a start."""
        branch, policy = Branch(self.repo), self.repo.head and committed_policy(self.repo.head)
        branch.policy = policy or Policy({}, {}, trunk=self.policy.trunk)
        return branch

    def policy_has_changed(self) -> bool:
        """Tell whether the file says something else than the started task read in it."""
        try:
            return self.started is not None and read_policy() != self.started.policy
        except CannotRunError:
            return True

    @cached_property
    def trunk(self) -> Trunk:
        """Return what this branch will be merged into. For the hooks, `start` has noted that."""
        found = find_base(self.repo, self.repo.branch, self.policy.trunk)
        return found if self._narrow else stamped_base(self.repo, found) or found

    @property
    def is_trunk(self) -> bool:
        return self.repo.branch == self.trunk.name

    @property
    def landed(self) -> tuple[str, ...]:
        return self.trunk.landed(self.repo.branch)

    @cached_property
    def history(self) -> TaskHistory:
        floor = self.started.base.sha if self._narrow and self.started else ""
        if floor == self.repo.head:  # a task's first commit need not even ask where trunk is
            return TaskHistory(self.repo, [], self.policy, self.state.plan)
        commits = read_history(self.repo, self.repo.head, self.landed, floor)
        if floor and any(not (each.stamp.task_id or each.is_empty) for each in commits):
            # Whether such a commit needs a task can turn on what came before the base.
            commits = read_history(self.repo, self.repo.head, self.landed)
        if not self._narrow:
            require_whole(self.repo, (each for each in commits if each.stamp.task_id))
        return TaskHistory(
            self.repo, commits, self.policy, self.state.plan, is_trunk=not self.landed
        )

    @property
    def tip(self) -> str:
        """Return HEAD or, before the first commit, the empty tree."""
        return self.repo.head or self.repo.empty_tree

    @cached_property
    def head_tree(self) -> str:
        return tree_of(self.repo.head) if self.repo.head else self.repo.empty_tree

    @cached_property
    def working_tree(self) -> "Snapshot":
        """Return the working tree as a run would note it."""
        from sdd_hooks.git import worktree  # a commit that is tested already has no need to look

        return worktree.snapshot(self.repo, self.worth_noting)

    def worth_noting(self, untracked: Sequence[str]) -> list[str]:
        own = self.started.scope.given if self.started else ()
        return runs.worth_noting(untracked, self.ledger.outputs, own)

    def next_commit(self, tree: str, author: str = "") -> Commit:
        """Return the commit, still without an id, that would put this tree on top of HEAD."""
        head = self.repo.head
        return Commit("", tree, (head,) if head else (), self.head_tree, author)

    @cached_property
    def base(self) -> str:
        """Return where the branch leaves trunk; on trunk, where work on the latest plan began."""
        if self.repo.head and self.landed:
            return fork_point(self.repo, self.repo.head, self.landed) or self.repo.empty_tree
        return self.history.start_of_plan() or self.tip

    @property
    def range(self) -> Range:
        """Return the branch's own work."""
        own_start = (self.base,) if self.base != self.repo.empty_tree else ()
        return Range(self.landed or own_start, self.tip, not self.landed, self.trunk)

    @cached_property
    def whole_diff(self) -> Diff:
        return final_review.whole_diff(self.history, self.base, self.tip)

    @property
    def own_address(self) -> str:
        fallback = os.environ.get("GIT_AUTHOR_EMAIL") or os.environ.get("EMAIL") or ""
        if address := one_line(self.repo.config.get("user.email") or fallback):
            return address
        raise CannotRunError(
            "nothing says who you are: there is no --as, $SDD_ACTOR or user.email",
            shell("git", "config", "user.email", Blank("your address")),
        )

    def actor(self, declared: str | None = None) -> str:
        return declared_actor(declared) or self.own_address

    def is_ours(self, reviews: Reviews, declared: str | None = None) -> bool:
        """Tell whether whoever acts here did the work, and so may not review it."""
        with suppress(CannotRunError):
            return not self.policy.allow_self_review and reviews.is_own_work(self.actor(declared))
        return False

    def with_ledger(self, task: Task) -> Task:
        return task._replace(started=self.state.task(task.uid))

    def is_started(self, task: Task) -> bool:
        return self.started is not None and self.started.uid == task.uid

    def task_of(self, started: StartedTask) -> Task:
        """Return the task as its commits have it, which may be none."""
        found = self.history.tasks([started.uid])
        return (
            found[0]._replace(started=started)
            if found
            else self._task(Task.from_ledger(started), [])
        )

    def as_next_stamped(self, task: Task, staged: Commit | None = None) -> Task:
        """Return the task with the commits that its next stamp adopts, and the one being made."""
        if not (self.started and self.is_started(task)):
            return task
        own = self.history.counted([task.uid])[task.uid]
        shas = {commit.sha for commit in (*own, *self.adoptable)}
        commits = [commit for commit in self.history.commits if commit.sha in shas]
        named = Task.from_ledger(self.started)._replace(task_id=task.task_id)
        return self._task(named, [*commits, staged] if staged else commits)

    def to_record(self, reviews: Reviews) -> Reviews:
        """Return the reviews with the commits that their next record adopts."""
        return self.reviews(self.as_next_stamped(reviews.task)) if self.adoptable else reviews

    def _task(self, named: Task, commits: list[Commit]) -> Task:
        return with_commits([(named, commits)], self.policy)[0]

    def reviews(self, task: Task) -> Reviews:
        """Return the reviews of a task or, given the fixes for its final review, of the branch."""
        is_open = task.is_open or self.is_started(task)
        remembered = [*self.ledger.rejections]
        if task.is_final_fixes:
            subject = final_review.subject_of(self.history, self.base, self.whole_diff, task)
            own = [e for e in remembered if is_open or e.fingerprint == subject.diff.fingerprint]
            return Reviews(subject, self._policy_for_passes, own)
        if is_open:
            remembered += self.history.rejections_besides(task)
            return Reviews(Subject.of(task), self._policy_for_passes, remembered)
        # What has landed stays approved, though declared passes have been denied since.
        deny = tuple(each for each in self.policy.deny if each != "declared")
        return Reviews(Subject.of(task), self.policy._replace(deny=deny))

    @cached_property
    def _policy_for_passes(self) -> Policy:
        """Return the policy, with trunk's ban on declared passes: `verify` will go by that."""
        verdicts = (each for commit in self.history.open for each in commit.stamp.verdicts)
        is_declared = any(each.passed and not each.is_witnessed for each in verdicts)
        if is_declared and self.landed and denies_declared(self.landed[0]):
            return self.policy._replace(deny=(*self.policy.deny, "declared"))
        return self.policy

    @cached_property
    def adoptable(self) -> list[Commit]:
        """Return the unstamped commits made on this branch since the started task's base."""
        found = (each for each in self._since_start if not each.commit.is_empty)
        return [each.commit for each in found if not exemption(each, self.policy)]

    @cached_property
    def _since_start(self) -> list[Unowned]:
        history, head = self.history, self.repo.head
        if not (self.started and head and history.unowned):
            return []
        line = commit_graph.first_parents(head, history.by_sha)
        base = commit_graph.find_since(self.started.base, line)
        if base is None:  # it was dropped, or is on trunk: what it had before it stays its own
            base = merge_base(head, [self.started.base.sha]) or ""
        # What a merge brings in is not the task's, unless there is no other way to account for it.
        reach = line if self.policy.allows("excuse") else history.open
        since_base = {commit.sha for commit in reach} - commit_graph.ancestors(base, history.by_sha)
        start = commit_graph.find_since(self.started.started_at, line)
        before_start = commit_graph.ancestors(head if start is None else start, history.by_sha)
        return [
            each._replace(is_plan_under_way=True, is_in_task=each.commit.sha not in before_start)
            for each in history.describe([c for c in history.unowned if c.sha in since_base])
        ]

    @cached_property
    def unowned(self) -> list[Unowned]:
        """Return the branch's commits of no task. With no trunk, those since its first task."""
        commits = self.history.unowned
        if commits and not self.landed:
            earlier = self._before_first_task()
            commits = [commit for commit in commits if commit.sha not in earlier]
        both = (*self.history.describe(commits), *self._since_start)
        found = list({each.commit.sha: each for each in both}.values())
        if any(each.commit.stamp.no_task for each in found):
            from sdd_hooks.state.history.claims import with_claims

            return with_claims(self.history, found, self.tip)
        return found

    def _before_first_task(self) -> set[str]:
        history = self.history
        bases = [task.commits[0].before for task in history.tasks_here if task.is_open][:1]
        if (began := self.state.began) and not began.sha:
            return set()
        if began and (found := commit_graph.find_mark(began, history.commits)):
            bases.append(found.sha)
        earlier = (commit_graph.ancestors(base, history.by_sha) for base in bases)
        return set(history.by_sha).intersection(*earlier)

    def require_settled(self) -> None:
        """Stop if git is in the middle of moving HEAD, on which records and starts hang."""
        if self.repo.merging and merges.is_trial(self.repo):  # to commit it could undo trunk's work
            cause = "`finish` is testing a merge here, or was killed while it did"
            raise CannotRunError(cause, shell("git", "merge", "--abort"))
        if busy := "rebase" if self.repo.rebasing else "merge" if self.repo.merging else "":
            raise CannotRunError(
                f"a {busy} is in progress: finish it first",
                shell("git", busy, "--continue"),
                shell("git", busy, "--abort"),
            )
