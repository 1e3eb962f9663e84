"""`prove`."""

import sys

import click

from sdd_hooks.cli.common import emit, examples, json_option, say
from sdd_hooks.commands import prove as proving
from sdd_hooks.commands.publish import publish
from sdd_hooks.commands.run import typed_command
from sdd_hooks.git import repo
from sdd_hooks.model.text import listed
from sdd_hooks.next.printing import as_document, render


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog=examples("sdd-hooks prove", "sdd-hooks prove -- pytest -q tests/test_login.py"),
)
@click.argument("command", nargs=-1)
@click.option("--uncommitted", is_flag=True, help="Prove the task's files as they are now.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="End a run that takes longer.",
)
@json_option
def prove(command: tuple[str, ...], uncommitted: bool, timeout: float | None, as_json: bool) -> int:
    """Show that the task's tests fail without its code. Exit 1 if they pass."""
    attempt = proving.in_hand(uncommitted=uncommitted)
    branch, folder = attempt.branch, repo.prefix().rstrip("/")
    typed = typed_command(command, folder, branch.policy) if command else None
    echo = sys.stderr.buffer if as_json else sys.stdout.buffer
    proof = proving.prove(attempt, echo, typed, timeout)
    if not (attempt.tree or branch.reviews(attempt.task).due):  # no record is coming to carry it
        publish()
    outcome, refusals = proof.finished.outcome, proof.refusals
    if refusals:
        say(render(refusals), err=True)
    document = {
        "ok": not refusals,
        "task_id": proof.task_id,
        "command": outcome.command,
        "put_back": proof.put_back,
        "counts": outcome.counts and outcome.counts._asdict(),
        "cause": None if refusals else proof.trial.text,
        "refusals": [*map(as_document, refusals)],
    }
    text = f"Recorded the red run: with {listed(proof.put_back, 5)} put back, "
    if as_json or not refusals:
        emit(as_json, document, f"{text}`{outcome.command}` fails:\n    {proof.trial.text}")
    return 1 if refusals else 0
