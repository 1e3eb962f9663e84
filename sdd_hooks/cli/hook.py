"""`hook`, for the help page and completion. A real call never gets this far: see `__main__`."""

import click

from sdd_hooks.cli.common import examples
from sdd_hooks.hooks import dispatch
from sdd_hooks.model.programs import BY_HOOK


@click.command(epilog=examples('sdd-hooks hook commit-msg "$1"'))
@click.argument("stage", type=click.Choice([*dispatch.OWN_STAGES, *BY_HOOK]))
@click.argument("arguments", nargs=-1)
def hook(stage: str, arguments: tuple[str, ...]) -> int:
    """Run one hook. Git, pre-commit and the agent programs call this."""
    return dispatch.run(["hook", stage, *arguments])
