"""Where programs are found: this installation of sdd-hooks, and those that test the project."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache

from sdd_hooks.git.disk import slashed
from sdd_hooks.model.step import PROGRAM
from sdd_hooks.model.text import command_line

_SCRIPT = f"{PROGRAM}.exe" if sys.platform == "win32" else PROGRAM
_VENV_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
_SET_FOR_HOOKS = ("GIT_AUTHOR_", "GIT_EDITOR", "GIT_EXEC_PATH", "GIT_REFLOG_ACTION", "PRE_COMMIT")
_GIVEN_FOR_THE_COMMIT = "GIT_CONFIG_PARAMETERS"  # by `git -c`, as editors do


def absolute_command() -> list[str]:
    """Return the words that start this installation whatever the PATH."""
    script = os.path.join(os.path.dirname(sys.executable), _SCRIPT)
    words = [script] if os.path.isfile(script) else [sys.executable, "-P", "-m", "sdd_hooks"]
    return [*map(slashed, words)]


def locate(name: str, env: Mapping[str, str]) -> str:
    """Return what starts this program.

    Windows looks on our own PATH and not the child's, misses `npm.cmd`, and has no `sh` but git's.
    """
    if sys.platform != "win32" and _is_in(os.get_exec_path(env), name):
        return name
    from shutil import which  # slow to load, and a hook seldom gets this far

    if found := which(name, path=env.get("PATH")):
        return found if sys.platform == "win32" else name
    if name != "sh":
        return name
    from pathlib import Path

    from sdd_hooks.git import programs

    # Git for Windows has two. The outer one puts the shell's tools on the PATH.
    shells = (which("sh", path=top / "bin") for top in Path(programs.own_folder()).parents[::-1])
    return next(filter(None, shells), name)


def _is_in(folders: Iterable[str], name: str) -> bool:
    # Not shutil.which: importing that takes a fiftieth of a command.
    return any(os.access(os.path.join(folder, name), os.X_OK) for folder in folders)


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
    env.pop(_GIVEN_FOR_THE_COMMIT, None)
    env |= {key: os.environ[key] for key in ("PRE_COMMIT_HOME",) if key in os.environ}
    env["PATH"] = os.pathsep.join(folders := _users_path())
    if _is_in_a_managers_environment():
        env.pop("VIRTUAL_ENV", None)  # it took the place of the user's, which is still on PATH
        for root in map(os.path.dirname, reversed(folders)):
            if os.path.isfile(os.path.join(root, "pyvenv.cfg")):
                env["VIRTUAL_ENV"] = root
    return env


def virtual_environment(folder: str) -> str:
    """Return the virtual environment that lies in this folder, if one does."""
    places = (os.path.join(folder, name) for name in (".venv", "venv"))
    return next((each for each in places if os.path.isdir(f"{each}/{_VENV_PROGRAMS}")), "")


def in_project(env: Mapping[str, str], folder: str) -> dict[str, str]:
    """Return the environment with the project's virtual one active, for a command in `folder`.

    A linked worktree that has none borrows the main one's.
    """
    from sdd_hooks.git.repo import as_last_entered

    folders = [os.path.abspath(folder)]
    while not os.path.exists(f"{folders[-1]}/.git"):
        if (parent := os.path.dirname(folders[-1])) == folders[-1]:
            return {**env}
        folders.append(parent)
    root, active = folders[-1], env.get("VIRTUAL_ENV", "")
    # One that is active and lies in the project was chosen for it.
    chosen = active if active.startswith(root + os.sep) and os.path.isdir(active) else ""
    venv = chosen or next(filter(None, map(virtual_environment, folders)), "")
    changes = {}
    if not venv and os.path.isfile(f"{root}/.git") and (main := as_last_entered().main_worktree):
        venv = virtual_environment(main)
        if venv and (sources := [os.path.join(root, each) for each in _editable(venv, main)]):
            changes["PYTHONPATH"] = os.pathsep.join(filter(None, [*sources, env.get("PYTHONPATH")]))
    if venv:
        path = os.path.join(venv, _VENV_PROGRAMS), *os.get_exec_path(env)
        changes["PATH"] = os.pathsep.join(dict.fromkeys(path))
        changes |= {"VIRTUAL_ENV": venv} if active else {}
    return {**env, **changes}


def _editable(venv: str, root: str) -> list[str]:
    """Return the folders of `root` from which the environment imports.

    A worktree must put its own in their place, or its tests would pass on another's code.
    """
    from pathlib import Path

    folders = []
    for pattern in ("lib/*/site-packages/*.pth", "Lib/site-packages/*.pth"):
        for file in sorted(Path(venv).glob(pattern)):
            for line in os.fsdecode(file.read_bytes()).splitlines():
                if line.startswith("import __editable__"):  # setuptools, for code at the root
                    folders.append(os.curdir)
                elif os.path.isabs(line) and (path := Path(line).resolve()).is_relative_to(root):
                    folders.append(str(path.relative_to(root)))
    return folders


@cache
def program() -> str:
    return PROGRAM if _is_in(_users_path(), _SCRIPT) else command_line(absolute_command())
