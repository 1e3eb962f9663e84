"""The judge's input. It is gathered beforehand, in `state/facts/`, so that no rule starts git."""

from collections.abc import Collection, Sequence

from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit, RemovedTask
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import Verdict
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.task import Task
from sdd_hooks.rules.reviews import Reviews


class Tested(NamedTuple):
    """What is known about the tests of one content."""

    name: str
    paths: Sequence[str]  # what it changes
    evidence: Evidence
    is_required: bool = True  # if not, only a failure counts against it
    task: Task | None = None  # whose diff it has, unless it stands as a whole
    tree: str = ""  # if it is not HEAD's
    differs: Sequence[str] = ()  # from what the last run saw
    left_out: Sequence[str] = ()  # uncommitted files that its run saw. Their names are private


class Work(NamedTuple):
    """A task's diff."""

    task: Task
    admissions: Sequence[Admission]
    reformatted: Sequence[str]  # files not named exactly, in which only white space changed
    tested: Tested

    @property
    def strays(self) -> list[Admission]:
        return [each for each in self.admissions if not each.allowed]


class Claim(NamedTuple):
    """A task's on a file that was changed outside any task."""

    path: str
    task_id: str
    plan: str
    is_to_create: bool


class Unowned(NamedTuple):
    """A commit of no task. Its id is empty if it is being made."""

    commit: Commit
    paths: Collection[str]
    plans: Collection[str] = ()  # those of its paths that are used as plans
    notes: Collection[str] = ()  # and those that are a plan's design or specification
    is_plan_under_way: bool = True
    is_in_task: bool = False  # it was made while a task was started
    is_excused: bool = False
    bookkeeping: Collection[str] = ()
    kind: str = ""  # what ordinary kind of commit it is, if any: a revert, say
    claims: Sequence[Claim] = ()


class EditedMerge(NamedTuple):
    commit: Commit
    paths: Sequence[str]


class Facts(NamedTuple):
    policy: Policy
    work: Sequence[Work] = ()
    tasks: Sequence[Reviews] = ()
    unowned: Sequence[Unowned] = ()
    contents: Sequence[Tested] = ()  # whole trees, as against a task's diff
    merges: Sequence[EditedMerge] = ()
    final: Reviews | None = None  # None until it has begun
    unpassed_fixes: Sequence[Task] = ()  # for a final review, and no final review has passed them
    has_commits: bool = True
    to_do: Sequence[str] = ()
    removed: Sequence[RemovedTask] = ()
    verdict: tuple[Reviews, Verdict] | None = None  # one that is being recorded
    dead_hooks: Sequence[str] = ()
    is_resuming: bool = False  # the task that is being started is unfinished too
    skipping: Sequence[Task] = ()

    @property
    def reviews(self) -> list[Reviews]:
        return [*self.tasks, self.final] if self.final else [*self.tasks]

    @property
    def tested(self) -> list[Tested]:
        return [*(work.tested for work in self.work), *self.contents]
