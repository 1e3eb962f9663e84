"""How a command that stops short is reported, by hooks and the command line alike."""

import os
import sys
from collections.abc import Callable, Iterable

from sdd_hooks.model.errors import CannotRunError, Refusal, StopError
from sdd_hooks.state.program import runnable


def render(refusals: Iterable[Refusal]) -> str:
    return "\n".join(
        f"error[{refusal.rule}]: {refusal.message}"
        + "".join(f"\n  next: {runnable(step)}" for step in refusal.next)
        for refusal in refusals
    )


def as_document(refusal: Refusal) -> dict[str, object]:
    return refusal._asdict() | {"next": [runnable(step) for step in refusal.next]}


def guarded(command: Callable[[], int | None], *, as_json: bool = False) -> int:
    """The command's exit code. An uncaught exception would exit 1, and read as a refusal."""
    try:
        return command() or 0
    except StopError as error:
        stop = error
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except OSError as error:
        stop = CannotRunError(str(error))
    except Exception as error:
        if os.environ.get("SDD_DEBUG"):
            raise
        stop = CannotRunError(f"a fault in sdd-hooks: {error!r}. SDD_DEBUG=1 shows where")
    print(render(stop.refusals), file=sys.stderr)
    if as_json:
        import json

        print(json.dumps({"refusals": [as_document(refusal) for refusal in stop.refusals]}))
    return stop.exit_code
