"""Run a test command: show its output live, and read its counts."""

import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.evidence import Counts
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import clock, command_line, one_line
from sdd_hooks.runners.cause import missing_program
from sdd_hooks.runners.environment import in_project
from sdd_hooks.runners.group import process_group
from sdd_hooks.runners.reports import ExpectedReports, counts_left_by_build
from sdd_hooks.runners.transcript import Transcript

PATIENCE = 15.0  # seconds of silence before we first say what we are waiting for
_LINE_SHOWN = 200


class Execution(NamedTuple):
    exit_code: int
    counts: Counts | None  # None if no known runner's output was seen
    timed_out: bool
    tail: str  # the end of the output, without colour codes
    missing: str = ""  # the line that tells of a missing program, which is no fault of the code


def execute(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    timeout: float | None,
    echo: BinaryIO,
    junit: Sequence[str] = (),
    name: str = "",
) -> Execution:
    """Run a command in the project's virtual environment, and read its output.

    `name` is how it may be shown: with no secret.
    Raises KeyboardInterrupt if the run was interrupted, whatever the command made of that.
    """
    expected = ExpectedReports(junit)
    started_ns = time.time_ns()
    line = argv[2] if len(argv) == 3 and argv[1] == "-c" else command_line(argv)
    with process_group(argv, cwd=cwd, env=in_project(env, cwd), timeout=timeout) as group:
        transcript = Transcript()  # its patterns are compiled while the command starts
        echoing = getattr(echo, "name", "") != os.devnull
        with _breaking_silence(name or argv[0], transcript) as shown:
            for chunk in group.output():
                transcript.feed(chunk)
                if echoing := echoing and _show(chunk, echo):
                    shown.set()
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
    # Suites that ran before the missing one may have passed.
    is_unexplained = exit_code and not group.timed_out and not (counts and counts.failed)
    missing = missing_program(line, exit_code, transcript.tail) if is_unexplained else ""
    return Execution(exit_code, counts, group.timed_out, transcript.tail, missing)


@contextmanager
def _breaking_silence(name: str, transcript: Transcript) -> Iterator[threading.Event]:
    """Say what we are waiting for, ever more rarely, unless the event is set now and then."""
    shown, ended, started = threading.Event(), threading.Event(), time.monotonic()

    def watch() -> None:
        pause = PATIENCE
        while not ended.wait(pause):
            if not shown.is_set():
                last = one_line(transcript.tail.strip().rpartition("\n")[2])[:_LINE_SHOWN]
                _tell(
                    f"sdd-hooks: still waiting for `{name}` after "
                    f"{clock(time.monotonic() - started)}. Ctrl-C stops it. "
                    + (f"Its last line: {last}" if last else "It has printed nothing.")
                )
                pause *= 2
            shown.clear()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield shown
    finally:
        ended.set()


def _tell(text: str) -> None:
    with suppress(OSError, ValueError):
        print(text, file=sys.stderr, flush=True)
        if "PRE_COMMIT" in os.environ and not sys.stderr.isatty():
            # pre-commit and prek show a hook's output only once it has ended.
            with open("/dev/tty", "w", encoding="utf-8") as terminal:
                print(text, file=terminal)


def _show(chunk: bytes, echo: BinaryIO) -> bool:
    try:
        echo.write(chunk)
        echo.flush()
    except (OSError, ValueError):  # nobody reads on, as after `| head`; the result still counts
        return False
    return True
