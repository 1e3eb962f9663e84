"""How files that a team shares call us: with no path of this machine, and harmlessly without us."""

import re

from sdd_hooks.model.text import command_line, quote
from sdd_hooks.runners.environment import absolute_command
from sdd_hooks.setup.source import Source
from sdd_hooks.store.hook_detection import ALIAS


def for_shell(source: Source | None) -> str:
    """Return shell code that starts us, to which arguments can be added.

    Where we are not installed it says how to get us, and ends the shell with success: `verify`
    judges those commits later.
    """
    where = source.requirement if source and not source.is_local else ""
    where = where if re.fullmatch(r"[\w@%+:,./~-]+", where) else "git+<its URL>"
    hint = (
        "sdd-hooks is not installed, so nothing was checked. "
        f"To get it, run uv tool install {where} and then sdd-hooks install"
    )
    is_there = f"command -v git-sdd-hooks >/dev/null || git config {ALIAS} >/dev/null"
    return f'{is_there} || exec echo "{hint}"; git sdd-hooks'


def without_a_shell(source: Source | None) -> str:
    """Return the same as plain words. An alias runs in git's own shell, which Windows has too."""
    return command_line(["git", "-c", f"alias.try-sdd-hooks=!{for_shell(source)}", "try-sdd-hooks"])


def alias() -> str:
    """Return the git alias through which shared files reach this installation."""
    words = absolute_command()
    check = f"[ -x {quote(words[0])} ] || {{ {say_gone(words[0])}; exit 3; }}"
    return f"!{check}; {command_line(words)}"


def say_gone(program: str) -> str:
    """Return the shell command that tells of a program that is no longer where it was."""
    gone = f"error[could-not-run]: {program} is gone. Install the program again, then:"
    return f"printf '%s\\n' {quote(gone)} '  next: sdd-hooks install' >&2"
