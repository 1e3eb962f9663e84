"""A plan as it was when the branch took it up, and the tasks that have gone from it since."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from sdd_hooks.git import diffs, objects, worktree
from sdd_hooks.model.diff import Change
from sdd_hooks.model.history import RemovedTask, name_for_skipping
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.task import Task
from sdd_hooks.plans import identity
from sdd_hooks.plans.identity import PlanOutline
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.state.history import plan_files
from sdd_hooks.state.history.diffing import plans_of
from sdd_hooks.state.history.tasks import TaskHistory

_ENDINGS = (".md", ".markdown", "tasks.json")
_PLAN_FILES = [f":(icase)*{ending}" for ending in _ENDINGS]
_SPECS = ("requirements.md", "spec.md")
_PROGRESS = (
    r"done|complet\w+|finished|implemented|shipped|closed|to.?do|pending|open|not.started|planned"
    r"|draft|ready|approved|active|started|wip|in.progress|(?:in.)?review|blocked|skipped|deferred"
    r"|cancell?ed|已?完成|完了|进行中|待办|未完成"
)
# How each format marks a task as done, or as under way. "Status: 403" is a requirement.
_TICK = (
    r"(?<=\[)[xX~/-](?=\])|\s*(?:✅|✔️?|✓|☑️?)(?=[\s*_]*$)|(?:^|(?<=[#*\]-] ))(?:✅|✔️?|✓|☑️?) ?"
    rf"|(?i:^\W*status[\"'* ]*[:：|]\W*(?:{_PROGRESS})\b[^|]*\|?\s*$)"
    r"|(?i:^\W*(?:updatedAt|lastModified|completedCount)[\"'*]*:.*)"
)


class Revision(NamedTuple):
    old: Plan
    new: Plan | None  # None if it was deleted


def earlier_names(history: TaskHistory, base: str, path: str) -> list[str]:
    """Name the plan's file at the base and, for one that the branch adds, before its first task."""
    commits = (base, history.start_of_plan(path))
    return [f"{commit}:{path}" for commit in commits if commit]


def first_version(path: str, contents: Iterable[bytes | None], now: Plan | None) -> Plan | None:
    """Return the first of these versions of a file that holds the plan which is there now."""
    versions = (plan_files.parsed(path, content) for content in contents)
    return next((v for v in versions if v and (not now or identity.is_revision(v, now))), None)


def moved_from(history: TaskHistory, base: str, tip: str | None, now: Plan) -> Plan | None:
    """Return the plan as the base has it, at a path that is gone from `tip` or the working tree."""
    paths = _only_in(base, tip) if tip else worktree.deleted_since(base, _PLAN_FILES)
    gone = _plans_among(history, base, paths, now.path)
    return next((old for old in gone if identity.is_same_plan(old, now)), None)


def _moved_to(history: TaskHistory, base: str, tip: str, old: Plan) -> Plan | None:
    added = _plans_among(history, tip, _changed(base, tip), old.path)
    return next((new for new in added if identity.is_same_plan(old, new)), None)


def _changed(base: str, tip: str) -> dict[str, Change]:
    """Return the changes to the files that could be plans, going by their endings."""
    changes = diffs.between_commits(base, tip)
    return {path: each for path, each in changes.items() if path.lower().endswith(_ENDINGS)}


def _only_in(base: str, tip: str) -> list[str]:
    return [path for path, change in _changed(base, tip).items() if not change.new]


def _plans_among(
    history: TaskHistory, commit: str, paths: Iterable[str], like: str
) -> Iterator[Plan]:
    """Yield the plans among these files that are in a plan's place, or have this one's name."""
    name, globs = os.path.basename(like), history.policy.plans
    paths = [path for path in paths if os.path.basename(path) == name or is_plan_path(path, globs)]
    contents = objects.read_blobs([f"{commit}:{path}" for path in paths])
    return filter(None, map(plan_files.parsed, paths, contents))


def removed_tasks(history: TaskHistory, revisions: Iterable[Revision]) -> list[RemovedTask]:
    """Return the tasks that went from these plans, and that no commit has dealt with."""
    found = (task for old, new in revisions for task in _undone(history, old, new))
    return unless_skipped(history, found)


def _undone(history: TaskHistory, old: Plan, new: Plan | None) -> list[RemovedTask]:
    if old is new or not (gone := identity.removed_tasks(old, new)):
        return []
    outline = PlanOutline(old)
    begun = [task for task in map(history.named, history.logs) if task.plan]
    begun += history.shipped_tasks
    known = (outline.task_for(t) for t in begun if outline.recognises(t.key))
    done = {planned.task_id for planned in known if planned}
    return [RemovedTask(task.task_id, task.title) for task in gone if task.task_id not in done]


