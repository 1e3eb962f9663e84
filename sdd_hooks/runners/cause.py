"""The one line of a failed run's output that best says why it failed."""

import re

from sdd_hooks.model.text import one_line

_LONGEST_LINE = 1000
_NOT_STARTED = (126, 127)  # the shell's codes for a program that it cannot run, or find
# How those that start the runner for us say that it is missing. Most have exit codes of their own.
_MISSING = (
    r"sh: (?:(?:line )?\d+: )?(\S+): (?:command )?not found$",
    r"python[\d.]*(?:\.exe)?: No module named '?([\w.]+)'?$",
    r"^(?:bundler: c|C)ommand not found: (\S+)$",  # also Poetry
    r"Command '(\S+)' is not found in your PATH",  # PDM
    r"^error: (?:Failed to spawn|no such command): `?([^\s`]+)",  # uv, cargo
    r'(?:Command|Script not found|Missing script:|a script named) "(\S+)"(?: not found)?\.?$',
    r'npx canceled due to missing packages .*\["(@?[^@"]+)',
    r"^Error: Cannot find module '\S*(node_modules/\S+)'$",
)
_MAKE_SAYS_SO = r"make(?:\[\d+\])?: \*\*\* \[.*\] Error 12[67]$"
_RUNNERS = ("pytest", "tox", "nox", "coverage", "jest", "vitest", "mocha", "rspec", "nextest")
# The surest first. Each gives the line, or the part of it in its group.
_TELLING = (
    r"^E +(\S.*)",  # pytest
    r"^.*\berror(?:\[E\d+\]| (?:CS|FS|TS)\d+): .*",
    r"^\[ERROR\] (\S+:\[\d+,\d+\] .*)",
    r"^[# ]*(?:error: |Exception during run: )?"
    r"((?:[\w.]+\.)?\w*(?:Error|Exception)(?: \[\w+\])?: (?!Failed to import).+)",
    r"^\*\* (\(\w+\) .*)",  # Elixir
    r"^\w*Error:\n.+",
    r"^.*:\d+:in \S+ (.*\(\w*Error\))$",  # Ruby
    r"^ *(\S+\.go:\d+(?::\d+)?: .*)",
    r"^ *thread .* panicked at .*\n(.+)",
    r"^ +● .*\n\n +(\S.*)",  # Jest
    r"^ *(?:Failure/Error: |Failed asserting |Assertion with |Assert\.\w+|Expected\b).*",
    r"^ *(?:[\w.]+\.)?\w+(?:Error|Exception)\b(?!:$).*",
    r"^.*?\berror: .+",
    r"^ *not ok .*",
    r"^.*(?:\bFAIL(?:ED)?\b|\*\*\*Failed|^ +Failed ).*",
)


def missing_program(command: str, exit_code: int, output: str) -> str:
    """Return the line which says that a failed command lacked its runner, if it did.

    Tests may print such a line too. So what it names must be a runner, or what the command
    or a script that it echoed asked for.
    """
    lines = _lines(output)
    scripts = [line for line in lines if re.search(r"[>$] |\b(?:run|exec|npx) | -m ", line)]
    for line in reversed(lines):
        asked = " ".join([command, *_RUNNERS, *(each for each in scripts if each != line)])
        for found in filter(None, (re.search(expression, line) for expression in _MISSING)):
            if re.search(rf"(?<![\w-]){re.escape(found[1])}(?![\w-])", asked):
                return one_line(line)
    if exit_code in _NOT_STARTED:
        return one_line(lines[-1]) or f"exit code {exit_code}"
    return next((one_line(line) for line in lines if re.match(_MAKE_SAYS_SO, line)), "")


def why_failed(output: str) -> str:
    """Return that line or, if none stands out, the last one."""
    lines = _lines(output)
    text = "\n".join(lines)
    matches = (re.search(expression, text, re.MULTILINE) for expression in _TELLING)
    line = next((found[found.lastindex or 0] for found in matches if found), lines[-1])
    return one_line(line) or "it printed nothing"


def _lines(output: str) -> list[str]:
    return [line[:_LONGEST_LINE].rstrip() for line in output.strip().split("\n")]
