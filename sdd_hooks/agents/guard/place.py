"""Which worktree an agent's session is in."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.programs import PROGRAMS

if TYPE_CHECKING:
    from sdd_hooks.git.repo import Repo


def enter_session(cwd: str) -> "Repo | None":
    return next(_worktrees(cwd), None)


def is_the_sessions(where: "Repo", cwd: str) -> bool:
    """Tell whether the agent works in some worktree of this repository, or began there."""
    found = any(each.common_dir == where.common_dir for each in _worktrees(cwd))
    os.chdir(where.root)
    return found


def enter_folder(folder: str) -> "Repo | None":
    """Return the worktree that holds this folder, or will once it is made."""
    from sdd_hooks.git.entry import enter

    folder = os.path.abspath(folder)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    os.chdir(folder)
    with suppress(CannotRunError):
        return enter()
    return None


def _worktrees(cwd: str) -> Iterator["Repo"]:
    """Enter the worktree that the agent is in, and then the one where its session began."""
    began_in = filter(None, (os.environ.get(each.project) for each in PROGRAMS))
    return filter(None, map(enter_folder, [cwd, *began_in]))
