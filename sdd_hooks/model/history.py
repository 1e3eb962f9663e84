"""Commits, and what their trailers say."""

from collections.abc import Sequence

from sdd_hooks.model.evidence import Evidence, Outcome, Trial
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import Dismissal, Question, QuestionAnswer, Verdict
from sdd_hooks.model.scope import Addition, Promise
from sdd_hooks.model.text import one_line


def task_uid(task_id: str, key: str) -> str:
    """Return what names a task for good: its first id, and its key."""
    return f"{task_id} {key}"


class Mark(NamedTuple):
    """A commit, with enough about it to find it again after a rebase."""

    sha: str = ""  # empty before the first commit
    time: int = 0
    subject: str = ""


class Excuse(NamedTuple):
    sha: str
    fingerprint: str
    reason: str


class Maker(NamedTuple):
    """The agent that played a role, where we saw it."""

    role: str
    agent: str  # its program, and its model if that is known


class RemovedTask(NamedTuple):
    """A task that this branch took out of its plan, undone."""

    task_id: str
    title: str


class Shipped(NamedTuple):
    """A task that a squash brought to trunk."""

    status: str
    task_id: str
    key: str
    plan: str
    title: str


class Stamp(NamedTuple):
    """A commit's `Sdd-` trailers. Each field has its rows in `store/stamps.py`."""

    task_id: str = ""
    plan: str = ""
    title: str = ""
    key: str = ""
    base: str = ""
    onto: str = ""
    head: str = ""
    fingerprint: str = ""
    blobs: str = ""
    places: str = ""
    branch_fingerprint: str = ""
    branch_blobs: str = ""
    implementers: tuple[str, ...] = ()
    makers: tuple[Maker, ...] = ()
    scope: tuple[str, ...] = ()
    additions: tuple[Addition, ...] = ()
    adopts: tuple[Mark, ...] = ()
    red: tuple[Outcome, ...] = ()
    trial: Trial | None = None
    earlier: tuple[Outcome, ...] = ()
    undelivered: tuple[Promise, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    no_tests: str = ""
    known_failure: str = ""
    left_out: str = ""
    instead_of: str = ""
    notices: tuple[str, ...] = ()
    wip: str = ""
    no_task: str = ""
    questions: tuple[str, ...] = ()
    answers: tuple[QuestionAnswer, ...] = ()
    concerns: tuple[str, ...] = ()
    removed: tuple[RemovedTask, ...] = ()
    squash: str = ""
    shipped: tuple[Shipped, ...] = ()
    cycles: tuple[int, ...] = ()  # spec and quality rejections that `fold` took out
    rulings: tuple[str, ...] = ()
    skip: str = ""
    excused: tuple[Excuse, ...] = ()
    by: tuple[str, ...] = ()  # one for each ruling, or one for the skip or the excuses
    fixed: tuple[str, ...] = ()  # ids of findings
    dismissed: tuple[Dismissal, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    damage: tuple[str, ...] = ()  # what is wrong with the trailers

    @property
    def uid(self) -> str:
        return task_uid(self.task_id, self.key)

    @property
    def is_whole(self) -> bool:
        """Tell whether it names its task in full, and leaves nothing to earlier stamps."""
        return bool(self.title and self.base)

    @property
    def decides(self) -> bool:
        return bool(self.verdicts or self.rulings or self.skip or self.excused or self.dismissed)

    @property
    def evidence(self) -> Evidence:
        runs = (self.outcomes, self.no_tests, self.known_failure, self.red, self.left_out)
        return Evidence(*runs, self.trial, self.earlier, self.instead_of, self.notices)

    def with_evidence(self, evidence: Evidence) -> "Stamp":
        fields = evidence._asdict()
        return self._replace(known_failure=fields.pop("excuse"), **fields)

    def with_questions(self, questions: Sequence[Question]) -> "Stamp":
        answers = (QuestionAnswer(each.answer, each.by_agent) for each in questions)
        return self._replace(questions=tuple(each.text for each in questions), answers=(*answers,))

    def fingerprint_for(self, verdict: Verdict) -> str:
        return self.branch_fingerprint if verdict.is_final else self.fingerprint


class Commit(NamedTuple):
    sha: str  # empty for the commit that is being made
    tree: str
    parents: tuple[str, ...]
    parent_tree: str
    author: str = ""
    time: int = 0
    message: str = ""
    stamp: Stamp = Stamp()
    landed: bool = False  # it is on trunk

    @property
    def subject(self) -> str:
        return one_line(self.message.partition("\n")[0])

    @property
    def name(self) -> str:
        kind = "merge" if self.is_merge else "commit"
        return f"{kind} {self.sha[:7]} ({self.subject})" if self.sha else "this commit"

    @property
    def mark(self) -> Mark:
        return Mark(self.sha, self.time, self.subject)

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def is_empty(self) -> bool:
        return self.tree == self.parent_tree

    @property
    def is_record(self) -> bool:
        return self.is_empty and (self.stamp.decides or bool(self.stamp.head))

    @property
    def is_folded(self) -> bool:
        return bool(self.stamp.verdicts) and not self.is_empty

    @property
    def before(self) -> str:
        """Return the first parent, or the empty tree."""
        return self.parents[0] if self.parents else self.parent_tree


def name_for_skipping(task: RemovedTask) -> str:
    """Return an id for a removed task. Its own may have gone to other work."""
    return f"{task.task_id}-removed"
