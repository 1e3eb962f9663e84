"""How a command that stops short is reported, by hooks and the command line alike."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sdd_hooks.model.errors import CannotRunError, StopError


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
    from sdd_hooks.next.printing import as_document, render

    write_line(render(stop.refusals), err=True)
    if as_json:
        import json

        with suppress(CannotRunError):  # the result stands, and stderr has it
            write_line(json.dumps({"refusals": [*map(as_document, stop.refusals)]}))
    return stop.exit_code
