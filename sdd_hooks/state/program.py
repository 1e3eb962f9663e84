"""How the user can call this installation of sdd-hooks."""

import os
import re
import sys
from functools import cache

from sdd_hooks.model.text import command_line


def absolute_command() -> list[str]:
    """The words that start this installation whatever the PATH."""
    script = os.path.join(os.path.dirname(sys.executable), "sdd-hooks")
    return [script] if os.path.isfile(script) else [sys.executable, "-P", "-m", "sdd_hooks"]


@cache
def program() -> str:
    import shutil

    folders = os.get_exec_path()
    # pre-commit puts a hook's private environment first on PATH, where the user does not have it.
    if "PRE_COMMIT" in os.environ and folders[0] == os.path.dirname(sys.executable):
        del folders[0]
    found = shutil.which("sdd-hooks", path=os.pathsep.join(folders))
    return "sdd-hooks" if found else command_line(absolute_command())


def runnable(step: str) -> str:
    """A `next:` line as the user can paste it."""
    if os.environ.get("GIT_PREFIX"):  # the user is in a subdirectory; stamped commands are not
        step = re.sub(r"(sdd-hooks run(?: --red)?) -- (?!<)", r"\1 --from-root -- ", step)
    return re.sub(r"(?:^|(?<=&& ))sdd-hooks(?= )", lambda _: program(), step)
