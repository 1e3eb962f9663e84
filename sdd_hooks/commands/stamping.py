"""The stamp that says what the facts about a task were."""

import os
import re
from collections.abc import Sequence

from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import one_line
from sdd_hooks.plans.identity import TITLE_CHARS
from sdd_hooks.rules.facts import Work
from sdd_hooks.scope.admission import undelivered
from sdd_hooks.state.branch import Branch
from sdd_hooks.store.trailers import defused

SUBJECT_CHARS = 72  # gitlint's limit


def masked(text: str) -> str:
    """Return someone's words as they may go into history: with no secret or home directory."""
    if not text:
        return text
    from sdd_hooks.store.secrets import mask_prose

    return mask_prose(text, os.environ)


def conventional_subject(kind: str, words: str) -> str:
    """Return a subject that the usual message linters accept."""
    text = re.sub(r"(?i)\bwip\b", "draft", defused(one_line(words)))
    first = text.partition(" ")[0]
    if first[1:] == first[1:].lower():
        text = text[:1].lower() + text[1:]
    if not text[:1].islower():  # commitlint takes `API keys` for a sentence
        text = f"do {text}"
    return f"{kind}: {text}"[:SUBJECT_CHARS].rstrip(" .,;:!?")


def naming(task: Task, base: str) -> Stamp:
    """Return the trailers that say which task, and which diff of it, a commit is about."""
    return Stamp(
        task_id=task.first_id,
        plan=task.plan,
        title=task.title[:TITLE_CHARS],
        key=task.key,
        base=base,
        onto=task.started.onto if task.started else "".join(s.onto for s in task.stamps[-1:]),
        fingerprint=task.diff.fingerprint,
        blobs=task.diff.blobs,
    )


def stamp_of(branch: Branch, work: Work, committer: str | None = None) -> Stamp:
    """Return the task's report as trailers. It repeats what earlier stamps said of the task."""
    task = work.task
    unstamped = [commit for commit in task.commits if commit in branch.adoptable]
    added = {addition.path for addition in task.additions}
    admitted = (each.pattern for each in work.admissions if each.allowed)
    stamp = naming(task, task.base_sha or branch.repo.empty_tree)._replace(
        implementers=_implementers(branch, task, unstamped, committer),
        scope=distinct(pattern for pattern in admitted if pattern not in added),
        additions=task.additions,
        undelivered=undelivered(task),
        adopts=distinct([*task.adoptions, *(commit.mark for commit in unstamped)]),
    )
    evidence, trial = work.tested.evidence, work.tested.evidence.trial
    return stamp.with_evidence(evidence._replace(trial=trial and trial._replace(cause="")))


def _implementers(
    branch: Branch, task: Task, unstamped: Sequence[Commit], committer: str | None
) -> tuple[str, ...]:
    """Return who has worked on the task. `committer` is None for a record, which is no work."""
    names = list(task.implementers)
    if task.started and (committer is not None or unstamped or not names):
        declared = [name for name in (task.started.actor, committer) if name]
        names += declared or [branch.own_address]
        if committer is not None and not declared:  # for `git commit --author`
            names.append(os.environ.get("GIT_AUTHOR_EMAIL", ""))
    # Our own address is accounted for already, under whatever name we declared.
    own = branch.repo.config.get("user.email")
    names += (commit.author for commit in unstamped if commit.author != own)
    return distinct(filter(None, map(one_line, names)))
