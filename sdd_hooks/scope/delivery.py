"""Whether a task did to each file what it said that it would."""

import re
from collections.abc import Mapping

from sdd_hooks.model.diff import Change, is_submodule
from sdd_hooks.model.patterns import fixed_part, matches, tails
from sdd_hooks.model.plan import PlanTask
from sdd_hooks.model.scope import Promise
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.scope.admission import each_file, spelled_out


def net_changes(task: Task) -> dict[str, Change]:
    """Return each file as the task found it and as it leaves it."""
    changes: dict[str, Change] = {}
    for path, change, _ in task.diff.edits:
        changes[path] = Change(changes.get(path, change).old, change.new)
    return changes


def promises(task: PlanTask, plan: str) -> tuple[Promise, ...]:
    """Return what the task is to do to its declared files. The plan itself is in no diff."""
    verbs = dict.fromkeys(task.deleted, "delete") | dict.fromkeys(task.created, "create")
    files = (path for path in task.files if not f"/{plan}".endswith(f"/{path}"))
    return distinct(Promise(verbs.get(f, "change"), path) for f in files for path in each_file(f))


def undelivered(task: Task) -> tuple[Promise, ...]:
    """Return the promises that the diff does not keep. With no ledger, the stamps have them."""
    made = [promise for stamp in task.stamps for promise in stamp.undelivered]
    made += task.started.scope.promises if task.started else ()
    if not made:
        return ()
    now = {edit.path: edit.change.new for edit in (*task.diff.edits, *task.diff.bookkeeping)}
    return tuple(each for each in distinct(made) if not _is_kept(each, now))


def _is_kept(promise: Promise, now: Mapping[str, str]) -> bool:
    verb, written = promise

    def fits(state: str) -> bool:
        return verb == "change" or bool(state) == (verb == "create")

    if written in now:
        return fits(now[written])
    # A migration is named after the moment at which it is written, which no plan can know.
    for pattern in spelled_out(re.sub(r"\d{8,}", "*", written)):
        for path, state in now.items():
            if is_submodule(state) and matches(f"{path}/", fixed_part(pattern)):
                return True
            if fits(state) and any(matches(pattern, tail) for tail in tails(path)):
                return True
    return False
