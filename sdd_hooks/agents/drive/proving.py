"""Proving a worker's tests. It comes before the commit, which `require_red` would refuse."""

from sdd_hooks.agents.drive import children
from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.commands import prove
from sdd_hooks.model.errors import CannotRunError


def prove_work(journal: Journal, log: Log, timeout: float) -> None:
    """Record what the tests say without the task's code, if it changes both. The gates judge it."""
    attempt = prove.in_hand(uncommitted=True)
    is_proved = any(run.trial for run in attempt.branch.ledger.runs[-1:])  # since the last checks
    if is_proved or not attempt.changes_code_and_tests:
        return
    with log.step("prove") as step, step.open("output.log") as output, children.tied_to_us(journal):
        try:
            passed, why = prove.prove(attempt, output, timeout=timeout).trial
            step.outcome = "passes-without-change" if passed else f"red without the code: {why}"
        except CannotRunError as error:
            step.outcome = f"not proved: {error}"
