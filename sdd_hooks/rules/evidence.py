"""Whether a diff was tested (`untested`, `tests-failed`, `no-tests`, `check-missing`)."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import MASK, Evidence, Outcome, Run
from sdd_hooks.model.history import FINAL
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import command_line, listed, pathspecs, quote

_PROSE = (".md", ".rst")
_MOST_NAMED = 40


class Missed(NamedTuple):
    """The latest run, when it was on other content."""

    paths: Sequence[str]
    left_out: Sequence[str]  # those that the run saw changed, and the content does not change
    stageable: Sequence[str]  # those that `git add` might bring into a commit being made


def gather(
    stamped: Evidence, runs: Iterable[Run], red: Iterable[Outcome], policy: Policy
) -> Evidence:
    """What is stamped about this content, and over it the runs on it: each command's latest."""
    latest = {outcome.command: outcome for outcome in stamped.outcomes}
    no_tests, excuse = stamped.no_tests, stamped.excuse
    for run in runs:
        if run.outcome:
            latest[run.outcome.command] = run.outcome
            if not (run.outcome.passed or run.outcome.ran_nothing):
                excuse = ""  # an excuse covers the failures that were seen, and no later one
        no_tests, excuse = run.no_tests or no_tests, run.excuse or excuse
    outcomes = list(latest.values())
    if no_tests or any(each.is_test and not each.ran_nothing for each in outcomes):
        # A filter that happened to match no test is no stain on a suite that ran.
        required = () if no_tests else policy.checks.values()
        outcomes = [each for each in outcomes if not each.ran_nothing or each.command in required]
    if all(each.passed for each in outcomes):
        excuse = ""
    # A failure with no counts, such as a build error, was red only if that command runs tests.
    suites = {each.command for each in outcomes if each.is_test}
    seen_red = (
        each._replace(is_test=True) for each in red if each.is_test or each.command in suites
    )
    return Evidence(tuple(outcomes), no_tests, excuse, distinct([*stamped.red, *seen_red])[-1:])


def run_step(command: str, *flags: str) -> str:
    """The command that runs a stamped line again."""
    try:
        plain = command_line(shlex.split(command)) == command
    except ValueError:
        plain = False
    words = (command if plain else quote(command)).replace(MASK, "<secret>")
    return " ".join(["sdd-hooks run", *flags, "--", words])


def test_step(policy: Policy, known: Sequence[Outcome]) -> str:
    """The command that would give evidence, from the policy or else from what has been run."""
    if "test" in policy.checks:
        return "sdd-hooks run"
    usable = [each for each in known if each.is_test and not each.ran_nothing]
    if policy.checks and any(each.command in policy.checks.values() for each in usable):
        return "sdd-hooks run"
    last = next((each.command for each in reversed(usable) if not each.is_masked), None)
    tests = run_step(last) if last else "sdd-hooks run -- <test command>"
    return f"sdd-hooks run && {tests}" if policy.checks else tests


def is_prose(paths: Sequence[str], policy: Policy) -> bool:
    return bool(paths) and not policy.checks and all(p.lower().endswith(_PROSE) for p in paths)


def check_evidence(
    task: Task, evidence: Evidence, policy: Policy, run: str, missed: Missed | None = None
) -> list[Refusal]:
    """`run` is the command that tests the content."""
    paths = task.diff.paths
    if task.task_id == FINAL and not paths:
        return []
    prose = is_prose(paths, policy)
    refusals = check_content(task.task_id, evidence, policy, run, missed, needs_tests=not prose)
    needs_red = policy.require_red and paths and task.task_id != FINAL
    if needs_red and not (evidence.red or evidence.no_tests or prose):
        refusals.append(_red_missing(task, policy, run))
    return [refusal._replace(commit=task.head_sha) for refusal in refusals]


