"""How the user can call this installation of sdd-hooks."""

import os
import sys
from functools import cache

from sdd_hooks.model.step import PROGRAM, Step
from sdd_hooks.model.text import command_line


def absolute_command() -> list[str]:
    """Return the words that start this installation whatever the PATH."""
    script = os.path.join(os.path.dirname(sys.executable), PROGRAM)
    return [script] if os.path.isfile(script) else [sys.executable, "-P", "-m", "sdd_hooks"]


@cache
def program() -> str:
    import shutil

    folders = os.get_exec_path()
    # pre-commit puts a hook's private environment first on PATH, where the user does not have it.
    if "PRE_COMMIT" in os.environ and folders[0] == os.path.dirname(sys.executable):
        del folders[0]
    found = shutil.which(PROGRAM, path=os.pathsep.join(folders))
    return PROGRAM if found else command_line(absolute_command())


def runnable(step: Step) -> str:
    """Return the step as the user can paste it, from where they are."""
    return step.render(program(), in_subdirectory=bool(os.environ.get("GIT_PREFIX")))