def unless_skipped(history: TaskHistory, removed: Iterable[RemovedTask]) -> list[RemovedTask]:
    """Return each of the tasks once, less those of which a record says why they go."""
    skipped = {commit.stamp.task_id for commit in history.open if commit.stamp.skip}
    by_id = {task.task_id: task for task in removed}
    return [task for task in by_id.values() if name_for_skipping(task) not in skipped]


def in_range(history: TaskHistory, base: str, tip: str) -> list[Revision]:
    """Return what these commits did to the committed plans on which they work."""
    paths = sorted(plans_of(history.open))
    before, after = (objects.describe([f"{end}:{path}" for path in paths]) for end in (base, tip))
    changed = [path for path, old, new in zip(paths, before, after, strict=True) if old != new]
    wanted = [[f"{tip}:{path}", *earlier_names(history, base, path)] for path in changed]
    contents = iter(objects.read_blobs([name for names in wanted for name in names]))
    found = []
    for path, names in zip(changed, wanted, strict=True):
        last, *earlier = (next(contents) for _ in names)
        is_as_added = all(each in (None, last) for each in earlier)
        if is_as_added and not _only_in(base, tip):
            continue  # which spares a hook the plan's readers
        new = plan_files.parsed(path, last)
        moved = moved_from(history, base, tip, new) if new and not earlier[0] else None
        if old := moved or first_version(path, earlier, new):
            found.append(Revision(old, new or _moved_to(history, base, tip, old)))
    return found


def renumbered(task: Task, revisions: Sequence[Revision]) -> Task:
    """Return the task under the id that its plan gives it now."""
    plans = (new for old, new in revisions if new and task.plan in (old.path, new.path))
    planned = next((PlanOutline(plan).task_for(task) for plan in plans), None)
    return task._replace(task_id=planned.task_id) if planned else task


def edits(history: TaskHistory, base: str, tip: str) -> dict[str, list[str]]:
    """Return the diff of each plan that these commits work on, and of its spec, ticks aside."""
    found = {}
    for path in sorted(plans_of(history.open)):
        before, (after,) = _as_taken_up(history, base, path), objects.read_blobs([f"{tip}:{path}"])
        if after and not before and (new := plan_files.parsed(path, after)):
            moved = moved_from(history, base, tip, new)
            before = moved and objects.read_file(base, moved.path)
        if before and after and before != after:
            found[path] = _diff(before, after)
        found |= _spec_edits(history, base, tip, path)
    return {path: lines for path, lines in found.items() if lines}


def _spec_edits(history: TaskHistory, base: str, tip: str, plan: str) -> dict[str, list[str]]:
    """Requirements beside a `tasks.md` are bookkeeping, so no task's diff shows their change."""
    found, folder = {}, plan.removesuffix("tasks.md")
    for path in (folder + name for name in _SPECS if folder.endswith("/")):
        names = [name.removesuffix(plan) + path for name in earlier_names(history, base, plan)]
        after, *earlier = objects.read_blobs([f"{tip}:{path}", *names])
        if (before := next(filter(None, earlier), None)) and before != after:
            found[path] = _diff(before, after or b"")
    return found


def uncommitted_edits(
    history: TaskHistory, base: str, old: Plan, new: Plan
) -> dict[str, list[str]]:
    """Do as `edits` for the plan on disk. Of one that git lacks, only what we read is compared."""
    before = _as_taken_up(history, base, new.path)
    if before and os.path.isfile(new.path):
        with open(new.path, "rb") as file:
            lines = _diff(before, file.read())
    else:
        texts = ("\n".join([each.context, *(t.text for t in each.tasks)]) for each in (old, new))
        lines = _diff(*(text.encode(errors="replace") for text in texts))
    return {new.path: lines} if lines else {}


def _as_taken_up(history: TaskHistory, base: str, path: str) -> bytes | None:
    return next(filter(None, objects.read_blobs(earlier_names(history, base, path))), None)


def _diff(before: bytes, after: bytes) -> list[str]:
    from difflib import unified_diff  # the pre-push hook shows no diff

    def lines(content: bytes) -> list[str]:
        text = content.decode("utf-8-sig", "replace")
        unticked = (re.sub(_TICK, "", line.replace("[ ]", "[]")) for line in text.splitlines())
        return [line.rstrip().replace("[]", "[ ]") for line in unticked if line.strip()]

    return [*unified_diff(lines(before), lines(after), n=1, lineterm="")][2:]
