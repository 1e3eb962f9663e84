"""What drive must remember across a kill, and cannot derive from history or the ledger."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sdd_hooks.git.disk import locked, state_path, way_to_set_aside
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError
from sdd_hooks.model.ledger import Ledger
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.task import Task
from sdd_hooks.store.ledger import load_json, write_json

# Not under .git, where agents may not write, and not elsewhere, where they do not trust the folder.
WORKTREES = ".sdd-worktrees"
OWED, RETURNED, LANDED = "owed", "returned", "landed"
_Stored = TypeVar("_Stored")


class Job(NamedTuple):
    """A worker's part in a task: owed by it, returned by it, then tested and committed by us."""

    uid: str
    role: str
    phase: str
    mark: str  # the task's commits when we last looked; others mean that a person has stepped in
    work: dict[str, str]  # the files that workers left uncommitted, as they left them
    subject: str = ""
    problems: tuple[str, ...] = ()
    given: str = ""  # a digest of the content that the fixer was given
    tested: str = ""  # a digest of the content on which the checks passed
    last_words: str | None = None  # of a worker that gave no status, and is asked for it
    agent: str = ""  # the program and model of the worker that was last heard


class Turn(NamedTuple):
    """How things stood when the agent now running was started."""

    role: str
    task_id: str
    branch: str  # empty on a detached HEAD
    head: str
    tree: str  # the working tree, but for the files that are `copied`
    staged: str  # the index
    theirs: tuple[str, ...]  # the user's uncommitted files
    ledger: Ledger
    plan: Plan | None = None  # the started task's copy
    left_at: str = ""  # the branch's tip, if the agent left a rebase or merge half done
    copied: tuple[str, ...] = ()  # all that was uncommitted, of which there are copies
    stashes: tuple[tuple[str, ...], ...] = ()  # the user's: each one's commit and message


class Heard(NamedTuple):
    """A whole reply that is not taken in yet."""

    about: str
    text: str
    spoiled: str = ""  # what its reviewer changed, after which only a rejection counts
    agent: str = ""  # its program and model


class Move(NamedTuple):
    """A move of the branch and its files, which brings tasks back or takes them away."""

    old: str
    new: str
    tree: str  # what the files become
    uids: tuple[str, ...] = ()  # the tasks that it brings
    parks: bool = False  # it takes the started task away, whose work is kept


class SentBack(NamedTuple):
    uid: str
    why: str  # for its next implementer


class Notes(NamedTuple):
    job: Job | None = None
    turn: Turn | None = None
    made: tuple[str, ...] = ()  # uncommitted files that are only there because checks ran
    rewritten: tuple[str, ...] = ()  # files of the user's that checks write over
    spared: tuple[str, ...] = ()  # new since a review: a reviewer's scratch, or the user's
    heard: Heard | None = None
    move: Move | None = None
    sent_back: tuple[SentBack, ...] = ()  # tasks that failed beside others, and go in turn

    @property
    def work(self) -> dict[str, str]:
        return self.job.work if self.job else {}


def mark_of(task: Task) -> str:
    return f"{len(task.commits)} {task.diff.fingerprint}"


def load(kind: type[_Stored], path: str, without_it: str) -> _Stored | None:
    try:
        return load_json(kind, path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, TypeError) as error:
        way = way_to_set_aside(path)
        raise CannotRunError(f"{path} is damaged. Without it, {without_it}", way) from error


class Journal:
    def __init__(self, repo: Repo) -> None:
        self.folder = state_path(repo.git_dir, "drive")
        self.path = self.file("journal.json")
        self.notes = load(Notes, self.path, "every uncommitted file counts as yours") or Notes()

    def file(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def job_for(self, task: Task) -> Job | None:
        """Return its job. That lapses once the task has moved on, unless files await us."""
        job = self.notes.job
        if job and job.uid == task.uid and (job.work or job.mark == mark_of(task)):
            return job
        return None

    def save(self, **changes: Any) -> None:
        if (notes := self.notes._replace(**changes)) != self.notes:
            write_json(self.path, notes)
            self.notes = notes


@contextmanager
def sole_driver(repo: Repo) -> Iterator[Journal]:
    """Yield the journal, which one driver holds at a time. The kernel frees it at a kill."""
    path = state_path(repo.git_dir, "drive", "lock")
    with ExitStack() as held:
        try:
            lock = held.enter_context(locked(path, wait=False))
        except BlockingIOError:
            cause = f"another drive (process {Path(path).read_text()}) is running in this worktree"
            raise RefusedError([Refusal("drive-running", cause, (steps.STATUS,))]) from None
        lock.truncate(0)
        print(os.getpid(), end="", file=lock, flush=True)
        yield Journal(repo)
