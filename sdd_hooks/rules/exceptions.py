"""Every departure from the default path, in words, for reviewers and for `verify`."""

from collections.abc import Iterable

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import FINAL, Commit
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import one_line, shown
from sdd_hooks.rules.status import is_skipped


def denied(exception: str, what: str, *steps: str) -> Refusal:
    cause = f'the policy does not allow {what}: its `deny` lists "{exception}"'
    return Refusal("denied", cause, steps or ("sdd-hooks status",))


def task_exceptions(task: Task, evidence: Evidence) -> list[str]:
    lines = [f"scope widened to {shown(path)}: {reason}" for path, reason in task.additions]
    if task.commits and not (task.diff.edits or task.task_id == FINAL or is_skipped(task)):
        lines.append("changes no file")
    if evidence.no_tests:
        lines.append(f"declared to need no tests: {evidence.no_tests}")
    if evidence.excuse:
        lines.append(f"failing runs excused: {evidence.excuse}")
    for commit in task.commits:
        stamp = commit.stamp
        by = f" by {stamp.by}" if stamp.by else ""
        if stamp.wip:
            lines.append(f"{_name(commit)} went in as work in progress: {stamp.wip}")
        if stamp.skip:
            lines.append(f"skipped{by}: {stamp.skip}")
        lines += (f"ruling{by}: {reason}" for reason in stamp.rulings)
        lines += (
            f"adopted commit {mark.sha[:7]} ({mark.subject}), made without the hooks"
            for mark in stamp.adopts
        )
    return list(distinct(lines))


def branch_exceptions(unowned: Iterable[Commit]) -> list[str]:
    lines = []
    for commit in unowned:
        stamp = commit.stamp
        if stamp.no_task:
            lines.append(f"{_name(commit)} is outside any task: {stamp.no_task}")
        lines += (
            f"commit {sha[:7]} was excused by {stamp.by}: {why}" for sha, _, why in stamp.excused
        )
    return lines


def _name(commit: Commit) -> str:
    return f"commit {commit.sha[:7]} ({one_line(commit.subject)})"
