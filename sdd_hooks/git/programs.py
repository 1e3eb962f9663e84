"""Programs that we start for the user: git's pager and editor, and any child's environment."""

import os
import re
import subprocess

from sdd_hooks.git import process
from sdd_hooks.git.process import run
from sdd_hooks.git.repo import has_hooks_off

# What `git rev-parse --local-env-vars` lists, less the two that carry the user's settings.
_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CONFIG", "GIT_GRAFT_FILE"),
    *("GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_PREFIX"),
    "GIT_INTERNAL_SUPER_PREFIX",
)
_REPOSITORY_SETTINGS = ("core.hookspath", "core.worktree", "core.bare")
_NUMBERED_SETTINGS = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")


def in_its_shell(line: str, *words: str, stdin: str | None = None) -> int:
    """Run a pager or an editor as git would, on our terminal, and return its exit code."""
    # The space makes git use the shell, whose exit code tells of a missing program.
    argv = ["git", "-c", f"alias.sdd-shell=! {line}", "sdd-shell", *words]
    data = None if stdin is None else stdin.encode(errors="replace")
    return subprocess.run(argv, input=data, env={"LESS": "FRX", **os.environ}).returncode


def wants_colour() -> bool:
    """Tell whether the user's settings have diffs coloured on a terminal."""
    is_on = run("config", "--get-colorbool", "color.diff", "true") == "true"
    return is_on and not os.environ.get("NO_COLOR")


def environment_for_children() -> dict[str, str]:
    """Return our environment, less what would aim another program's git at this repository."""
    env = {
        key: value
        for key, value in os.environ.items()
        if key not in _REPOSITORY_VARIABLES and not key.startswith(_NUMBERED_SETTINGS)
    }
    for n, (key, value) in enumerate(_users_numbered_settings()):
        env |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        env["GIT_CONFIG_COUNT"] = str(n + 1)
    if given := env.pop("GIT_CONFIG_PARAMETERS", ""):  # by `git -c`, as 'key'='value'
        entries = re.finditer(r"'([^'=]*)[^']*'(?:'[^']*'|\\.|=)*", given)
        if kept := [each[0] for each in entries if each[1].lower() not in _REPOSITORY_SETTINGS]:
            env["GIT_CONFIG_PARAMETERS"] = " ".join(kept)
    return env


def _users_numbered_settings() -> list[tuple[str, str]]:
    count, settings = os.environ.get("GIT_CONFIG_COUNT", ""), []
    for n in range(int(count) if count.isdecimal() else 0):
        key, value = (os.environ.get(f"GIT_CONFIG_{part}_{n}", "") for part in ("KEY", "VALUE"))
        # The shell that empties core.hooksPath empties other settings too, which breaks tests.
        if key.lower() not in _REPOSITORY_SETTINGS and (value or not has_hooks_off()):
            settings.append((key, value))
    return settings


def editor() -> str:
    """Return the user's editor, or nothing if git knows of none."""
    return process.Call("var", "GIT_EDITOR").finish(1, 128)[1].strip()


def pager() -> str:
    return process.run("var", "GIT_PAGER")


def own_folder() -> str:
    """Return where git keeps its own programs."""
    return process.run("--exec-path")


def hooks_in_config(stage: str) -> list[str]:
    """Return the names of the hooks that git runs from its config. Older gits run none."""
    return process.Call("hook", "list", stage).finish(1, 129)[1].split("\n")


def run_no_hooks() -> None:
    """From now on, have git run no hook when we write a ref or an index: they are project code."""
    process.may_run_hooks = False
