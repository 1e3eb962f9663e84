"""The subagent that is at work in a worktree, and what its controller has yet to be told."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob
from typing import NamedTuple

from sdd_hooks.git.disk import locked, replace_file, state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.store.ledger import decode, encode

_FILE = "dispatch.json"


class Dispatch(NamedTuple):
    role: str
    task_id: str
    tag: str  # in its brief, and unknown to the controller
    token: str  # of a reviewer's brief
    tree: str  # a digest of HEAD and the working tree as it found them
    began: float
    program: str  # the process of the agent program
    call: str = ""  # the program's id for the call that started it
    agent: str = ""  # and for the subagent, once that is known
    is_in_background: bool = False
    was_sent_back: bool = False
    transcript: str = ""  # the file of its controller's conversation


class DispatchState(NamedTuple):
    folder: str = ""  # the worktree
    session: str = ""
    at_work: Dispatch | None = None
    news: str = ""
    misses: int = 0  # subagents in a row that brought the work no further


def of_session(repo: Repo, session: str) -> list[DispatchState]:
    """Return the session's states, this worktree's first: a subagent may wander to another."""
    linked = glob(state_path(os.path.join(escape(repo.common_dir), "worktrees", "*"), _FILE))
    paths = [state_path(repo.git_dir, _FILE), state_path(repo.common_dir, _FILE), *linked]
    states = dict.fromkeys(map(_read, paths))
    return [state for state in states if state.session == session and (state.at_work or state.news)]


@contextmanager
def held(repo: Repo) -> Iterator[DispatchState]:
    """Yield this worktree's state, and hold off the hooks of calls that were made together."""
    with locked(state_path(repo.git_dir, "dispatch.lock")):
        yield _read(state_path(repo.git_dir, _FILE))


def save(repo: Repo, state: DispatchState) -> None:
    replace_file(state_path(repo.git_dir, _FILE), json.dumps(encode(state)).encode())


def _read(path: str) -> DispatchState:
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        state: DispatchState = decode(DispatchState, json.load(file))
        return state
    return DispatchState()
