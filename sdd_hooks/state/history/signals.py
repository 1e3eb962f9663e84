"""Signals of tasks and commits, for briefs, reports and `verify`. No hook asks for them."""

import codecs
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from sdd_hooks.git.disk import state_path
from sdd_hooks.git.objects import read_starts
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.diff import Change, is_submodule, object_of
from sdd_hooks.model.evidence import Evidence, Outcome, fuller_runs
from sdd_hooks.model.file_kinds import is_test_code
from sdd_hooks.model.history import Commit
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import MOST_LISTED
from sdd_hooks.scope import admission
from sdd_hooks.signals import in_files, signal
from sdd_hooks.signals.signal import Signal
from sdd_hooks.state.history.tasks import TaskHistory
from sdd_hooks.store import derived
from sdd_hooks.store.ledger import read_json

_MOST_BYTES = 1 << 20  # a larger file was not written by hand
_MOST_TASK_BYTES = 16 << 20  # a task's files are held in memory together
_COMMITS_BACK = 10  # records, and commits that tick a box, lie between one task and the next
_KEPT, _MOST_KEPT = "signals.json", 300

_File = tuple[str, Change]
_Kept = dict[str, tuple[Signal, ...]]


def of_task(history: TaskHistory, task: Task, evidence: Evidence | None = None) -> list[Signal]:
    """Return the task's signals. `evidence` may hold runs that no commit has yet."""
    return of_tasks(history, [(task, evidence or task.evidence)])[0]


def of_tasks(history: TaskHistory, tasks: Sequence[tuple[Task, Evidence]]) -> list[list[Signal]]:
    """Do as `of_task` for each, with one git process for them all."""
    in_tasks = _in_files(
        history.repo, [[edit[:2] for edit in task.diff.edits] for task, _ in tasks]
    )
    counts, found = _Counts(history), []
    for (task, evidence), some in zip(tasks, in_tasks, strict=True):
        some += signal.signals(evidence, _runs_before(history, task), some)
        some += counts.missing(evidence, task.commits[-1].sha if task.commits else "")
        some += (
            Signal(signal.UNDELIVERED, f"was to be {verb}d, and was not", path)
            for verb, path in admission.undelivered(task)
        )
        found.append([] if task.is_skipped or not some else list(_in_order(some)))
    return found


def of_commits(history: TaskHistory, commits: Sequence[Commit]) -> list[list[Signal]]:
    """Return the signals of each commit of no task. A merge has none: its changes are others'."""
    changes = iter(history.changes_of([each for each in commits if not each.is_merge]))
    in_commits = _in_files(
        history.repo, [() if each.is_merge else next(changes).items() for each in commits]
    )
    counts, found = _Counts(history), []
    for commit, some in zip(commits, in_commits, strict=True):
        some += counts.missing(commit.stamp.evidence, commit.sha)
        found.append(list(_in_order(some)))
    return found


def with_new_tests(task: Task, paths: Container[str]) -> list[str]:
    """Return those of the files to which the task adds a test or an assertion."""
    files = _readable(edit[:2] for edit in task.diff.edits if edit.path in paths)
    return [file.path for file in _versions(files, _contents(files)) if in_files.gains_tests(file)]


def evidence_to_fold(history: TaskHistory, task: Task) -> Evidence:
    """Return the task's evidence, with the earlier runs that a fold would leave no way to find."""
    evidence, before = task.evidence, _runs_before(history, task)
    silent = {run.command for run in evidence.outcomes if run.passed and not run.counts}
    before += evidence.earlier
    counted = {r.command: r for r in before if r.command in silent and r.passed and r.counts}
    return evidence._replace(earlier=(*fuller_runs(evidence.outcomes, before), *counted.values()))


