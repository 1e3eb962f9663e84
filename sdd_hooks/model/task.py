"""A task, as its commits describe it."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit, Diff, Mark, Stamp, task_uid
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.review import Finding, Question
from sdd_hooks.model.scope import Addition

_T = TypeVar("_T")


def distinct(items: Iterable[_T]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(items))


class Task(NamedTuple):
    task_id: str
    key: str
    plan: str
    title: str
    commits: tuple[Commit, ...]  # oldest first, with its records and what it adopted
    diff: Diff
    assignment: StartedTask | None = None  # what the ledger knows of it

    @property
    def uid(self) -> str:
        return task_uid(self.task_id, self.key)

    @property
    def stamps(self) -> list[Stamp]:
        return [commit.stamp for commit in self.commits if commit.stamp.task_id]

    @property
    def work(self) -> list[Commit]:
        return [commit for commit in self.commits if not commit.is_record]

    @property
    def base_sha(self) -> str | None:
        if self.commits:
            return self.commits[0].before
        return (self.assignment and self.assignment.base.sha) or None

    @property
    def head_sha(self) -> str | None:
        return next((commit.sha for commit in reversed(self.work) if commit.sha), None)

    @property
    def current_stamps(self) -> list[Stamp]:
        """The stamps that were made for the diff as it is now."""
        return [stamp for stamp in self.stamps if stamp.fingerprint == self.diff.fingerprint]

    @property
    def evidence(self) -> Evidence:
        """What was last stamped about this very diff."""
        stamped = (stamp.evidence for stamp in reversed(self.current_stamps) if not stamp.damage)
        latest = next((each for each in stamped if each.outcomes or each.no_tests), Evidence())
        return latest._replace(red=distinct(r for s in self.stamps for r in s.evidence.red))

    @property
    def implementers(self) -> tuple[str, ...]:
        return distinct(name for stamp in self.stamps for name in stamp.implementers)

    @property
    def additions(self) -> tuple[Addition, ...]:
        pending = self.assignment.scope.additions if self.assignment else ()
        return distinct([*(added for s in self.stamps for added in s.additions), *pending])

    @property
    def adoptions(self) -> tuple[Mark, ...]:
        return distinct(mark for stamp in self.stamps for mark in stamp.adopts)

    @property
    def questions(self) -> tuple[Question, ...]:
        pending = self.assignment.questions if self.assignment else ()
        unflagged = (Question(q.text, q.answer) if q.answer else q for q in pending)
        return distinct([*(asked for s in self.stamps for asked in s.questions), *unflagged])

    @property
    def concerns(self) -> tuple[str, ...]:
        pending = self.assignment.concerns if self.assignment else ()
        return distinct([*(concern for s in self.stamps for concern in s.concerns), *pending])

    @property
    def minor_findings(self) -> tuple[Finding, ...]:
        """What reviewers let pass, and left for the final review to weigh."""
        verdicts = (verdict for stamp in self.stamps for verdict in stamp.verdicts)
        return distinct(
            each for verdict in verdicts for each in verdict.findings if not each.blocks
        )

    @property
    def is_open(self) -> bool:
        """Whether this branch answers for it. Records alone, of code that landed, do not count."""
        if self.work:
            return any(not commit.landed for commit in self.work)
        return bool(self.current_stamps) and not self.commits[-1].landed
