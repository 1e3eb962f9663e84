"""The one line of a failed run's output that best says why it failed."""

import re

from sdd_hooks.model.text import one_line

_LONGEST_LINE = 1000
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


def why_failed(output: str) -> str:
    """Return that line or, if none stands out, the last one."""
    lines = [line[:_LONGEST_LINE].rstrip() for line in output.strip().split("\n")]
    text = "\n".join(lines)
    matches = (re.search(expression, text, re.MULTILINE) for expression in _TELLING)
    line = next((found[found.lastindex or 0] for found in matches if found), lines[-1])
    return one_line(line) or "it printed nothing"
