"""The tasks that a squash brought to trunk, with none of their own commits."""

import re
from collections.abc import Iterable, Iterator

from sdd_hooks.model.history import Commit, Shipped, task_uid
from sdd_hooks.store import stamps

_WRAPPED = r"\n(?![\w-]+:(?: |\n)|\s|\Z)"


def in_commits(commits: Iterable[Commit]) -> dict[str, Shipped]:
    """Return each such task by its uid."""
    found: dict[str, Shipped] = {}
    for commit in commits:
        # A commit's own stamp names one task at most.
        quotes_others = commit.message.count("Sdd-Task:") > bool(commit.stamp.task_id)
        if quotes_others or "Sdd-Shipped:" in commit.message:
            found |= {
                task_uid(each.task_id, each.key): each for each in _in_message(commit.message)
            }
    return found


def _in_message(message: str) -> Iterator[Shipped]:
    """Read our own list, or the old messages, which git and the forges keep in a squash's body."""
    from textwrap import dedent  # few commits are squashes, and hooks pay for each import

    blocks = re.split(r"\n\s*\n", message.replace("\r\n", "\n"))
    # A forge may wrap a pull request's text anew, and does not indent as git would.
    paragraphs = (re.sub(_WRAPPED, "\n  ", dedent(each)) for each in blocks if "Sdd-" in each)
    named: dict[str, Shipped] = {}
    for stamp in (stamps.read(f"subject\n\n{each.strip()}\n") for each in paragraphs):
        yield from stamp.shipped
        uid = task_uid(stamp.task_id, stamp.key)
        blank = Shipped("", stamp.task_id, stamp.key, "", "")
        task = named.get(uid, blank)
        is_passed = any(each.stage == "quality" and each.passed for each in stamp.verdicts)
        status = "complete" if is_passed else "skipped" if stamp.skip else ""
        named[uid] = task._replace(
            status=task.status or status,
            plan=stamp.plan or task.plan,
            title=stamp.title or task.title,
        )
    yield from (task for task in named.values() if task.status)
