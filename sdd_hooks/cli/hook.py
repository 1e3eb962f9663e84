"""`hook`, for the help page and completion. A real call never gets this far: see `__main__`."""

import click

from sdd_hooks.cli.common import examples
from sdd_hooks.hooks import dispatch

STAGES = ("pre-commit", "commit-msg", "pre-push", "plan", *dispatch.AGENT_PROGRAMS)


@click.command(epilog=examples('sdd-hooks hook commit-msg "$1"'))
@click.argument("stage", type=click.Choice(STAGES))
@click.argument("arguments", nargs=-1)
def hook(stage: str, arguments: tuple[str, ...]) -> int:
    """Run one hook. Git, pre-commit and the agent programs call this."""
    return dispatch.run(["hook", stage, *arguments])