def _in_files(repo: Repo, diffs: Iterable[Iterable[_File]]) -> Iterator[list[Signal]]:
    """Following old tests through a branch is most of the time of `status`, so it is done once."""
    read = [tuple(_readable(diff)) for diff in diffs]
    slow = (files for files in read if any(c.old and is_test_code(path) for path, c in files))
    keys = {files: derived.key(in_files.__file__, ascii(files)) for files in slow}
    kept = (read_json(_Kept, state_path(repo.git_dir, _KEPT)) if keys else None) or {}
    found = {files: kept[key] for files, key in keys.items() if key in kept}
    unread = [files for files in dict.fromkeys(read) if files not in found]
    contents = _contents(file for files in unread for file in files)
    found |= {files: tuple(in_files.signals([*_versions(files, contents)])) for files in unread}
    if new := {key: found[files] for files, key in keys.items() if key not in kept}:
        derived.keep(repo, _KEPT, dict([*kept.items(), *new.items()][-_MOST_KEPT:]))
    return (list(found[files]) for files in read)


def _readable(files: Iterable[_File]) -> list[_File]:
    return [
        (path, change)
        for path, change in files
        if in_files.is_read(path) and not any(map(is_submodule, change))
    ]


def _contents(files: Iterable[_File]) -> Iterator[bytes | None]:
    names = [object_of(state) for _, change in files for state in change if state]
    return read_starts(names, _MOST_BYTES)


def _versions(
    files: Sequence[_File], contents: Iterator[bytes | None]
) -> Iterator[in_files.Versions]:
    room = _MOST_TASK_BYTES
    for path, change in files:
        old, new = (next(contents) or b"" if state else b"" for state in change)
        if max(len(old), len(new)) < min(room, _MOST_BYTES):
            room -= len(old) + len(new)
            yield in_files.Versions(path, _text(old), _text(new))


def _text(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8", "replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


class _Counts:
    """Since when each command has printed counts. Some runners print them only on a failure."""

    def __init__(self, history: TaskHistory) -> None:
        self._positions = {commit.sha: n for n, commit in enumerate(history.commits)}
        self._since: dict[str, int] = {}
        for position, commit in enumerate(history.commits):
            for run in (*commit.stamp.outcomes, *commit.stamp.earlier):
                if run.passed and run.counts:
                    self._since.setdefault(run.command, position)

    def missing(self, evidence: Evidence, sha: str) -> Iterator[Signal]:
        now = self._positions.get(sha, len(self._positions))
        for run in evidence.outcomes:
            if run.passed and not run.counts and self._since.get(run.command, now + 1) <= now:
                text = f"`{run.command}` passed without the counts that it printed before"
                yield Signal(signal.NO_COUNTS, f"{text}, so it may have stopped early")


def _runs_before(history: TaskHistory, task: Task) -> list[Outcome]:
    """Return the stamped runs that nothing but the task's own work parts from its latest."""
    if not _is_in_place(task.commits):
        return []
    found = [outcome for stamp in task.stamps for outcome in stamp.outcomes]
    commit: Commit | None = task.commits[0]
    for _ in range(_COMMITS_BACK):
        commit = commit and history.by_sha.get(commit.before)
        if not commit or commit.is_merge:
            break
        if (stamp := commit.stamp).outcomes:
            log = history.logs.get(stamp.uid, ())
            return [*stamp.outcomes, *found] if _is_in_place(log) else found
        if not all(map(history.is_paperwork, history.changes_of([commit])[0])):
            break
    return found


def _is_in_place(commits: Sequence[Commit]) -> bool:
    """Tell whether a task's runs saw these very trees: not so after a rebase or `--jobs`.

    A fold writes the base anew, so a folded commit cannot say.
    """
    bases = [commit.stamp.base for commit in commits if commit.stamp.base]
    if not bases or bases[0] != commits[0].before:
        return False
    is_folded = any(commit.stamp.verdicts and not commit.is_empty for commit in commits)
    return not is_folded and all(a.tree == b.parent_tree for a, b in pairwise(commits))


def _in_order(signals: list[Signal]) -> Iterator[Signal]:
    """Yield them by kind. No kind is so long that it could bury the next."""
    signals = sorted(signals, key=lambda each: signal.NAMES.index(each.name))
    for name, group in groupby(signals, lambda each: each.name):
        some = list(group)
        yield from some[:MOST_LISTED]
        if more := len(some[MOST_LISTED:]):
            yield Signal(name, f"and {more:,} more")
