"""The stamp that says what an assessment found."""

import os
from collections.abc import Sequence

from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import one_line
from sdd_hooks.rules import ownership
from sdd_hooks.state.branch import Branch, own_address
from sdd_hooks.state.facts import Assessment
from sdd_hooks.store import repo

_TITLE_CHARS = 100


def naming(task: Task, base: str) -> Stamp:
    """The trailers that say which task, and which diff of it, a commit is about."""
    return Stamp(
        task_id=task.task_id,
        plan=task.plan,
        title=task.title[:_TITLE_CHARS],
        key=task.key,
        base=base,
        fingerprint=task.diff.fingerprint,
    )


def stamp_of(branch: Branch, assessment: Assessment, committer: str | None = None) -> Stamp:
    """The task's report, as trailers. It repeats all that earlier stamps said of the whole task."""
    task = assessment.task
    unstamped = [commit for commit in task.commits if commit in branch.adoptable]
    added = {addition.path for addition in task.additions}
    return naming(task, task.base_sha or branch.repo.empty_tree)._replace(
        implementers=_implementers(task, unstamped, committer),
        scope=distinct(
            each.pattern
            for each in assessment.admissions
            if each.allowed and each.pattern not in added
        ),
        additions=task.additions,
        adopts=distinct([*task.adoptions, *map(ownership.mark_of, unstamped)]),
        evidence=assessment.evidence,
    )


def _implementers(
    task: Task, unstamped: Sequence[Commit], committer: str | None
) -> tuple[str, ...]:
    """`committer` is None for a record, whose maker implements nothing."""
    names = list(task.implementers)
    if task.assignment and (committer is not None or unstamped or not names):
        names += [*filter(None, [task.assignment.actor, committer])] or _addresses(committer)
    # Our own address is accounted for already, under whatever name we declared.
    own = repo.config("user.email") if unstamped else None
    names += (commit.author for commit in unstamped if commit.author != own)
    return distinct(filter(None, map(one_line, names)))


def _addresses(committer: str | None) -> list[str]:
    """With no name declared: our own address and, for `git commit --author`, the author's."""
    return [own_address(), os.environ.get("GIT_AUTHOR_EMAIL", "") if committer is not None else ""]
