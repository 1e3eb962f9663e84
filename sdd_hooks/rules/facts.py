"""The judge's input. It is gathered beforehand, in `state/`, so that no rule starts git."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sdd_hooks.model.evidence import Evidence, Outcome
from sdd_hooks.model.history import Commit, RemovedTask
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import Verdict
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.step import Step
from sdd_hooks.model.task import Task
from sdd_hooks.rules.reviews import ReviewState


class Tested(NamedTuple):
    """What is known about the tests of one content."""

    name: str
    paths: Sequence[str]  # what it changes
    evidence: Evidence
    known: Sequence[Outcome] = ()  # runs on any content, which show how the project is tested
    is_required: bool = True  # if not, only a failure counts against it
    commit: str | None = None
    differs: Sequence[str] = ()  # from what the last run saw
    uncommitted: Sequence[str] = ()  # files that a run would see, and the content lacks
    before: Step | None = None  # what a run needs first if it is to count
    after: Step | None = None  # and what it needs afterwards
    leave: Step | None = None  # keeps a reason from being given for another task


class Work(NamedTuple):
    """A task's diff."""

    task: Task
    admissions: Sequence[Admission]
    reformatted: Sequence[str]  # files not named exactly, in which only white space changed
    tested: Tested
    take_up: Step | None = None  # makes it the started task, if it is not
    adopts: Sequence[Commit] = ()  # those of its commits that no stamp has claimed yet
    hand_over: Step | None = None  # closes it, and starts the task that the staged files are for
    is_commit_all: bool = False  # it is being committed with -a, which keeps nothing staged
    overtaken: Collection[str] = ()  # refused files that other work has changed since it did


class Progress(NamedTuple):
    """How far the reviews of a task, or of the branch, have come."""

    reviews: ReviewState
    first: Step | None = None  # the very next command, where more than history is known
    can_leave: bool = False  # `stop` would settle it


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
    cause: str = ""  # what is known of why it has no task
    ways: tuple[Step, ...] = ()  # how it could get one
    onto: Step | None = None  # names the base that it, or one before it, seems to come from


class EditedMerge(NamedTuple):
    commit: Commit
    paths: Sequence[str]


class Facts(NamedTuple):
    policy: Policy
    work: Sequence[Work] = ()
    tasks: Sequence[Progress] = ()
    unowned: Sequence[Unowned] = ()
    contents: Sequence[Tested] = ()  # whole trees, as against a task's diff
    merges: Sequence[EditedMerge] = ()
    final: Progress | None = None  # None until it has begun
    unpassed_fixes: Sequence[Task] = ()  # for a final review, and no final review has passed them
    has_commits: bool = True
    to_do: Sequence[str] = ()
    removed: Sequence[RemovedTask] = ()
    put_back: Step | None = None  # restores them to their plan
    verdict: tuple[ReviewState, Verdict] | None = None  # one that is being recorded
    dead_hooks: Sequence[str] = ()
