"""Run a test command: show its output live, and read its counts."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import BinaryIO, NamedTuple

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.group import process_group
from sdd_hooks.runners.reports import ExpectedReports, counts_left_by_build
from sdd_hooks.runners.transcript import Transcript

_NOT_STARTED = (126, 127)  # the shell's codes for a program that it cannot run, or find
# The last words of those that start the runner for us, and have exit codes of their own.
_SAYS_NOT_STARTED = (
    r"\A\S*python[\d.]*: No module named \S+"
    r"|make(?:\[\d+\])?: \*\*\* \[.*\] Error 12[67]"
    r"|error: Failed to spawn: .*\n.*\(os error 2\)"
)


class Execution(NamedTuple):
    exit_code: int
    counts: Counts | None  # None if no known runner's output was seen
    timed_out: bool
    tail: str  # the end of the output, without colour codes

    @property
    def could_not_start(self) -> bool:
        """Tell whether a program was missing, which says nothing about the code."""
        if self.counts is not None or not self.exit_code:
            return False
        says_so = re.search(rf"(?:{_SAYS_NOT_STARTED})\Z", self.tail.strip())
        return self.exit_code in _NOT_STARTED or says_so is not None


def execute(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    timeout: float | None,
    echo: BinaryIO,
    junit: Sequence[str] = (),
) -> Execution:
    """Run a command and read its output.

    Raises KeyboardInterrupt if the run was interrupted, whatever the command made of that.
    """
    expected = ExpectedReports(junit)
    started_ns = time.time_ns()
    with process_group(argv, cwd=cwd, env=env, timeout=timeout) as group:
        transcript = Transcript()  # its patterns are compiled while the command starts
        echoing = True
        for chunk in group.output():
            echoing = echoing and _show(chunk, echo)
            transcript.feed(chunk)
    # A command may answer the timeout's signal by exiting 0.
    exit_code = group.exit_code or (124 if group.timed_out else 0)
    tally = transcript.finish()
    try:
        if junit:
            # The reports may cover only one of the suites that ran.
            tally.crashed |= bool(tally.counts and tally.counts.failed)
            tally.counts = expected.counts()
        elif left := counts_left_by_build(tally, argv, cwd, started_ns):
            tally.add(left)
        counts = tally.result(succeeded=exit_code == 0)
    except CannotRunError:
        if exit_code == 0:
            raise
        counts = None
    return Execution(exit_code, counts, group.timed_out, transcript.tail)


def _show(chunk: bytes, echo: BinaryIO) -> bool:
    try:
        echo.write(chunk)
        echo.flush()
    except (OSError, ValueError):  # nobody reads on, as after `| head`; the result still counts
        return False
    return True
