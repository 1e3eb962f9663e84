"""How the user can call this installation of sdd-hooks."""

import os
import sys
from collections.abc import Mapping
from functools import cache

from sdd_hooks.model.step import PROGRAM
from sdd_hooks.model.text import command_line

_SCRIPT = f"{PROGRAM}.exe" if sys.platform == "win32" else PROGRAM
_SET_FOR_HOOKS = ("GIT_AUTHOR_", "GIT_EDITOR", "GIT_EXEC_PATH", "GIT_REFLOG_ACTION", "PRE_COMMIT")


def absolute_command() -> list[str]:
    """Return the words that start this installation whatever the PATH."""
    script = os.path.join(os.path.dirname(sys.executable), _SCRIPT)
    words = [script] if os.path.isfile(script) else [sys.executable, "-P", "-m", "sdd_hooks"]
    return [word.replace(os.sep, "/") for word in words]


def locate(name: str, env: Mapping[str, str]) -> str:
    """Return what starts this program.

    Windows looks on our own PATH and not the child's, misses `npm.cmd`, and has no `sh` but git's.
    """
    from shutil import which

    if found := which(name, path=env.get("PATH")):
        return found if sys.platform == "win32" else name
    if name != "sh":
        return name
    from pathlib import Path

    from sdd_hooks.git import programs

    # Git for Windows has two. The outer one puts the shell's tools on the PATH.
    shells = (which("sh", path=top / "bin") for top in Path(programs.own_folder()).parents[::-1])
    return next(filter(None, shells), name)


def _is_in_a_managers_environment() -> bool:
    """Tell whether pre-commit or prek has put its private environment for us first on PATH."""
    parent, name = os.path.split(sys.prefix)
    is_theirs = name.startswith("py_env-") or os.path.basename(parent) == "hooks"
    return "PRE_COMMIT" in os.environ and is_theirs


def _users_path() -> list[str]:
    added = {os.environ.get("GIT_EXEC_PATH")}
    if _is_in_a_managers_environment():
        added.add(os.path.dirname(sys.executable))
    return [folder for folder in os.get_exec_path() if folder not in added]


def users_environment() -> dict[str, str]:
    """Return a hook's environment as it was before git and the hook manager added to it."""
    from sdd_hooks.git import programs  # which the guard of an agent's shell has no need of

    env = programs.environment_for_children()
    env = {key: value for key, value in env.items() if not key.startswith(_SET_FOR_HOOKS)}
    env |= {key: os.environ[key] for key in ("PRE_COMMIT_HOME",) if key in os.environ}
    env["PATH"] = os.pathsep.join(folders := _users_path())
    if _is_in_a_managers_environment():
        env.pop("VIRTUAL_ENV", None)  # it took the place of the user's, which is still on PATH
        for root in map(os.path.dirname, reversed(folders)):
            if os.path.isfile(os.path.join(root, "pyvenv.cfg")):
                env["VIRTUAL_ENV"] = root
    return env


@cache
def program() -> str:
    # Not shutil.which: importing that takes a fiftieth of a command.
    found = any(os.access(os.path.join(folder, _SCRIPT), os.X_OK) for folder in _users_path())
    return PROGRAM if found else command_line(absolute_command())
