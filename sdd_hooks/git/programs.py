"""Programs that we start for the user: git's pager and editor, and any child's environment."""

import os
import subprocess
from functools import cache

from sdd_hooks.git import process
from sdd_hooks.git.process import run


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


@cache
def _repository_variables() -> frozenset[str]:
    return frozenset(run("rev-parse", "--local-env-vars").split())


def environment_for_children() -> dict[str, str]:
    """Return our environment, less what would aim another program's git at this repository."""
    return {key: value for key, value in os.environ.items() if key not in _repository_variables()}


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
