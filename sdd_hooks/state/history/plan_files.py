"""Which committed files are plans. A page that merely lies in a `plans/` folder is none."""

import os
import re
from collections.abc import Collection, Mapping, Sequence

from sdd_hooks.git import objects, repo
from sdd_hooks.model.diff import Change, object_of
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.plans.places import is_plan_path, is_spec_path

_NOTE = (
    r"(?i)(?<![a-z])(?:readme|index|design|notes?|spec(?:ification)?s?|requirements|research|adr"
    r"|rfc|proposal|brainstorm\w*|analysis|report|review|results?|summary|template|roadmap|backlog"
    r"|decisions?|architecture|overview|findings|handoff|retro\w*|prd)(?![a-z])"
    r"|设计|設計|说明|說明|笔记|调研|需求|方案|报告|总结|仕様|メモ"
)


class Documents(NamedTuple):
    plans: set[str]
    notes: set[str]  # designs, specifications and the like, which go with plans


def is_note(path: str, title: str) -> bool:
    """Tell whether a document's name or title says that it was not meant to have tasks."""
    return bool(re.search(_NOTE, os.path.basename(path)) or re.search(_NOTE, title))


def sort_out(
    diffs: Sequence[Mapping[str, Change]], used: Collection[str], globs: tuple[str, ...] | None
) -> list[Documents]:
    """Return the plans and notes in each diff. `used` are known to be plans."""
    found = [Documents(set(), set()) for _ in diffs]
    doubtful = []
    for (plans, notes), changes in zip(found, diffs, strict=True):
        for path, change in changes.items():
            if path in used:
                plans.add(path)
            elif not is_plan_path(path, globs):
                notes.update([path] if is_spec_path(path) else [])
            elif globs is None and "plans/" not in path.lower():  # a place that only plans have
                plans.add(path)
            else:
                doubtful.append((plans, notes, path, object_of(change.new or change.old)))
    contents = objects.read_blobs([blob for *_, blob in doubtful])
    for (plans, notes, path, _), content in zip(doubtful, contents, strict=True):
        if (title := _title_if_no_plan(path, content or b"")) is None:
            plans.add(path)
        elif is_note(path, title) or _is_dated(path):
            notes.add(path)
    return found


def _title_if_no_plan(path: str, content: bytes) -> str | None:
    from sdd_hooks.plans.reader import NoTasksError  # few commits change a page among the plans
    from sdd_hooks.plans.tasks import TASK_WORD

    try:
        plan = _parse(path, content)
    except CannotRunError as error:
        return error.title if isinstance(error, NoTasksError) else ""
    # Any page of instructions has numbered steps. It takes more, until a task is started from it.
    is_meant = (
        plan.format != "superpowers"
        or _is_dated(path)
        or any(task.files or task.mentioned for task in plan.tasks)
        or re.search(rf"(?im)^\W*{TASK_WORD}", content.decode(errors="replace"))
    )
    return None if is_meant else plan.title


def _is_dated(path: str) -> bool:
    """Tell whether the name starts with a date, as those of agents' plans and designs do."""
    return re.match(r"\d{4}-?\d\d-?\d\d", os.path.basename(path)) is not None


def parsed(path: str, content: bytes | None) -> Plan | None:
    """Return the plan that a committed file holds, if it holds one."""
    try:
        return _parse(path, content) if content else None
    except CannotRunError:
        return None


def _parse(path: str, content: bytes) -> Plan:
    return of_text(repo.as_last_entered(), path, content.decode("utf-8-sig", "replace"))


def of_text(where: repo.Repo, path: str, text: str) -> Plan:
    """Return the plan that this text holds. It is parsed only if no command has done so lately."""
    from sdd_hooks.plans import reader
    from sdd_hooks.store import derived

    key = derived.key(reader.__file__, f"{path!a} {text}")
    return derived.plan(where, key, lambda: reader.parse_plan(path, text))
