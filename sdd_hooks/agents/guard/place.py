"""Which worktree an agent's session is in."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from sdd_hooks.model.errors import CannotRunError

if TYPE_CHECKING:
    from sdd_hooks.git.repo import Repo

_PROJECT = "CLAUDE_PROJECT_DIR"  # where the session began


def enter_session(cwd: str) -> "Repo | None":
    project = os.environ.get(_PROJECT)
    return enter_folder(cwd) or (enter_folder(project) if project else None)


def is_the_sessions(where: "Repo", cwd: str) -> bool:
    """Tell whether the agent works in some worktree of this repository, or began there."""
    folders = filter(None, [cwd, os.environ.get(_PROJECT)])
    found = any(each and each.common_dir == where.common_dir for each in map(enter_folder, folders))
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
