"""A task, as its commits describe it."""

from collections.abc import Iterable
from functools import cached_property
from itertools import zip_longest

from sdd_hooks.model.diff import Diff
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit, Maker, Mark, Stamp
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.quick_typing import NamedTuple, TypeVar
from sdd_hooks.model.review import FINAL, TASK_STAGES, Question
from sdd_hooks.model.scope import Addition

_T = TypeVar("_T")


def distinct(items: Iterable[_T]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(items))


class Ruling(NamedTuple):
    reason: str
    by: str


class Task(NamedTuple):
    uid: str
    task_id: str  # as the plan numbers it now, where the plan is known
    plan: str
    title: str
    commits: tuple[Commit, ...] = ()  # oldest first, with its records and what it adopted
    diff: Diff = Diff()
    stamps: tuple[Stamp, ...] = ()  # theirs; only those about this very diff have its fingerprint
    started: StartedTask | None = None  # what the ledger knows of it

    @classmethod
    def from_ledger(cls, started: StartedTask) -> "Task":
        """Return the task without its commits."""
        return cls(started.uid, started.task_id, started.scope.plan, started.title, started=started)

    @property
    def first_id(self) -> str:
        return self.uid.rpartition(" ")[0]

    @property
    def key(self) -> str:
        return self.uid.rpartition(" ")[2]

    @property
    def is_final_fixes(self) -> bool:
        """Tell whether this is the work that mends what the final review found."""
        return self.task_id == FINAL

    @property
    def is_ad_hoc(self) -> bool:
        return not (self.plan or self.is_final_fixes)

    @cached_property
    def work(self) -> list[Commit]:
        return [commit for commit in self.commits if not commit.is_record]

    @property
    def base_sha(self) -> str | None:
        if self.commits:
            return self.commits[0].before
        return (self.started and self.started.base.sha) or None

    @property
    def head_sha(self) -> str | None:
        return next((commit.sha for commit in reversed(self.work) if commit.sha), None)

    @cached_property
    def current_stamps(self) -> list[Stamp]:
        """Return the stamps that were made for the diff as it is now."""
        return [stamp for stamp in self.stamps if stamp.fingerprint == self.diff.fingerprint]

    @cached_property
    def evidence(self) -> Evidence:
        """Return what was last stamped about this very diff."""
        sound = [s for s in self.current_stamps if (s.outcomes or s.no_tests) and not s.damage]
        latest = sound[-1] if sound else Stamp()
        proving = [stamp for stamp in self.stamps if stamp.red or stamp.trial or stamp.earlier]
        if not proving:
            return latest.evidence
        return latest.evidence._replace(
            red=distinct(run for s in proving for run in s.red),
            trial=next((s.trial for s in reversed(proving) if s.trial), None),
            earlier=distinct(run for s in proving for run in s.earlier),
        )

    @property
    def implementers(self) -> tuple[str, ...]:
        return distinct(name for stamp in self.stamps for name in stamp.implementers)

    @property
    def makers(self) -> tuple[Maker, ...]:
        return distinct(maker for stamp in self.stamps for maker in stamp.makers)

    @cached_property
    def stamped_patterns(self) -> tuple[str, ...]:
        return distinct(pattern for stamp in self.stamps for pattern in stamp.scope)

    @cached_property
    def additions(self) -> tuple[Addition, ...]:
        pending = self.started.scope.additions if self.started else ()
        return distinct([*(added for s in self.stamps for added in s.additions), *pending])

    @property
    def adoptions(self) -> tuple[Mark, ...]:
        return distinct(mark for stamp in self.stamps for mark in stamp.adopts)

    @property
    def questions(self) -> tuple[Question, ...]:
        pairs = (pair for s in self.stamps for pair in zip(s.questions, s.answers, strict=False))
        stamped = (Question(text, said.text, by_agent=said.by_agent) for text, said in pairs)
        pending = self.started.questions if self.started else ()
        unflagged = (
            Question(q.text, q.answer, by_agent=q.by_agent) if q.answer else q for q in pending
        )
        return distinct([*stamped, *unflagged])

    @property
    def open_question(self) -> Question | None:
        pending = self.started.questions if self.started else ()
        return next((question for question in pending if not question.answer), None)

    @property
    def concerns(self) -> tuple[str, ...]:
        pending = self.started.concerns if self.started else ()
        return distinct([*(concern for s in self.stamps for concern in s.concerns), *pending])

    @property
    def rulings(self) -> tuple[Ruling, ...]:
        ruled = (stamp for stamp in self.stamps if stamp.rulings)
        pairs = (pair for s in ruled for pair in zip_longest(s.rulings, s.by, fillvalue=""))
        return distinct(Ruling(*pair) for pair in pairs)

    @property
    def is_open(self) -> bool:
        """Tell whether this branch answers for it. Mere records of landed code do not count."""
        if work := self.work:
            return any(not commit.landed for commit in work)
        return bool(self.commits and self.current_stamps) and not self.commits[-1].landed

    @property
    def has_changes_here(self) -> bool:
        return bool(self.diff.edits) and self.is_open

    @property
    def is_skipped(self) -> bool:
        return bool(self.stamps and self.stamps[-1].skip) and not self.has_changes_here


class Subject(NamedTuple):
    """What a review is of: a task, or the branch."""

    name: str
    stages: tuple[str, ...]
    task: Task  # it holds the records and the fixes. The branch has one of its own for them
    base: str | None
    diff: Diff
    commits: tuple[Commit, ...]
    stamps: tuple[Stamp, ...]  # those that may hold its verdicts
    implementers: tuple[str, ...]

    @classmethod
    def of(cls, task: Task) -> "Subject":
        work = (task.base_sha, task.diff, task.commits, task.stamps, task.implementers)
        return cls(task.task_id, TASK_STAGES, task, *work)

    @property
    def is_branch(self) -> bool:
        return self.task.is_final_fixes

    @property
    def head_sha(self) -> str | None:
        work = (commit.sha for commit in reversed(self.commits) if not commit.is_record)
        return next(filter(None, work), None)