def check_content(
    name: str,
    evidence: Evidence,
    policy: Policy,
    run: str,
    missed: Missed | None,
    needs_tests: bool,
) -> list[Refusal]:
    waived = bool(evidence.no_tests) and "no-tests" not in policy.deny
    waive = ('sdd-hooks run --no-tests "<why>"',) * ("no-tests" not in policy.deny)
    refusals = _check_failures(name, evidence, policy)
    if empty := [each for each in evidence.outcomes if each.ran_nothing]:
        cause = f"{name}: {_commands(empty)} ran no tests, and zero tests is no pass"
        refusals.append(Refusal("no-tests", cause, ("sdd-hooks run -- <test command>", *waive)))
    untested = needs_tests and not waived and not any(each.is_test for each in evidence.outcomes)
    if untested and not refusals:
        cause, steps = _untested(name, evidence, policy, run, missed)
        refusals.append(Refusal("untested", cause, (*steps, *waive)))
    ran = {each.command for each in evidence.outcomes}
    missing = {
        label: command
        for label, command in policy.checks.items()
        if command not in ran and not (label == "test" and (waived or untested))
    }
    if missing and (evidence.outcomes or not untested):
        names = ", ".join(f"{label} (`{command}`)" for label, command in missing.items())
        cause = f"{name}: these checks of the policy have not run on this content: {names}"
        step = " && ".join(map(run_step, missing.values()))
        refusals.append(Refusal("check-missing", cause, (step,)))
    return refusals


def _check_failures(name: str, evidence: Evidence, policy: Policy) -> list[Refusal]:
    failed = [each for each in evidence.outcomes if not (each.passed or each.ran_nothing)]
    may_excuse = "excuse" not in policy.deny
    if not failed or (evidence.excuse and may_excuse):
        return []
    cause = f"{name}: {_commands(failed)} failed. That stands until it passes, or a file changes"
    if evidence.excuse:
        cause += " (the policy denies excuses)"
    again = " && ".join(run_step(each.command) for each in failed)
    return [
        Refusal("tests-failed", cause, (again, *['sdd-hooks run --excuse "<why>"'] * may_excuse))
    ]


def _commands(outcomes: Iterable[Outcome]) -> str:
    return ", ".join(f"`{outcome.command}`" for outcome in outcomes)


def _untested(
    name: str, evidence: Evidence, policy: Policy, run: str, missed: Missed | None
) -> tuple[str, tuple[str, ...]]:
    cause = f"{name} has no test run on this content"
    if evidence.no_tests:
        return f"{cause}, and the policy denies --no-tests", (run,)
    if unread := [each for each in evidence.outcomes if each.command not in policy.checks.values()]:
        cause += f": {_commands(unread)} printed no test counts that could be read"
        return cause, (run, "sdd-hooks run --junit <report.xml> -- <test command>")
    if not missed:
        return cause, (run,)
    cause += f". It differs from the last run in: {listed(missed.paths[:_MOST_NAMED])}"
    if more := len(missed.paths[_MOST_NAMED:]):
        cause += f" and {more} more"
    stage = (f"git add -- {pathspecs(missed.stageable)} && {run}",) * bool(missed.stageable)
    if not missed.left_out:
        return cause, (run, *stage)
    cause += (
        ". Commit what the tests saw; or delete it, have git ignore it or stash it "
        "(`git stash pop` brings it back), and run them again"
    )
    return cause, (*stage, f"git stash push -qu -- {pathspecs(missed.left_out)} && {run}")


def _red_missing(task: Task, policy: Policy, run: str) -> Refusal:
    cause = (
        f"{task.task_id} has not seen its tests fail, and the policy sets require_red. "
        "Keep the new tests, take the new code out, and record the failure"
    )
    red = run.rpartition(" && ")[2].replace("sdd-hooks run", "sdd-hooks run --red", 1)
    waive = ('sdd-hooks run --no-tests "<why>"',) * ("no-tests" not in policy.deny)
    return Refusal("red-missing", cause, (red, *waive))
