"""Each task's signals, for reviewers' briefs, reports and `verify`. No hook asks for them."""

import codecs
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby

from sdd_hooks.git.objects import read_starts
from sdd_hooks.model.diff import Edit, is_submodule, object_of
from sdd_hooks.model.evidence import Evidence, Outcome
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import MOST_LISTED
from sdd_hooks.scope import delivery
from sdd_hooks.signals import in_files, signal
from sdd_hooks.signals.signal import Signal
from sdd_hooks.state.history.tasks import TaskHistory

_MOST_BYTES = 1 << 20  # a larger file was not written by hand
_MOST_TASK_BYTES = 16 << 20  # a task's files are held in memory together
_COMMITS_BACK = 10  # records, and commits that tick a box, lie between one task and the next


def of_task(history: TaskHistory, task: Task, evidence: Evidence | None = None) -> list[Signal]:
    """Return the task's signals. `evidence` may hold runs that no commit has yet."""
    return of_tasks(history, [(task, evidence or task.evidence)])[0]


def of_tasks(history: TaskHistory, tasks: Sequence[tuple[Task, Evidence]]) -> list[list[Signal]]:
    """Do as `of_task` for each, with one git process for them all."""
    read = [[edit for edit in task.diff.edits if _is_read(edit)] for task, _ in tasks]
    contents, found = _contents(edit for edits in read for edit in edits), []
    for (task, evidence), edits in zip(tasks, read, strict=True):
        some = in_files.signals(list(_versions(edits, contents)))
        some += signal.signals(evidence, _runs_before(history, task), some)
        some += (
            Signal(signal.UNDELIVERED, f"was to be {verb}d, and was not", path)
            for verb, path in delivery.undelivered(task)
        )
        found.append([] if task.is_skipped or not some else list(_in_order(some)))
    return found


def with_new_tests(task: Task, paths: Container[str]) -> list[str]:
    """Return those of the files to which the task adds a test or an assertion."""
    edits = [edit for edit in task.diff.edits if edit.path in paths and _is_read(edit)]
    files = _versions(edits, _contents(edits))
    return [file.path for file in files if in_files.gains_tests(file)]


def _contents(edits: Iterable[Edit]) -> Iterator[bytes | None]:
    return read_starts(
        [object_of(state) for edit in edits for state in edit.change if state], _MOST_BYTES
    )


def _is_read(edit: Edit) -> bool:
    return in_files.is_read(edit.path) and not any(map(is_submodule, edit.change))


def _versions(
    edits: Sequence[Edit], contents: Iterator[bytes | None]
) -> Iterator[in_files.Versions]:
    room = _MOST_TASK_BYTES
    for path, change, _ in edits:
        old, new = (next(contents) or b"" if state else b"" for state in change)
        if max(len(old), len(new)) < min(room, _MOST_BYTES):
            room -= len(old) + len(new)
            yield in_files.Versions(path, _text(old), _text(new))


def _text(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8", "replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _runs_before(history: TaskHistory, task: Task) -> list[Outcome]:
    """Return the runs that were stamped on the work just before the task, and on its own."""
    found = [outcome for stamp in task.stamps for outcome in stamp.outcomes]
    commit = task.commits[0] if task.commits else None
    for _ in range(_COMMITS_BACK):
        commit = commit and history.by_sha.get(commit.before)
        if not commit or commit.is_merge:
            break
        if commit.stamp.outcomes:
            return [*commit.stamp.outcomes, *found]
    return found


def _in_order(signals: list[Signal]) -> Iterator[Signal]:
    """Yield them by kind. No kind is so long that it could bury the next."""
    signals = sorted(signals, key=lambda each: signal.NAMES.index(each.name))
    for name, group in groupby(signals, lambda each: each.name):
        some = list(group)
        yield from some[:MOST_LISTED]
        if more := len(some[MOST_LISTED:]):
            yield Signal(name, f"and {more:,} more")
