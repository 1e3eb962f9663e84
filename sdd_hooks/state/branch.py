"""The checked-out branch: its history together with what the ledger knows of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.history import FINAL, Commit, Diff
from sdd_hooks.model.ledger import BranchState, Ledger, StartedTask
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import one_line
from sdd_hooks.rules import ownership
from sdd_hooks.rules.reviews import ReviewState
from sdd_hooks.state.task_history import TaskHistory, diffs_of, plans_of
from sdd_hooks.store import history, ledger, repo
from sdd_hooks.store.policy import read_policy
from sdd_hooks.store.repo import Repo
from sdd_hooks.store.trunk import Trunk, find_trunk

DETACHED = "HEAD"  # no branch can have this name


def declared_actor(typed: str | None = None) -> str:
    return one_line(typed or "") or one_line(os.environ.get("SDD_ACTOR", ""))


def own_address() -> str:
    fallback = os.environ.get("GIT_AUTHOR_EMAIL") or os.environ.get("EMAIL") or ""
    if address := one_line(repo.config("user.email") or fallback):
        return address
    raise CannotRunError(
        "nothing says who you are: there is no --as, $SDD_ACTOR or user.email",
        'git config user.email "<your address>"',
    )


class Branch:
    """A snapshot: open it again after anything has changed."""

    def __init__(self, where: Repo, *, narrow: bool = False) -> None:
        """`narrow` reads history only back to the started task's base: all that a hook needs."""
        self.repo = where
        self.ledger = ledger.read_ledger(where)
        self.name = where.branch or DETACHED
        self._follow_rename()
        self.state = self.ledger.branches.get(self.name, BranchState({}))
        self.started = self.state.started
        self._narrow = narrow

    def _follow_rename(self) -> None:
        """`git branch -m` takes the started task along."""
        states = dict(self.ledger.branches)
        is_new = self.repo.head and self.repo.branch and self.name not in states
        if is_new and any(state.started for state in states.values()):
            former = (name for name in repo.former_names(self.name) if name in states)
            if (name := next(former, None)) and not repo.resolve_commit(f"refs/heads/{name}"):
                states[self.name] = states.pop(name)
                self.ledger = self.ledger._replace(branches=states)

    @classmethod
    def open(cls) -> "Branch":
        return cls(repo.enter())

    @classmethod
    @contextmanager
    def editing(cls) -> Iterator["Branch"]:
        """The branch, with other writers held off. HEAD is read once the lock is ours."""
        with ledger.locked(repo.enter()):
            yield cls.open()

    def save(self, state: BranchState | None = None, book: Ledger | None = None) -> None:
        book = book or self.ledger
        if state is not None:
            book = book._replace(branches=book.branches | {self.name: state})
        if book != self.ledger:
            ledger.write_ledger(self.repo, book)

    def state_with(self, changed: StartedTask) -> BranchState:
        if self.started and self.started.uid == changed.uid:
            return self.state._replace(started=changed)
        stopped = (changed if each.uid == changed.uid else each for each in self.state.stopped)
        return self.state._replace(stopped=tuple(stopped))

    @cached_property
    def policy(self) -> Policy:
        return self.started.policy if self.started else read_policy()

    def policy_has_changed(self) -> bool:
        """Whether the file says something else than the started task read in it."""
        try:
            return self.started is not None and read_policy() != self.started.policy
        except CannotRunError:
            return True

    @cached_property
    def trunk(self) -> Trunk:
        return find_trunk(self.policy.trunk)

    @cached_property
    def history(self) -> TaskHistory:
        trunks = self.trunk.landed(self.repo.branch)
        floor = self.started.base.sha if self._narrow and self.started else ""
        commits = history.read_history(self.repo, self.repo.head, trunks, floor)
        if not self._narrow:
            history.require_whole(self.repo, (each for each in commits if each.stamp.task_id))
        return TaskHistory(commits, self.policy, self.state.plan)

    @cached_property
    def head_tree(self) -> str:
        return history.tree_of(self.repo.head) if self.repo.head else self.repo.empty_tree

    @cached_property
    def base(self) -> str:
        """Where the branch leaves trunk. On trunk itself, where work on the latest plan began."""
        if not self.repo.head:
            return self.repo.empty_tree
        if trunks := self.trunk.landed(self.repo.branch):
            return history.merge_base(self.repo.head, trunks) or self.repo.empty_tree
        return self.history.start_of_latest_plan() or self.repo.head

    @cached_property
    def whole_diff(self) -> Diff:
        return self.history.whole_diff(self.base, self.repo.head or self.repo.empty_tree)

    def actor(self, declared: str | None = None) -> str:
        return declared_actor(declared) or own_address()

    def assignment(self, uid: str) -> StartedTask | None:
        known = (self.started, *self.state.stopped)
        return next((each for each in known if each and each.uid == uid), None)

    def with_ledger(self, task: Task) -> Task:
        return task._replace(assignment=self.assignment(task.uid))

    def is_started(self, task: Task) -> bool:
        return self.started is not None and self.started.uid == task.uid

    def task_of(self, assignment: StartedTask) -> Task:
        """The task as its commits have it, which may be none."""
        found = self.history.tasks([assignment.uid])
        return self.with_ledger(found[0]) if found else self._task(assignment, [])

    def as_next_stamped(self, assignment: StartedTask, staged: Commit | None = None) -> Task:
        """The started task with the commits that its next stamp adopts, and the one being made."""
        own = self.history.counted([assignment.uid])[assignment.uid]
        shas = {commit.sha for commit in (*own, *self.adoptable)}
        commits = [commit for commit in self.history.commits if commit.sha in shas]
        return self._task(assignment, [*commits, *filter(None, [staged])])

    def _task(self, assignment: StartedTask, commits: list[Commit]) -> Task:
        plan = assignment.scope.plan
        (diff,) = diffs_of([(commits, plans_of(commits) | {plan})])
        task_id, key, title = assignment[:3]
        return Task(task_id, key, plan, title, tuple(commits), diff, assignment)

    def standing(self, task: Task) -> ReviewState:
        diff = self.whole_diff if task.task_id == FINAL else task.diff
        ours = task.is_open or self.is_started(task)
        return ReviewState(
            task, self.policy, diff.fingerprint, self.ledger.rejections if ours else ()
        )

    @cached_property
    def adoptable(self) -> list[Commit]:
        """The unstamped commits made on this branch since the started task's base."""
        book = self.history
        if not (self.started and self.repo.head and book.unowned):
            return []
        line = ownership.first_parents(self.repo.head, book.by_sha)
        base = ownership.find_since(self.started.base, line)
        if base is None:  # it was dropped, or is on trunk: what it had before it stays its own
            base = history.merge_base(self.repo.head, [self.started.base.sha]) or ""
        # What a merge brings in is not the task's, unless there is no other way to account for it.
        reach = book.open if "excuse" in self.policy.deny else line
        since_base = {commit.sha for commit in reach} - ownership.ancestors(base, book.by_sha)
        start = ownership.find_since(self.started.started_at, line)
        before_start = ownership.ancestors(self.repo.head if start is None else start, book.by_sha)
        recent = [commit for commit in book.unowned if commit.sha in since_base]
        in_task = book.strays(
            [each for each in recent if each.sha not in before_start], in_task=True
        )
        earlier = book.strays([each for each in recent if each.sha in before_start])
        return [commit for commit in (*earlier, *in_task) if not commit.is_empty]

    def strays(self) -> list[Commit]:
        """The commits of no task that came after this branch's first task began."""
        book = self.history
        bases = [task.commits[0].before for task in book.local_tasks if task.is_open][:1]
        if began := self.state.began:
            found = ownership.find_mark(began, book.commits)
            bases += [found.sha] if found else [] if began.sha else [""]
        if not (bases and book.unowned):
            return []
        earlier = set.intersection(*(ownership.ancestors(base, book.by_sha) for base in bases))
        later = book.strays([commit for commit in book.unowned if commit.sha not in earlier])
        return list({commit.sha: commit for commit in (*later, *self.adoptable)}.values())

    def require_settled(self) -> None:
        """Records and starts hang on HEAD, so git must not be in the middle of moving it."""
        if busy := "rebase" if self.repo.rebasing else "merge" if self.repo.merging else "":
            raise CannotRunError(
                f"a {busy} is in progress: finish it first",
                f"git {busy} --continue",
                f"git {busy} --abort",
            )
