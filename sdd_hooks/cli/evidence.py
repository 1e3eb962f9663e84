"""`run` and `prove`."""

import sys
from typing import Any

import click

from sdd_hooks.cli.common import Words, emit, examples, json_option, say, user_file
from sdd_hooks.commands import prove as proving
from sdd_hooks.commands import run as running
from sdd_hooks.commands.publish import excuse as publish_excuse
from sdd_hooks.commands.publish import publish as publish_runs
from sdd_hooks.commands.run import Finished, typed_command
from sdd_hooks.git import repo
from sdd_hooks.git.entry import enter
from sdd_hooks.hooks.output import even_if_unread
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, UsageError
from sdd_hooks.model.step import sdd
from sdd_hooks.model.text import listed
from sdd_hooks.next.printing import render
from sdd_hooks.rules import evidence

_timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="End a run that takes longer. That is no pass.",
)


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog=examples(
        "sdd-hooks run -- pytest -q",
        "sdd-hooks run                # every command under [checks]",
        'sdd-hooks run --no-tests "only renames an image"',
    ),
)
@click.argument(
    "command", nargs=-1, help="The command, after `--`. Default: what a commit would run."
)
@click.option("--junit", multiple=True, metavar="FILE", help="Read counts from this JUnit XML.")
@click.option("--red", is_flag=True, help="Expect failure: the test was written before its code.")
@_timeout_option
@click.option("--no-tests", type=Words(), metavar="REASON", help="This content needs no test run.")
@click.option(
    "--excuse", type=Words(), metavar="REASON", help="Its failing runs are known failures."
)
@click.option("--from-root", is_flag=True, help="Run it at the root, not in this directory.")
@click.option(
    "--publish", is_flag=True, help="Commit the run, if history lacks it, as after a rebase."
)
@json_option
def run(
    command: tuple[str, ...],
    junit: tuple[str, ...],
    red: bool,
    timeout: float | None,
    no_tests: str | None,
    excuse: str | None,
    from_root: bool,
    publish: bool,
    as_json: bool,
) -> int:
    """Run tests or checks now, and record the result for this content."""
    where = enter()
    if alone := [each for each in (no_tests, excuse, publish) if each]:
        if command or red or junit or alone[1:]:
            cause = "--no-tests, --excuse and --publish each stand alone"
            raise UsageError(cause, sdd("run", "--help"))
        return _publish(as_json) if publish else _declare(no_tests, excuse, as_json)
    echo = sys.stderr.buffer if as_json else sys.stdout.buffer
    reports = [user_file(where, path) for path in junit]
    folder, results = "" if from_root else repo.prefix().rstrip("/"), []
    for finished in running.run(
        command, echo, folder=folder, red=red, timeout=timeout, junit=reports
    ):
        results.append(finished)
        say(_summary(finished), err=True)
    return _conclude(results, red, bool(command), as_json)


def _publish(as_json: bool) -> int:
    names = publish_runs()
    text = f"Recorded the run for {listed(names)}." if names else "History has every task's run."
    emit(as_json, {"ok": True, "runs": [], "published": names}, text)
    return 0


def _declare(no_tests: str | None, excuse: str | None, as_json: bool) -> int:
    running.declare(no_tests=no_tests or "", excuse=excuse or "")
    what = "needs no test run" if no_tests else "has known failures"
    if excuse and publish_excuse():
        what += ", in a commit of its own"
    document = {"ok": True, "runs": [], "no_tests": no_tests, "excuse": excuse}
    emit(as_json, document, f"Recorded that this content {what}: {no_tests or excuse}")
    return 0


def _conclude(results: list[Finished], red: bool, is_typed: bool, as_json: bool) -> int:
    refusals = _not_red(results) if red else [r for each in results for r in _not_passed(each)]
    if not is_typed:  # a fix changes the content, and then every check must run again
        again = sdd("run", "--red") if red else steps.RUN_CHECKS
        refusals = [each._replace(next=(again,)) for each in refusals]
    with even_if_unread():  # what the command printed may still be waiting for a reader
        if refusals:
            say(render(refusals), err=True)
    if as_json:
        runs = [_document(finished) for finished in results]
        emit(True, {"ok": not refusals, "runs": runs, "refusals": refusals}, "")
    return 1 if refusals else 0


def _summary(finished: Finished) -> str:
    outcome = finished.outcome
    word = click.style("pass", fg="green") if outcome.passed else click.style("fail", fg="red")
    kind = "test run" if outcome.is_test else "check"
    text = f"Recorded {kind}: {word}{outcome.counts_shown}: {outcome.command}"
    if finished.edited:
        text += f"\nwarning: edited while it ran, and so not tested: {listed(finished.edited)}"
    return text


def _not_passed(finished: Finished) -> list[Refusal]:
    outcome = finished.outcome
    how = f"exited {finished.exit_code}" if finished.exit_code else "reported failures"
    found = evidence.of_run(outcome, "timed out" if finished.timed_out else how)
    again = steps.run(None if outcome.ran_nothing else outcome.command)
    return [each.with_ways(again) for each in found]


def _not_red(results: list[Finished]) -> list[Refusal]:
    again = steps.run(results[0].outcome.command, "--red")
    return [] if any(each.is_red for each in results) else [evidence.not_red().with_ways(again)]


def _document(finished: Finished) -> dict[str, Any]:
    outcome = finished.outcome
    return {
        "command": outcome.command,
        "kind": "test" if outcome.is_test else "check",
        "result": "pass" if outcome.passed else "fail",
        "exit_code": finished.exit_code,
        "timed_out": finished.timed_out,
        "counts": outcome.counts and outcome.counts._asdict(),
        "edited": list(finished.edited),
    }


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog=examples("sdd-hooks prove", "sdd-hooks prove -- pytest -q tests/test_login.py"),
)
@click.argument(
    "command",
    nargs=-1,
    help="The test command, after `--`. Default: those that have passed on this content.",
)
@click.option("--uncommitted", is_flag=True, help="Prove the task's files as they are now.")
@_timeout_option
@json_option
def prove(command: tuple[str, ...], uncommitted: bool, timeout: float | None, as_json: bool) -> int:
    """Show that the task's tests fail without its code. Exit 1 if they pass."""
    attempt = proving.in_hand(uncommitted=uncommitted)
    branch, folder = attempt.branch, repo.prefix().rstrip("/")
    typed = typed_command(command, folder, branch) if command else None
    echo = sys.stderr.buffer if as_json else sys.stdout.buffer
    proof = proving.prove(attempt, echo, typed, timeout)
    if not (attempt.tree or branch.reviews(attempt.task).due):  # no record is coming to carry it
        publish_runs()
    outcome, refusals = proof.finished.outcome, proof.refusals
    if refusals:
        say(render(refusals), err=True)
    document = {
        "ok": not refusals,
        "task_id": proof.task_id,
        "command": outcome.command,
        "put_back": proof.put_back,
        "counts": outcome.counts and outcome.counts._asdict(),
        "cause": None if refusals else proof.trial.cause,
        "refusals": refusals,
    }
    text = f"Recorded the red run: with {listed(proof.put_back, 5)} as before the task, "
    if as_json or not refusals:
        emit(as_json, document, f"{text}`{outcome.command}` fails:\n    {proof.trial.cause}")
    return 1 if refusals else 0
