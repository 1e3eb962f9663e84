"""The entry point. Hooks are dispatched here, before the command line's imports are paid for."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and len(arguments) > 1 and not {"-h", "--help"} & {*arguments}:
        from sdd_hooks.hooks.dispatch import run
    else:
        from sdd_hooks.cli.main import run
    sys.exit(run(arguments))


if __name__ == "__main__":
    main()
