"""The subagent that is at work in a worktree, and what its controller has yet to be told."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape, glob

from sdd_hooks.git.disk import locked, state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import WORKERS, stages_of
from sdd_hooks.store.ledger import read_json, write_json

_FILE = "dispatch.json"


class Dispatch(NamedTuple):
    role: str
    task_id: str
    tag: str  # in its brief, and unknown to the controller
    token: str  # of a reviewer's brief
    found: dict[str, str]  # HEAD, the branch and each changed file, as it found them
    began: float
    place: str  # of its task in the plan, as the person is shown it
    maker: str  # the agent program, and the model if that is known
    program: str = ""  # the process of the agent program
    call: str = ""  # the program's id for the call that started it
    agent: str = ""  # and for the subagent, once that is known
    is_in_background: bool = False
    was_sent_back: bool = False
    has_paused: bool = False  # for a command of its own
    is_paused: bool = False
    handed_back: str = ""  # the reply, if it came through a tool
    transcript: str = ""  # the file of its controller's conversation

    @property
    def title(self) -> str:
        if self.role in WORKERS:
            return self.role
        return f"{' and '.join(stages_of(self.role))} review"


class DispatchState(NamedTuple):
    folder: str = ""  # the worktree
    session: str = ""
    at_work: Dispatch | None = None
    news: str = ""
    screen: str = ""  # the news as the person is shown it
    misses: int = 0  # subagents in a row that brought the work no further


def of_worktree(repo: Repo) -> DispatchState:
    return _read(state_path(repo.git_dir, _FILE))


def of_session(repo: Repo, session: str) -> list[DispatchState]:
    """Return the session's states, this worktree's first: a subagent may wander to another."""
    linked = glob(state_path(os.path.join(escape(repo.common_dir), "worktrees", "*"), _FILE))
    paths = [state_path(repo.git_dir, _FILE), state_path(repo.common_dir, _FILE), *linked]
    states = map(_read, dict.fromkeys(map(os.path.normpath, paths)))
    return [state for state in states if state.session == session and (state.at_work or state.news)]


@contextmanager
def held(repo: Repo) -> Iterator[DispatchState]:
    """Yield this worktree's state, and hold off the hooks of calls that were made together."""
    with locked(state_path(repo.git_dir, "dispatch.lock")):
        yield of_worktree(repo)


def save(repo: Repo, state: DispatchState) -> None:
    write_json(state_path(repo.git_dir, _FILE), state)


def _read(path: str) -> DispatchState:
    return read_json(DispatchState, path) or DispatchState()
