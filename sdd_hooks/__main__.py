"""The entry point. Hooks are dispatched here, before the command line's imports are paid for."""

import gc
import sys


def main() -> None:
    gc.set_threshold(100_000)  # we make many small values, and next to no cycles
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and len(arguments) > 1 and not {"-h", "--help"} & {*arguments}:
        from sdd_hooks.hooks.dispatch import run
    else:
        from sdd_hooks.cli.main import run
    code = run(arguments)
    gc.freeze()  # spares the interpreter a last collection on its way out
    sys.exit(code)


if __name__ == "__main__":
    main()
