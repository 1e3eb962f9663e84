"""The entry point. Hooks are dispatched here, before the command line's imports are paid for."""

import gc
import os
import sys


def main() -> None:
    _start_again_if_unfit()
    gc.set_threshold(1_000_000)  # we make many small values, and next to no cycles
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and len(arguments) > 1 and not {"-h", "--help"} & {*arguments}:
        from sdd_hooks.hooks.dispatch import run
    else:
        from sdd_hooks.cli.main import run
    _leave(run(arguments))


def _leave(code: int) -> None:
    """Exit without taking every module apart first, which would add 5% to a commit."""
    if process := sys.modules.get("sdd_hooks.git.process"):
        process.forget()
    for stream in (sys.stdout, sys.stderr):
        try:  # noqa: SIM105 - contextlib is an import that the guard does without
            stream.flush()
        except OSError:  # its reader has stopped early
            pass
    os._exit(code)


def _start_again_if_unfit() -> None:
    """See that all text is UTF-8, whatever the locale, and that no standard stream is closed."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    if sys.getfilesystemencoding() == "utf-8" and all(streams):
        return
    for number, stream in enumerate(streams):
        if stream is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


if __name__ == "__main__":
    main()
