"""Commits, what their trailers say, and the diffs between them."""

from typing import NamedTuple

from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.review import Question, Verdict
from sdd_hooks.model.scope import Addition

FORMAT_VERSION = 1
FINAL = "final"  # the task that holds the final review and its fixes


def task_uid(task_id: str, key: str) -> str:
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


class Stamp(NamedTuple):
    """A commit's `Sdd-` trailers."""

    task_id: str = ""
    plan: str = ""
    title: str = ""
    key: str = ""
    base: str = ""
    head: str = ""
    fingerprint: str = ""
    branch_fingerprint: str = ""
    implementers: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    additions: tuple[Addition, ...] = ()
    adopts: tuple[Mark, ...] = ()
    evidence: Evidence = Evidence()
    wip: str = ""
    no_task: str = ""
    questions: tuple[Question, ...] = ()
    concerns: tuple[str, ...] = ()
    cycles: tuple[int, int] = (0, 0)  # spec and quality rejections that `fold` took out
    rulings: tuple[str, ...] = ()
    skip: str = ""
    excused: tuple[Excuse, ...] = ()
    by: str = ""
    verdicts: tuple[Verdict, ...] = ()
    damage: tuple[str, ...] = ()  # what is wrong with the trailers

    @property
    def decides(self) -> bool:
        return bool(self.verdicts or self.rulings or self.skip or self.excused)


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
        return self.message.partition("\n")[0]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def is_empty(self) -> bool:
        return self.tree == self.parent_tree

    @property
    def is_record(self) -> bool:
        return self.is_empty and self.stamp.decides

    @property
    def before(self) -> str:
        """The first parent, or the empty tree."""
        return self.parents[0] if self.parents else self.parent_tree


class Change(NamedTuple):
    old: str  # "mode blob", or "" where there is no file
    new: str


class Stretch(NamedTuple):
    """Commits of one task that nothing else interrupts."""

    before: str
    old_tree: str
    new_tree: str


class Edit(NamedTuple):
    """What a task did to one file, for as long as nobody else touched it."""

    path: str
    change: Change
    stretch: Stretch


class Diff(NamedTuple):
    edits: tuple[Edit, ...]  # in git's order of paths
    fingerprint: str
    plan_deleted: bool = False  # the plan is left out of the edits, so this is noted apart

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(edit.path for edit in self.edits))
