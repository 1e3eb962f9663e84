"""What a squash's message says of the branch that it stands for."""

import re
from collections.abc import Iterable
from textwrap import dedent

from sdd_hooks.model.history import Commit, Shipped, Stamp, task_uid
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL
from sdd_hooks.rules.progress import works_ahead
from sdd_hooks.store import stamps

_WRAPPED = r"\n(?![\w-]+:(?: |\n)|\s|\Z)"


def quoted_stamps(message: str) -> list[Stamp]:
    """Read our own list, or the old messages, which git and the forges keep in a squash's body."""
    blocks = re.split(r"\n\s*\n", message.replace("\r\n", "\n"))
    # A forge may wrap a pull request's text anew, and does not indent as git would.
    paragraphs = (re.sub(_WRAPPED, "\n  ", dedent(each)) for each in blocks if "Sdd-" in each)
    return [stamps.read(f"subject\n\n{each.strip()}\n") for each in paragraphs]


def shipped(commits: Iterable[Commit], policy: Policy) -> dict[str, Shipped]:
    """Return each task that these squashes hold, by its uid."""
    found: dict[str, Shipped] = {}
    for stamp in (each for commit in commits for each in quoted_stamps(commit.message)):
        found |= {task_uid(each.task_id, each.key): each for each in stamp.shipped}
        uid = stamp.uid
        task = found.get(uid, Shipped("", stamp.task_id, stamp.key, "", ""))
        is_done = any(each.stage == "quality" and each.passed for each in stamp.verdicts)
        if works_ahead(policy) and stamp.task_id not in ("", FINAL):  # the forge held its review
            is_done = is_done or bool(stamp.fingerprint and not (stamp.wip or stamp.decides))
        status = "complete" if is_done else "skipped" if stamp.skip else ""
        found[uid] = task._replace(
            status=task.status or status,
            plan=stamp.plan or task.plan,
            title=stamp.title or task.title,
        )
    return {uid: task for uid, task in found.items() if task.status}
