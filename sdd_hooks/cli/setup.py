"""`install`."""

import click

from sdd_hooks.setup import native
from sdd_hooks.store.repo import enter
from sdd_hooks.store.wiring import STAGES


@click.command()
@click.option("--native", "plain", is_flag=True, required=True, help="Write plain git hooks.")
def install(plain: bool) -> None:
    """Set up the hooks in this repository."""
    repo = enter()
    for stage in STAGES:
        native.install(repo, stage)
