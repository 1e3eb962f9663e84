"""How a command that stops short is reported, by hooks and the command line alike."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from sdd_hooks.model.errors import CannotRunError, Refusal, StopError
from sdd_hooks.state.program import runnable

_MOST_OF_A_RULE = 10
_EXCEPTIONS = "  or, as an exception that reviewers and `verify` will show:"


def render(refusals: Iterable[Refusal]) -> str:
    lines, counts = [], Counter[str]()
    for refusal in refusals:
        counts[refusal.rule] += 1
        if counts[refusal.rule] <= _MOST_OF_A_RULE:
            lines += [f"error[{refusal.rule}]: {refusal.message}", *_ways_out(refusal)]
    lines += (
        f"and {count - _MOST_OF_A_RULE:,} more of {rule}"
        for rule, count in counts.items()
        if count > _MOST_OF_A_RULE
    )
    return "\n".join(lines)


def _ways_out(refusal: Refusal) -> Iterator[str]:
    yield from (f"  next: {runnable(step)}" for step in refusal.next if not step.exception)
    if exceptions := [step for step in refusal.next if step.exception]:
        yield (
            _EXCEPTIONS if len(exceptions) < len(refusal.next) else _EXCEPTIONS.replace("or, ", "")
        )
        yield from (f"  next: {runnable(step)}" for step in exceptions)


def as_document(refusal: Refusal) -> dict[str, object]:
    return refusal._asdict() | {"next": [runnable(step) for step in refusal.next]}


@contextmanager
def even_if_unread(*, err: bool = False) -> Iterator[None]:
    """Let a reader stop early, as `head` does, without changing the command's result."""
    stream = sys.stderr if err else sys.stdout
    try:
        yield
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python tries again at exit
        if not (err or isinstance(error, BrokenPipeError)):
            raise CannotRunError(f"cannot write the output: {error.strerror}") from error


def write_line(text: str, *, err: bool = False) -> None:
    with even_if_unread(err=err):
        print(text, file=sys.stderr if err else sys.stdout)


def guarded(command: Callable[[], int | None], *, as_json: bool = False) -> int:
    """Return the command's exit code. An uncaught exception would exit 1, and read as a refusal."""
    try:
        return command() or 0
    except StopError as error:
        stop = error
    except KeyboardInterrupt:
        write_line("interrupted", err=True)
        return 130
    except OSError as error:
        stop = CannotRunError(str(error))
    except Exception as error:
        if os.environ.get("SDD_DEBUG"):
            raise
        stop = CannotRunError(f"a fault in sdd-hooks: {error!r}. SDD_DEBUG=1 shows where")
    write_line(render(stop.refusals), err=True)
    if as_json:
        import json

        with suppress(CannotRunError):  # the result stands, and stderr has it
            write_line(json.dumps({"refusals": [*map(as_document, stop.refusals)]}))
    return stop.exit_code
